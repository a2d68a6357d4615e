/* MakePadsExplicit: states the padding of every axis as numbers.
 *
 *     Conv <auto_pad = "SAME_UPPER"> (x, w[8,1,2,2])   ->   Conv <pads = [0, 0, 1, 1]> (x, w)
 *     Pad(x[2,3], [1, 2], "", axes = [1])              ->   Pad(x, [0, 1, 0, 2]) */
#include "importers/sliding.h"

#include <string.h>

typedef struct {
    oc_dim image;
    int64_t stride, dilation, extent; /* the last is what the dilated window covers */
} window_axis;

static bool auto_pad_is(const oc_node *node, const char *mode) {
    return strcmp(oc_node_string(node, "auto_pad", ""), mode) == 0;
}

static int64_t item_of(const oc_node *node, const char *name, size_t axis, int64_t fallback) {
    const oc_attr *attr = oc_node_attr(node, name);
    return axis < oc_attr_count(attr) ? oc_attr_ints(attr)[axis] : fallback;
}

static bool is_sane(int64_t number) {
    return number >= 1 && number <= INT32_MAX;
}

static bool read_axis(const oc_node *node, const oc_sliding *sliding, size_t axis, window_axis *a) {
    *a = (window_axis){oc_value_dim(oc_node_input(node, 0), (int64_t)axis + 2),
                       item_of(node, "strides", axis, 1), item_of(node, "dilations", axis, 1)};
    if (!sliding->kernel || !is_sane(sliding->kernel[axis]) || !is_sane(a->stride) ||
        !is_sane(a->dilation))
        return false;
    a->extent = (sliding->kernel[axis] - 1) * a->dilation + 1;
    return true;
}

/* What SAME adds to an axis in all. It is negative if the last window ends before the image. */
static oc_dim same_total(const window_axis *a) {
    if (a->stride == 1 || (a->extent == 1 && a->stride == 2)) /* -1 pads as 0 does */
        return oc_dim_of(a->extent - 1);
    oc_dim past_last_start = oc_dim_mod(oc_dim_sub(a->image, oc_dim_of(1)), oc_dim_of(a->stride));
    return oc_dim_sub(oc_dim_of(a->extent - 1), past_last_start);
}

/* What a ConvTranspose crops of an axis in all. */
static oc_dim transposed_total(const oc_node *node, size_t axes, size_t axis,
                               const window_axis *a) {
    oc_dim overlap = oc_dim_add(oc_dim_of(a->extent - a->stride),
                                oc_dim_of(item_of(node, "output_padding", axis, 0)));
    size_t stated = oc_attr_count(oc_node_attr(node, "output_shape"));
    if (stated < axes)
        return overlap;
    oc_dim full = oc_dim_add(oc_dim_mul(a->image, oc_dim_of(a->stride)), overlap);
    return oc_dim_sub(full, oc_dim_of(item_of(node, "output_shape", stated - axes + axis, 0)));
}

static bool find_total(oc_rewriter *rewriter, const oc_node *node, const oc_sliding *sliding,
                       size_t axis, int64_t *total) {
    bool is_transposed = oc_node_is(node, "ConvTranspose");
    window_axis a;
    if (!read_axis(node, sliding, axis, &a))
        return oc_decline(rewriter, "the size of its window is not known");
    oc_dim found = is_transposed ? transposed_total(node, sliding->axes, axis, &a) : same_total(&a);
    if (!oc_dim_is_number(found, total))
        return oc_decline(rewriter, "its padding depends on an open size; fix that with --dim");
    if (is_transposed && *total < 0)
        return oc_decline(rewriter, "its output is larger than any pads make it");
    if (*total < -1)
        return oc_decline(rewriter, "runtimes disagree on where such sparse windows start");
    if (sliding->is_pool && a.dilation > 1)
        return oc_decline(rewriter, "runtimes disagree on how to pad for a dilated pool");
    *total = *total < 0 ? 0 : *total;
    return true;
}

static bool pad_window(oc_rewriter *rewriter, oc_node *node) {
    bool has_output_shape = oc_attr_count(oc_node_attr(node, "output_shape")) > 0;
    oc_sliding sliding;
    if ((oc_has_explicit_pads(node) && !has_output_shape) ||
        !oc_read_sliding(rewriter, node, &sliding))
        return false;
    bool ends_with_more = auto_pad_is(node, "SAME_UPPER");
    bool is_padded = has_output_shape || ends_with_more || auto_pad_is(node, "SAME_LOWER");
    if (!is_padded && !auto_pad_is(node, "VALID"))
        return oc_decline(rewriter, "its auto_pad is not one of ONNX's");

    int64_t *pads = oc_scratch(rewriter, 2 * sliding.axes, sizeof *pads);
    for (size_t axis = 0; is_padded && axis < sliding.axes; axis++) {
        int64_t total = 0;
        if (!find_total(rewriter, node, &sliding, axis, &total))
            return false;
        pads[axis] = ends_with_more ? total / 2 : total - total / 2;
        pads[sliding.axes + axis] = total - pads[axis];
    }
    oc_node_set_ints(node, "pads", 2 * sliding.axes, pads);
    oc_node_remove_attr(node, "auto_pad");
    oc_node_remove_attr(node, "output_shape");
    if (is_padded) /* SAME fixed the number of windows, and rounding up could now add one */
        oc_node_remove_attr(node, "ceil_mode");
    return true;
}

static bool pad_every_axis(oc_rewriter *rewriter, oc_node *node) {
    enum { PADS = 1, AXES = 3 };
    if (!oc_node_input(node, AXES))
        return false;
    int64_t rank = oc_value_rank(oc_node_input(node, 0));
    oc_ints axes;
    oc_ints pads;
    if (rank == OC_UNKNOWN_RANK || !oc_read_ints(rewriter, node, AXES, NULL, &axes) ||
        !oc_read_ints(rewriter, node, PADS, NULL, &pads) || pads.count != 2 * axes.count)
        return oc_decline(rewriter, "its rank, axes or pads are not known");
    int64_t *all = oc_scratch(rewriter, 2 * (size_t)rank, sizeof *all);
    for (size_t i = 0; i < axes.count; i++) {
        int64_t axis = oc_axis_from_start(axes.items[i], rank);
        if (axis < 0)
            return oc_decline(rewriter, "it pads an axis that does not exist");
        all[axis] = pads.items[i];
        all[rank + axis] = pads.items[axes.count + i];
    }
    oc_node_set_input(node, PADS, oc_constant_ints(rewriter, "pads", 2 * (size_t)rank, all));
    oc_node_set_input(node, AXES, NULL);
    return true;
}

const oc_pass oc_make_pads_explicit = {
    OC_PASS_ABI,
    "MakePadsExplicit",
    "Replace auto_pad, output_shape and the axes of a Pad with pads for every axis",
    .rules = (const oc_rule[]){{"*", pad_window}, {"Pad", pad_every_axis}, {0}},
};
