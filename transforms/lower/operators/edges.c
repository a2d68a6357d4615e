/* Forms for the edge of an image: a pool's last window, and pads that crop. */
#include "../search/lowering.h"
#include "onnxclean/window.h"

/* The padding behind an axis that the last window reaches into, or -1 if no pad can say it. */
static int64_t reached_padding(const oc_node *node, oc_slide slide, int64_t axis) {
    oc_dim end = oc_slide_span(slide, oc_value_dim(oc_node_output(node, 0), axis + 2));
    oc_dim image_end = oc_dim_add(slide.image, oc_dim_of(slide.before));
    int64_t reach = 0;
    if (!oc_dim_is_number(oc_dim_sub(end, image_end), &reach) || reach >= slide.kernel)
        return -1;
    return reach < 0 ? 0 : reach;
}

/* Replaces `ceil_mode` with pads at the end. An average does not count what `ceil_mode` adds, so
 * the padding that it does count moves to a Pad. */
static oc_value *pool_rounding_down(oc_rewriter *rewriter, oc_node *node) {
    oc_sliding sliding;
    if (!oc_node_int(node, "ceil_mode", 0) || !oc_has_explicit_pads(node) ||
        !oc_read_sliding(rewriter, node, &sliding) || !sliding.kernel)
        return NULL;
    int64_t axes = (int64_t)sliding.axes, rank = axes + 2;
    bool counts_pads = oc_node_int(node, "count_include_pad", 0), needs_zeros = false;
    int64_t *pads = oc_scratch(rewriter, 2 * sliding.axes, sizeof *pads);
    int64_t *zeros = oc_scratch(rewriter, 2 * (size_t)rank, sizeof *zeros);
    for (int64_t axis = 0; axis < axes; axis++) {
        oc_slide slide = oc_node_slide(node, axis);
        int64_t after = reached_padding(node, slide, axis);
        if (after < 0)
            return oc_cannot_lower(rewriter, "its image is open, or no pad holds its last window");
        int64_t zeros_before = counts_pads ? slide.before : 0;
        int64_t zeros_after = !counts_pads ? 0 : slide.after < after ? slide.after : after;
        zeros[2 + axis] = zeros_before;
        zeros[rank + 2 + axis] = zeros_after;
        pads[axis] = slide.before - zeros_before;
        pads[axes + axis] = after - zeros_after;
        needs_zeros |= zeros_before || zeros_after;
    }
    oc_value *x = oc_node_input(node, 0);
    if (needs_zeros)
        x = OC_APPLY(rewriter, "Pad", x,
                     oc_constant_ints(rewriter, "pads", 2 * (size_t)rank, zeros));
    oc_node *pool = oc_emit_with_input(rewriter, node, 0, x);
    oc_node_set_ints(pool, "pads", 2 * sliding.axes, pads);
    oc_node_remove_attr(pool, "ceil_mode");
    oc_node_remove_attr(pool, "count_include_pad");
    return oc_result(rewriter, pool);
}

/* Pad(x, [-1, 2])   ->   Pad(Slice(x, 1, size), [0, 2]) */
static oc_value *pad_after_cropping(oc_rewriter *rewriter, oc_node *node) {
    enum { PADS = 1, AXES = 3 };
    oc_value *x = oc_node_input(node, 0);
    int64_t rank = oc_value_rank(x);
    int64_t *pads = oc_read_pads(rewriter, node);
    if (!pads || oc_node_input(node, AXES))
        return NULL;
    int64_t *starts = oc_scratch(rewriter, (size_t)rank, sizeof *starts);
    int64_t *ends = oc_scratch(rewriter, (size_t)rank, sizeof *ends);
    bool crops = false;
    for (int64_t axis = 0; axis < rank; axis++) {
        int64_t *before = &pads[axis], *after = &pads[rank + axis], size = 0;
        if (*before >= 0 && *after >= 0)
            continue;
        if (!oc_dim_is_number(oc_value_dim(x, axis), &size) || *before <= -size || *after <= -size)
            return oc_cannot_lower(rewriter, "it crops an open axis, or all of one");
        starts[axis] = *before < 0 ? -*before : 0;
        ends[axis] = *after < 0 ? size + *after : size;
        if (starts[axis] >= ends[axis])
            return oc_cannot_lower(rewriter, "it crops all of an axis");
        *before = *before < 0 ? 0 : *before;
        *after = *after < 0 ? 0 : *after;
        crops = true;
    }
    if (!crops)
        return NULL;
    for (int64_t axis = 0; axis < rank; axis++)
        if (ends[axis] > 0)
            x = oc_sliced(rewriter, x, axis, starts[axis], ends[axis]);
    oc_value *rest = oc_constant_ints(rewriter, "pads", 2 * (size_t)rank, pads);
    oc_node *pad = oc_emit_with_input(rewriter, node, 0, x);
    oc_node_set_input(pad, PADS, rest);
    return oc_result(rewriter, pad);
}

enum { FIRST_OPSET = 11 };

const oc_decomposition oc_edge_forms[] = {
    {"AveragePool", pool_rounding_down, FIRST_OPSET},
    {"MaxPool", pool_rounding_down, FIRST_OPSET},
    {"Pad", pad_after_cropping, FIRST_OPSET},
    {0},
};
