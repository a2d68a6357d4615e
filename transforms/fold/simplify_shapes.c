/* SimplifyShapes: removes arithmetic on shapes.
 *
 *     Reshape(x[N,T,6], Concat(N, T, 2, 3))   ->   Reshape(x, [0, 0, 2, 3])
 *     Resize(x[N,C,W], sizes: Concat(N, C, 2 * W))   ->   Resize(x, scales: [1, 1, 2])
 *     Concat(Unsqueeze(Gather(s, 1)), Unsqueeze(Gather(s, 0)))   ->   Gather(s, [1, 0])
 *
 * A target becomes a constant where one is right for every size. Of what remains, each distinct
 * list of sizes is computed once. */
#include "onnxclean/emit.h"
#include "onnxclean/seen.h"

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
    oc_value *data = oc_node_input(node, 0), *result = oc_node_output(node, 0);
    if (!computed_elements(oc_node_input(node, 1)))
        return false;
    const int64_t *target = oc_constant_target(rewriter, data, result);
    if (!target)
        return oc_decline(rewriter, "no constant target is right for every size");
    return oc_replace_result(rewriter, node,
                             oc_emit_reshape(rewriter, data, oc_value_rank(result), target));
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

/* An element of a list of sizes, which exporters may scale as floats. */
static oc_dim size_at(const oc_value *list, int64_t index, int depth) {
    enum { DEEPEST = 16, LARGEST_FACTOR = 1 << 10 };
    static const char *const keep_whole_numbers[] = {"Cast",    "Floor",     "Reshape",
                                                     "Squeeze", "Unsqueeze", NULL};
    const oc_tensor *constant = oc_value_constant(list);
    const oc_node *node = oc_value_producer(list);
    oc_dtype dtype = oc_value_dtype(list);
    if (index >= element_count(list) || depth > DEEPEST ||
        !(oc_is_wide_float(list) || dtype == OC_INT64 || dtype == OC_INT32))
        return oc_dim_unknown();
    if (oc_value_elements(list) && !oc_dim_is_unknown(oc_value_elements(list)[index]))
        return oc_value_elements(list)[index];
    if (constant) {
        double number = oc_tensor_real(constant, index);
        bool is_whole = number >= 0 && number <= LARGEST_FACTOR && number == (int)number;
        return is_whole ? oc_dim_of((int)number) : oc_dim_unknown();
    }
    if (oc_node_is_any(node, keep_whole_numbers))
        return size_at(oc_node_input(node, 0), index, depth + 1);
    if (oc_node_is(node, "Mul") && oc_constant_operand(node) >= 0 && oc_value_rank(list) <= 1) {
        const oc_value *a = oc_node_input(node, 0), *b = oc_node_input(node, 1);
        return oc_dim_mul(size_at(a, oc_has_one_element(a) ? 0 : index, depth + 1),
                          size_at(b, oc_has_one_element(b) ? 0 : index, depth + 1));
    }
    bool joins = oc_node_is(node, "Concat") && oc_value_rank(list) == 1;
    for (size_t i = 0; joins && i < oc_node_input_count(node); i++) {
        if (index < element_count(oc_node_input(node, i)))
            return size_at(oc_node_input(node, i), index, depth + 1);
        index -= element_count(oc_node_input(node, i));
    }
    return oc_dim_unknown();
}

