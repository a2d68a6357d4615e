/* MergeReshapes: makes one node, or none, of a run of nodes that only change a shape.
 *
 *     Unsqueeze(Reshape(Flatten(x)))   ->   Reshape(x)
 *
 * A Transpose that moves only axes of size 1 is such a node too, and so are a Gather and a
 * reduction along such axes. */
#include "onnxclean/emit.h"

enum { FIRST_WITH_TARGET_INPUT = 5, FIRST_WITH_ALLOWZERO = 14 };

static bool moves_only_unit_axes(oc_rewriter *rewriter, const oc_node *node) {
    oc_ints perm;
    if (!oc_read_perm(rewriter, node, &perm))
        return false;
    int64_t last = -1;
    for (size_t i = 0; i < perm.count; i++) {
        if (oc_dim_is(oc_value_dim(oc_node_input(node, 0), perm.items[i]), 1))
            continue;
        if (perm.items[i] < last)
            return false;
        last = perm.items[i];
    }
    return true;
}

static bool gathers_unit_axis(const oc_node *node) {
    return oc_has_one_element(oc_node_input(node, 1)) &&
           oc_value_constant(oc_node_input(node, 1)) &&
           oc_dim_is(oc_value_dim(oc_node_input(node, 0), oc_node_int(node, "axis", 0)), 1);
}

static bool is_view(oc_rewriter *rewriter, const oc_node *node) {
    return oc_is_open(node) &&
           (oc_node_is(node, "Reshape") || oc_node_is(node, "Flatten") ||
            oc_node_is(node, "Squeeze") || oc_node_is(node, "Unsqueeze") ||
            (oc_node_is(node, "Gather") && gathers_unit_axis(node)) ||
            (oc_node_is(node, "Transpose") && moves_only_unit_axes(rewriter, node)));
}

/* The axes of `longer` to leave out to get the shape of `shorter`, if they all have size 1. */
static bool extra_unit_axes(oc_rewriter *rewriter, const oc_value *longer, const oc_value *shorter,
                            oc_ints *axes) {
    int64_t rank = oc_value_rank(longer);
    if (oc_value_rank(shorter) == OC_UNKNOWN_RANK || rank <= oc_value_rank(shorter))
        return false;
    *axes = (oc_ints){true, 0, oc_scratch(rewriter, (size_t)rank, sizeof(int64_t))};
    int64_t matched = 0;
    for (int64_t axis = 0; axis < rank; axis++) {
        if (oc_dim_equal(oc_value_dim(longer, axis), oc_value_dim(shorter, matched)))
            matched++;
        else if (oc_dim_is(oc_value_dim(longer, axis), 1))
            axes->items[axes->count++] = axis;
        else
            return false;
    }
    return matched == oc_value_rank(shorter);
}

/* A target can move to another input only if no 0 in it, written or computed, would then copy
 * another size. */
static bool reuse_target(oc_node *node, oc_value *source) {
    const oc_value *target = oc_node_is(node, "Reshape") ? oc_node_input(node, 1) : NULL;
    const oc_dim *sizes = target ? oc_value_elements(target) : NULL;
    bool copies_alike = sizes != NULL;
    bool is_literal = sizes != NULL;
    for (int64_t axis = 0; sizes && axis < oc_value_rank(oc_node_output(node, 0)); axis++) {
        oc_dim given = oc_value_dim(source, axis);
        bool is_as_stated = oc_dim_equal(sizes[axis], oc_value_dim(oc_node_output(node, 0), axis));
        copies_alike &= oc_dim_differs(sizes[axis], oc_dim_of(0)) ||
                        oc_dim_equal(oc_value_dim(oc_node_input(node, 0), axis), given) ||
                        (is_as_stated && oc_dim_equal(sizes[axis], given));
        is_literal &= is_as_stated;
    }
    if (!copies_alike && !(target && oc_node_int(node, "allowzero", 0))) {
        if (!is_literal || oc_node_opset(node) < FIRST_WITH_ALLOWZERO)
            return false;
        oc_node_set_int(node, "allowzero", 1);
    }
    oc_node_set_input(node, 0, source);
    return true;
}

