/* FusePads: moves a Pad into the window operator after it, where the padding means the same.
 *
 *     Conv(Pad(x, [0,0,1,1, 0,0,1,1]), w)   ->   Conv <pads = [1,1,1,1]> (x, w)
 *
 * Conv pads with 0, an integer Conv with its zero point, and MaxPool with -inf. AveragePool pads
 * with 0 if it is told to count that. An Unsqueeze may stand between the two nodes. */
#include "onnxclean/emit.h"
#include "onnxclean/window.h"

#include <math.h>

enum { VALUE = 2, ZERO_POINT = 2 };

static bool read_filler(const oc_node *pad, double *filler) {
    *filler = oc_node_float(pad, "value", 0);
    return oc_says(pad, "mode", "constant") &&
           (!oc_node_input(pad, VALUE) || oc_is_uniform(oc_node_input(pad, VALUE), filler));
}

/* What the Pad adds to each axis of `image`, which is its result or an Unsqueeze of that. */
static int64_t *read_pads_of(oc_rewriter *rewriter, const oc_node *pad, const oc_value *image) {
    int64_t *pads = oc_read_pads(rewriter, pad);
    const oc_node *unsqueeze = oc_made_by(image, "Unsqueeze");
    oc_ints axes;
    if (!pads || !unsqueeze)
        return pads;
    if (!oc_read_ints(rewriter, unsqueeze, 1, "axes", &axes))
        return NULL;
    int64_t rank = oc_value_rank(image), next = 0;
    int64_t *spread = oc_scratch(rewriter, 2 * (size_t)rank, sizeof *spread);
    for (int64_t i = 0; i < 2 * rank; i++) {
        bool is_new = false;
        for (size_t j = 0; j < axes.count; j++)
            is_new |= oc_axis_from_start(axes.items[j], rank) == i % rank;
        spread[i] = is_new ? 0 : pads[next++];
    }
    return spread;
}

/* The amounts for the spatial axes, as a window operator lists them. */
static bool read_amounts(oc_rewriter *rewriter, const oc_node *pad, const oc_value *image,
                         oc_ints *amounts) {
    int64_t rank = oc_value_rank(image);
    int64_t *pads = rank < 3 ? NULL : read_pads_of(rewriter, pad, image);
    *amounts = (oc_ints){true, 0, pads};
    for (int64_t i = 0; pads && i < 2 * rank; i++) {
        bool is_spatial = i % rank >= 2;
        if (pads[i] < 0 || pads[i] > (is_spatial ? INT32_MAX : 0))
            return false;
        if (is_spatial)
            pads[amounts->count++] = pads[i];
    }
    return pads != NULL;
}

static bool pads_alike(const oc_node *node, const oc_node *pad, double filler, bool pads_itself) {
    if (oc_node_is(node, "MaxPool"))
        return oc_node_output_count(node) == 1 &&
               (filler == -INFINITY || (filler == 0 && oc_made_by(oc_node_input(pad, 0), "Relu")));
    if (oc_node_is(node, "AveragePool"))
        return filler == 0 && oc_node_opset(node) >= 7 &&
               (!pads_itself || oc_node_int(node, "count_include_pad", 0));
    if (oc_node_is(node, "Conv") || !oc_node_input(node, ZERO_POINT))
        return filler == 0;
    return oc_is_all(oc_node_input(node, ZERO_POINT), filler);
}

/* Runtimes refuse a pool with a window that could lie wholly in the padding. */
static bool suits_pool(const oc_node *node, const oc_ints *amounts) {
    const oc_attr *kernel = oc_node_attr(node, "kernel_shape");
    bool suits = !oc_node_int(node, "ceil_mode", 0) && 2 * oc_attr_count(kernel) == amounts->count;
    for (size_t i = 0; suits && i < amounts->count; i++)
        suits = amounts->items[i] < oc_attr_ints(kernel)[i % oc_attr_count(kernel)];
    return suits && oc_list_has_only(node, "dilations", 1);
}

/* From opset 19, onnxruntime 1.24 counts entry 2i + 1 as the padding at the end of axis i, and so
 * divides by too little where that entry is the smaller. */
static bool is_miscounted(const oc_node *node, const oc_ints *amounts) {
    size_t spatial = amounts->count / 2;
    for (size_t i = 0; i < spatial; i++)
        if (amounts->items[2 * i + 1] < amounts->items[spatial + i])
            return oc_node_is(node, "AveragePool") && oc_node_opset(node) >= 19;
    return false;
}

/* Runtimes refuse to pool an empty image, which the Pad would have filled. */
static bool may_be_empty_image(const oc_value *image, int64_t first_axis) {
    for (int64_t axis = first_axis; axis < oc_value_rank(image); axis++)
        if (!oc_dim_less(oc_dim_of(0), oc_value_dim(image, axis)))
            return true;
    return false;
}

static bool fuse(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *image = oc_node_input(node, 0);
    const oc_node *unsqueeze = oc_made_only_for(image, "Unsqueeze");
    const oc_node *pad =
        unsqueeze ? oc_made_only_for(oc_node_input(unsqueeze, 0), "Pad") : oc_made_by(image, "Pad");
    bool is_pool = oc_node_is(node, "MaxPool") || oc_node_is(node, "AveragePool");
    double filler = 0;
    oc_ints amounts;
    if (!pad || !read_filler(pad, &filler) || oc_pads_to_same(node))
        return false;
    if (!read_amounts(rewriter, pad, image, &amounts))
        return oc_decline(rewriter, "the Pad crops, or pads other axes than the spatial ones");

    const oc_attr *own = oc_has_explicit_pads(node) ? oc_node_attr(node, "pads") : NULL;
    bool pads_itself = false;
    for (size_t i = 0; i < oc_attr_count(own); i++) {
        if (oc_attr_count(own) != amounts.count || (uint64_t)oc_attr_ints(own)[i] > INT32_MAX)
            return false;
        amounts.items[i] += oc_attr_ints(own)[i];
        pads_itself |= oc_attr_ints(own)[i] != 0;
    }
    if (!pads_alike(node, pad, filler, pads_itself) || (is_pool && !suits_pool(node, &amounts)))
        return oc_decline(rewriter, "its own padding would give other values");
    if (is_pool && may_be_empty_image(oc_node_input(pad, 0), unsqueeze ? 0 : 2))
        return oc_decline(rewriter, "the image before the Pad may be empty");
    if (is_miscounted(node, &amounts))
        return oc_decline(rewriter, "onnxruntime would miscount such uneven padding");

    oc_value *unpadded = oc_node_input(pad, 0);
    if (unsqueeze)
        unpadded = oc_result(rewriter, oc_emit_with_input(rewriter, unsqueeze, 0, unpadded));
    oc_node_remove_attr(node, "auto_pad");
    oc_node_set_ints(node, "pads", amounts.count, amounts.items);
    if (oc_node_is(node, "AveragePool"))
        oc_node_set_int(node, "count_include_pad", 1);
    oc_node_set_input(node, 0, unpadded);
    return true;
}

const oc_pass oc_fuse_pads = {
    OC_PASS_ABI,
    "FusePads",
    "Move a Pad into the Conv or the pool after it, where the padding means the same",
    .rules = (const oc_rule[]){{"AveragePool", fuse},
                               {"Conv", fuse},
                               {"ConvInteger", fuse},
                               {"MaxPool", fuse},
                               {"QLinearConv", fuse},
                               {0}},
};