/* A whole factor gives the same size, and the same coordinates, as the size that it makes. */
static bool resize(oc_rewriter *rewriter, oc_node *node) {
    enum { SCALES = 2, SIZES, LARGEST_SCALE = 32 };
    const oc_value *data = oc_node_input(node, 0), *sizes = oc_node_input(node, SIZES);
    int64_t rank = oc_value_rank(data);
    if (!sizes || oc_value_constant(sizes) || element_count(sizes) != rank ||
        oc_node_attr(node, "axes") ||
        (oc_node_attr(node, "keep_aspect_ratio_policy") &&
         !oc_says(node, "keep_aspect_ratio_policy", "stretch")) ||
        oc_says(node, "coordinate_transformation_mode", "tf_crop_and_resize"))
        return false;
    double *scales = oc_scratch(rewriter, (size_t)rank, sizeof *scales);
    for (int64_t axis = 0; axis < rank; axis++) {
        oc_dim size = size_at(sizes, axis, 0);
        int64_t scale = 1;
        while (!oc_dim_equal(size, oc_dim_mul(oc_value_dim(data, axis), oc_dim_of(scale))))
            if (++scale > LARGEST_SCALE)
                return oc_decline(rewriter, "a size is no whole multiple of the input's");
        scales[axis] = (double)scale;
    }
    oc_node *scaled = oc_emit_with_input(
        rewriter, node, SCALES, oc_constant_reals(rewriter, "scales", OC_FLOAT, 1, &rank, scales));
    oc_node_set_input(scaled, SIZES, NULL);
    return oc_replace_node(rewriter, node, scaled);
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

/* What came before: whole lists, lists of one size by that size, and shapes by each of theirs. */
typedef struct {
    oc_seen lists, singles, shapes;
} earlier_sizes;

static oc_value *find_by_size(oc_seen *seen, oc_dim size, const oc_graph *graph) {
    oc_key_begin(seen);
    oc_key_add(seen, &size, sizeof size);
    return oc_seen_find(seen, graph);
}

static void offer_by_sizes(oc_seen *seen, oc_value *list) {
    for (int64_t i = 0; i < element_count(list); i++)
        if (!oc_dim_is_number(oc_value_elements(list)[i], NULL) &&
            !find_by_size(seen, oc_value_elements(list)[i], oc_value_graph(list)))
            oc_seen_put(seen, list);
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

static oc_value *gather_from_shape(oc_seen *shapes, const oc_node *node, const oc_value *value) {
    oc_rewriter *rewriter = shapes->rewriter;
    int64_t count = element_count(value);
    double *places = oc_scratch(rewriter, (size_t)count, sizeof *places);
    for (int64_t i = 0; i < count; i++) {
        oc_value *shape = find_by_size(shapes, oc_value_elements(value)[i], oc_node_graph(node));
        if (shape && shape != oc_node_input(node, 0) && find_places(shape, value, places))
            return OC_APPLY(rewriter, "Gather", shape,
                            oc_constant_reals(rewriter, "axes", OC_INT64, oc_value_rank(value),
                                              &count, places));
    }
    return NULL;
}

/* Exporters shuffle a list of pads through Reshape, Slice and Transpose. */
static oc_value *join_singles(oc_seen *singles, const oc_node *node, const oc_value *value) {
    oc_rewriter *rewriter = singles->rewriter;
    const oc_dim *sizes = oc_value_elements(value);
    size_t count = (size_t)element_count(value);
    if (oc_node_is(node, "Concat") || count < 2)
        return NULL;
    oc_value **parts = oc_scratch(rewriter, count, sizeof(oc_value *));
    int64_t *numbers = oc_scratch(rewriter, count, sizeof *numbers);
    for (size_t i = 0; i < count; i++) {
        if (oc_dim_is_number(sizes[i], &numbers[i]))
            continue;
        parts[i] = find_by_size(singles, sizes[i], oc_node_graph(node));
        if (!parts[i])
            return NULL;
    }
    for (size_t i = 0; i < count; i++)
        if (!parts[i])
            parts[i] = oc_one_int(rewriter, "size", numbers[i]);
    return oc_concatenated(rewriter, 0, count, parts);
}

/* One node that gives the value from what came before, if that lets another node go. */
static oc_value *shortcut(earlier_sizes *earlier, const oc_node *node, const oc_value *value) {
    bool frees_a_node = false;
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        const oc_value *input = oc_node_input(node, i);
        frees_a_node |= computed_elements(input) && oc_only_reader(input);
    }
    if (!frees_a_node || oc_value_dtype(value) != OC_INT64 || oc_value_rank(value) > 1)
        return NULL;
    oc_value *gathered = gather_from_shape(&earlier->shapes, node, value);
    return gathered ? gathered : join_singles(&earlier->singles, node, value);
}

static void compute_once(oc_rewriter *rewriter, const oc_model *model) {
    earlier_sizes earlier = {{rewriter, oc_table_new(rewriter)},
                             {rewriter, oc_table_new(rewriter)},
                             {rewriter, oc_table_new(rewriter)}};
    OC_FOR_ALL_NODES(node, model) {
        oc_value *value = oc_node_output_count(node) == 1 ? oc_node_output(node, 0) : NULL;
        const oc_dim *elements = computed_elements(value);
        if (!elements || !oc_is_open(node) || oc_node_is(node, "Identity") ||
            !make_key(&earlier.lists, value, elements))
            continue;
        oc_rewriter_move_to(rewriter, node);
        oc_value *same = oc_seen_find(&earlier.lists, oc_node_graph(node));
        oc_value *better = same ? same : shortcut(&earlier, node, value);
        if (!same)
            oc_seen_put(&earlier.lists, better ? better : value);
        if (better && oc_replace(rewriter, value, better))
            oc_rewriter_commit(rewriter);
        if (!better && oc_node_is(node, "Shape"))
            offer_by_sizes(&earlier.shapes, value);
        if (!better && oc_value_dtype(value) == OC_INT64 && oc_value_rank(value) == 1 &&
            element_count(value) == 1)
            offer_by_sizes(&earlier.singles, value);
    }
}

static void run(oc_rewriter *rewriter) {
    static const oc_rule rules[] = {OC_RULE("Reshape", reshape),
                                    OC_RULE("Expand", expand),
                                    OC_RULE("Slice", slice),
                                    OC_RULE("Resize", resize),
                                    {0}};
    oc_apply_rules(rewriter, rules, 0, NULL);
    compute_once(rewriter, oc_rewriter_model(rewriter));
}

const oc_pass oc_simplify_shapes = {
    OC_PASS_ABI,
    "SimplifyShapes",
    "Turn computed shapes into constants where that suits every size, and compute the rest once",
    .run = run,
};