static bool read_directly(oc_rewriter *rewriter, oc_node *node, oc_value *source,
                          bool may_squeeze) {
    oc_value *result = oc_node_output(node, 0);
    oc_ints axes;
    if (may_squeeze && extra_unit_axes(rewriter, source, result, &axes))
        return oc_replace(rewriter, result, oc_over_axes(rewriter, "Squeeze", source, &axes));
    if (may_squeeze && extra_unit_axes(rewriter, result, source, &axes))
        return oc_replace(rewriter, result, oc_over_axes(rewriter, "Unsqueeze", source, &axes));
    const int64_t *target = oc_constant_target(rewriter, source, result);
    if (target && oc_node_opset(node) >= FIRST_WITH_TARGET_INPUT)
        return oc_replace(rewriter, result,
                          oc_emit_reshape(rewriter, source, oc_value_rank(result), target));
    return reuse_target(node, source);
}

/* Putting back the axes that a reduction dropped is the same as keeping them. */
static bool keep_reduced_axes(oc_rewriter *rewriter, oc_node *node) {
    oc_value *reduced = oc_node_input(node, 0);
    const oc_node *reduce = oc_value_producer(reduced);
    oc_value *result = oc_node_output(node, 0);
    oc_ints axes;
    if (!oc_only_reader(reduced) || !oc_is_open(reduce) || !oc_is_reduction(reduce) ||
        !oc_read_reduced_axes(rewriter, reduce, &axes))
        return false;
    const oc_value *data = oc_node_input(reduce, 0);
    bool fits = oc_value_rank(result) == oc_value_rank(data);
    size_t next = 0;
    for (int64_t axis = 0; fits && axis < oc_value_rank(data); axis++) {
        bool is_reduced = next < axes.count && axes.items[next] == axis;
        next += is_reduced;
        fits = oc_dim_equal(oc_value_dim(result, axis),
                            is_reduced ? oc_dim_of(1) : oc_value_dim(data, axis));
    }
    if (!fits)
        return false;
    oc_node *keeping = oc_emit_copy(rewriter, reduce);
    oc_node_set_int(keeping, "keepdims", 1);
    return oc_replace(rewriter, result, oc_result(rewriter, keeping));
}

static bool reduce_unit_axes(oc_rewriter *rewriter, oc_node *node) {
    static const char *const keep_a_lone_element[] = {"ReduceMax",  "ReduceMean", "ReduceMin",
                                                      "ReduceProd", "ReduceSum",  NULL};
    oc_ints axes;
    if (!oc_node_is_any(node, keep_a_lone_element) || !oc_read_reduced_axes(rewriter, node, &axes))
        return false;
    oc_value *data = oc_node_input(node, 0);
    for (size_t i = 0; i < axes.count; i++)
        if (!oc_dim_is(oc_value_dim(data, axes.items[i]), 1))
            return false;
    /* A sum starts from 0, which does away with a -0. */
    return oc_may_round(rewriter, oc_node_output(node, 0), OC_SIGN_OF_ZERO) &&
           oc_replace_result(rewriter, node,
                             oc_node_int(node, "keepdims", 1)
                                 ? data
                                 : oc_over_axes(rewriter, "Squeeze", data, &axes));
}

static bool merge_run(oc_rewriter *rewriter, oc_node *node, bool may_squeeze) {
    enum { LONGEST_RUN = 16 };
    if (!is_view(rewriter, node))
        return false;
    oc_value *run[LONGEST_RUN] = {oc_node_input(node, 0)};
    size_t length = 1;
    for (; length < LONGEST_RUN && is_view(rewriter, oc_value_producer(run[length - 1])); length++)
        run[length] = oc_node_input(oc_value_producer(run[length - 1]), 0);

    for (size_t i = length; i-- > 0;)
        if (oc_same_shape(run[i], oc_node_output(node, 0)))
            return oc_replace_result(rewriter, node, run[i]);
    for (size_t i = length; i-- > 1;)
        if (read_directly(rewriter, node, run[i], may_squeeze))
            return true;
    if (length == 1)
        return keep_reduced_axes(rewriter, node);
    return oc_decline(rewriter, "no one target is right for every size");
}

static bool merge(oc_rewriter *rewriter, oc_node *node) {
    return merge_run(rewriter, node, true);
}

/* A target may have Reshape, but no Squeeze or Unsqueeze. */
static bool merge_into_reshape(oc_rewriter *rewriter, oc_node *node) {
    return oc_rewriter_target(rewriter) && merge_run(rewriter, node, false);
}

const oc_pass oc_merge_reshapes = {
    OC_PASS_ABI,
    "MergeReshapes",
    "Make one node of a run of Reshape, Flatten, Squeeze and Unsqueeze",
    .rules =
        (const oc_rule[]){
            {"*", merge}, {"*", merge_into_reshape}, OC_RULE("*", reduce_unit_axes), {0}},
};
