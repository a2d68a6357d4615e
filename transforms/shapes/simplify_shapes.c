/* SimplifyShapes: removes arithmetic on shapes.
 *
 *     Reshape(x[N,T,6], Concat(N, T, 2, 3))   ->   Reshape(x, [0, 0, 2, 3])
 *     Concat(Unsqueeze(Gather(s, 1)), Unsqueeze(Gather(s, 0)))   ->   Gather(s, [1, 0])
 *
 * A target becomes a constant where one is right for every size. Of what remains, each distinct
 * list of sizes is computed once. */
#include "common/seen.h"
#include "shapes/reshape_target.h"

static int64_t element_count(const oc_value *value) {
    int64_t count = 0;
    oc_dim_is_number(oc_dim_product(oc_type_dims(oc_value_type(value)), oc_value_rank(value)),
                     &count);
    return count;
}

/* NULL for a constant, too. */
static const oc_dim *computed_elements(const oc_value *value) {
    return value && !oc_value_constant(value) ? oc_value_elements(value) : NULL;
}

static bool reshape(oc_rewriter *rewriter, oc_node *node) {
    oc_value *data = oc_node_input(node, 0);
    if (!computed_elements(oc_node_input(node, 1)))
        return false;
    const int64_t *target = oc_constant_target(rewriter, data, oc_node_output(node, 0));
    if (!target)
        return oc_decline(rewriter, "no constant target is right for every size");
    return oc_replace_with_reshape(rewriter, oc_node_output(node, 0), data, target);
}

/* A size that the input has already need not be asked for. */
static bool expand(oc_rewriter *rewriter, oc_node *node) {
    const oc_dim *sizes = computed_elements(oc_node_input(node, 1));
    if (!sizes)
        return false;
    int64_t count = element_count(oc_node_input(node, 1));
    int64_t *target = oc_scratch(rewriter, (size_t)count, sizeof *target);
    for (int64_t i = 0; i < count; i++) {
        if (oc_dim_equal(sizes[i], oc_value_dim(oc_node_input(node, 0), i - count)))
            target[i] = 1;
        else if (!oc_dim_is_number(sizes[i], &target[i]))
            return false;
    }
    oc_node_set_input(node, 1, oc_constant_ints(rewriter, "shape", (size_t)count, target));
    return true;
}

/* A bound at or past the end of its axis is the end. */
static bool slice(oc_rewriter *rewriter, oc_node *node) {
    enum { ENDS = 2, AXES, STEPS };
    const oc_value *ends = oc_node_input(node, ENDS);
    const oc_dim *bounds = computed_elements(ends);
    oc_ints axes;
    if (!bounds || oc_value_dtype(ends) != OC_INT64 ||
        !oc_read_ints(rewriter, node, AXES, NULL, &axes) ||
        (oc_node_input(node, STEPS) && !oc_is_all(oc_node_input(node, STEPS), 1)))
        return false;
    int64_t count = element_count(ends);
    int64_t *fixed = oc_scratch(rewriter, (size_t)count, sizeof *fixed);
    for (int64_t i = 0; i < count; i++) {
        int64_t axis = (size_t)i < axes.count ? axes.items[i] : i;
        if (oc_dim_at_most(oc_value_dim(oc_node_input(node, 0), axis), bounds[i]))
            fixed[i] = INT64_MAX;
        else if (!oc_dim_is_number(bounds[i], &fixed[i]))
            return false;
    }
    oc_node_set_input(node, ENDS, oc_constant_ints(rewriter, "ends", (size_t)count, fixed));
    return true;
}

/* Equal sizes are identical, so their bytes can serve as a key. False if one is unknown. */
static bool make_key(oc_seen *seen, const oc_value *value, const oc_dim *elements) {
    oc_key_begin(seen);
    oc_key_add_int(seen, oc_value_dtype(value));
    oc_key_add_int(seen, oc_value_rank(value));
    oc_key_add(seen, oc_type_dims(oc_value_type(value)),
               (size_t)oc_value_rank(value) * sizeof(oc_dim));
    for (int64_t i = 0; i < element_count(value); i++) {
        if (oc_dim_is_unknown(elements[i]))
            return false;
        oc_key_add(seen, &elements[i], sizeof(oc_dim));
    }
    return true;
}

