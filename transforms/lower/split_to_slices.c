/* SplitToSlices: a Slice for each part of a Split that is used.
 *
 *     a, b = Split(x, [2, 3])   ->   a = Slice(x, 0, 2); b = Slice(x, 2, 5)
 *
 * Where the sizes are known only at run time, so are the bounds. */
#include "onnxclean/emit.h"

enum { FIRST_SLICE_WITH_INPUTS = 10, FIRST_WITH_NEGATIVE_AXES = 11 };

typedef struct {
    oc_value *data, *sizes;
    int64_t axis;
    size_t parts;
} split;

/* Part i runs from bounds[i] to bounds[i + 1]. NULL if they are not all numbers. */
static int64_t *fixed_bounds(oc_rewriter *rewriter, const oc_node *node, const split *s) {
    int64_t *bounds = oc_scratch(rewriter, s->parts + 1, sizeof *bounds);
    const oc_attr *stated = oc_node_attr(node, "split");
    const oc_tensor *given = s->sizes ? oc_value_constant(s->sizes) : NULL;
    int64_t length = 0;
    if (oc_attr_count(stated) == s->parts ||
        (given && oc_tensor_count(given) == (int64_t)s->parts)) {
        for (size_t i = 0; i < s->parts; i++) {
            int64_t size = given ? oc_tensor_int(given, (int64_t)i) : oc_attr_ints(stated)[i];
            if (size < 0 || __builtin_add_overflow(bounds[i], size, &bounds[i + 1]))
                return NULL;
        }
    } else if (!s->sizes && oc_dim_is_number(oc_value_dim(s->data, s->axis), &length)) {
        int64_t size = length / (int64_t)s->parts + (length % (int64_t)s->parts != 0);
        for (size_t i = 0; i < s->parts; i++)
            bounds[i + 1] = length - bounds[i] < size ? length : bounds[i] + size;
    } else {
        return NULL;
    }
    return bounds;
}

static oc_value **computed_bounds(oc_rewriter *rewriter, const split *s) {
    oc_value *equal_size = NULL;
    if (!s->sizes) {
        oc_value *shape = OC_APPLY(rewriter, "Shape", s->data);
        oc_value *length =
            OC_APPLY(rewriter, "Gather", shape, oc_one_int(rewriter, "axis", s->axis));
        oc_value *padded =
            OC_APPLY(rewriter, "Add", length, oc_one_int(rewriter, "slack", (int64_t)s->parts - 1));
        equal_size =
            OC_APPLY(rewriter, "Div", padded, oc_one_int(rewriter, "parts", (int64_t)s->parts));
    }
    oc_value **bounds = oc_scratch(rewriter, s->parts + 1, sizeof(oc_value *));
    bounds[0] = oc_one_int(rewriter, "start", 0);
    for (size_t i = 0; i + 1 < s->parts; i++) {
        oc_value *size = equal_size ? equal_size
                                    : OC_APPLY(rewriter, "Gather", s->sizes,
                                               oc_one_int(rewriter, "part", (int64_t)i));
        bounds[i + 1] = i == 0 ? size : OC_APPLY(rewriter, "Add", bounds[i], size);
    }
    bounds[s->parts] = oc_one_int(rewriter, "end", INT64_MAX);
    return bounds;
}

bool oc_slice_parts(oc_rewriter *rewriter, oc_node *node) {
    split s = {oc_node_input(node, 0), oc_node_input(node, 1), oc_node_int(node, "axis", 0),
               oc_node_output_count(node)};
    int64_t opset = oc_node_opset(node);
    if (oc_remove_unused_node(rewriter, node))
        return true;
    if (s.sizes && oc_dim_is(oc_value_dim(s.sizes, 0), 0)) /* an exporter's way to omit them */
        s.sizes = NULL;
    if (s.axis < 0 && oc_value_rank(s.data) != OC_UNKNOWN_RANK)
        s.axis += oc_value_rank(s.data);
    const int64_t *fixed = fixed_bounds(rewriter, node, &s);
    if (!fixed && oc_attr_count(oc_node_attr(node, "split")))
        return oc_decline(rewriter, "its sizes do not fit its outputs");
    if ((!fixed && opset < FIRST_SLICE_WITH_INPUTS) ||
        (s.axis < 0 && opset < FIRST_WITH_NEGATIVE_AXES))
        return oc_decline(rewriter, "a Slice of this opset cannot say it; run UpgradeOpset first");

    oc_value **computed = fixed ? NULL : computed_bounds(rewriter, &s);
    for (size_t i = 0; i < s.parts; i++) {
        oc_value *part = oc_node_output(node, i);
        if (!part || oc_value_use_count(part) == 0)
            continue;
        oc_replace(rewriter, part,
                   fixed ? oc_sliced(rewriter, s.data, s.axis, fixed[i], fixed[i + 1])
                         : OC_APPLY(rewriter, "Slice", s.data, computed[i], computed[i + 1],
                                    oc_one_int(rewriter, "axis", s.axis)));
    }
    return true;
}

const oc_pass oc_split_to_slices = {
    OC_PASS_ABI,
    "SplitToSlices",
    "Replace each Split with a Slice for every part that is used",
    .rules = (const oc_rule[]){{"Split", oc_slice_parts}, {0}},
};