static void make_source_key(oc_seen *sources, oc_dim size) {
    oc_key_begin(sources);
    oc_key_add(sources, &size, sizeof size);
}

static bool find_places(const oc_value *list, const oc_value *value, double *places) {
    for (int64_t i = 0; i < element_count(value); i++) {
        int64_t place = 0;
        while (place < element_count(list) &&
               !oc_dim_equal(oc_value_elements(list)[place], oc_value_elements(value)[i]))
            place++;
        if (place == element_count(list))
            return false;
        places[i] = (double)place;
    }
    return true;
}

/* One Gather from an earlier shape, if that gives the value and lets another node go. */
static oc_value *gather_from_shape(oc_seen *sources, const oc_node *node, const oc_value *value) {
    bool frees_a_node = false;
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        const oc_value *input = oc_node_input(node, i);
        frees_a_node |= computed_elements(input) && oc_only_reader(input);
    }
    int64_t count = element_count(value);
    if (!frees_a_node || oc_value_dtype(value) != OC_INT64 || count == 0)
        return NULL;
    oc_rewriter *rewriter = sources->rewriter;
    double *places = oc_scratch(rewriter, (size_t)count, sizeof *places);
    for (int64_t i = 0; i < count && oc_value_rank(value) <= 1; i++) {
        make_source_key(sources, oc_value_elements(value)[i]);
        oc_value *shape = oc_seen_find(sources, oc_node_graph(node));
        if (shape && shape != oc_node_input(node, 0) && find_places(shape, value, places))
            return OC_APPLY(rewriter, "Gather", shape,
                            oc_constant_reals(rewriter, "axes", OC_INT64, oc_value_rank(value),
                                              &count, places));
    }
    return NULL;
}

static void offer_as_source(oc_seen *sources, oc_value *shape) {
    for (int64_t i = 0; i < element_count(shape); i++) {
        make_source_key(sources, oc_value_elements(shape)[i]);
        if (!oc_dim_is_number(oc_value_elements(shape)[i], NULL) &&
            !oc_seen_find(sources, oc_value_graph(shape)))
            oc_seen_put(sources, shape);
    }
}

static void compute_once(oc_rewriter *rewriter, const oc_model *model) {
    oc_seen lists = {rewriter, oc_table_new(rewriter)};
    oc_seen sources = {rewriter, oc_table_new(rewriter)};
    OC_FOR_ALL_NODES(node, model) {
        oc_value *value = oc_node_output_count(node) == 1 ? oc_node_output(node, 0) : NULL;
        const oc_dim *elements = computed_elements(value);
        if (!elements || !oc_is_open(node) || oc_node_is(node, "Identity") ||
            !make_key(&lists, value, elements))
            continue;
        oc_rewriter_move_to(rewriter, node);
        oc_value *earlier = oc_seen_find(&lists, oc_node_graph(node));
        oc_value *better = earlier ? earlier : gather_from_shape(&sources, node, value);
        if (!earlier)
            oc_seen_put(&lists, better ? better : value);
        if (better && oc_replace(rewriter, value, better))
            oc_rewriter_commit(rewriter);
        else if (oc_node_is(node, "Shape"))
            offer_as_source(&sources, value);
    }
}

static void run(oc_rewriter *rewriter) {
    static const oc_rule rules[] = {
        {"Reshape", reshape}, {"Expand", expand}, {"Slice", slice}, {0}};
    oc_apply_rules(rewriter, rules, 0, NULL);
    compute_once(rewriter, oc_rewriter_model(rewriter));
}

const oc_pass oc_simplify_shapes = {
    OC_PASS_ABI,
    "SimplifyShapes",
    "Turn computed shapes into constants where that suits every size, and compute the rest once",
    .run = run,
};
