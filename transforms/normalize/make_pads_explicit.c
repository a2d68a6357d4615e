/* MakePadsExplicit: states the padding of every axis as numbers.
 *
 *     Conv <auto_pad = "SAME_UPPER"> (x, w[8,1,2,2])   ->   Conv <pads = [0, 0, 1, 1]> (x, w)
 *     Pad(x[2,3], [1, 2], "", axes = [1])              ->   Pad(x, [0, 1, 0, 2]) */
#include "onnxclean/emit.h"
#include "onnxclean/window.h"

/* What a ConvTranspose crops of an axis in all. */
static oc_dim cropped_total(const oc_node *node, int64_t axes, int64_t axis, oc_slide slide) {
    oc_dim overlap = oc_dim_add(oc_dim_sub(oc_slide_extent(slide), oc_dim_of(slide.stride)),
                                oc_dim_of(oc_list_item(node, "output_padding", axis, 0)));
    int64_t stated = (int64_t)oc_attr_count(oc_node_attr(node, "output_shape"));
    if (stated < axes)
        return overlap;
    oc_dim full = oc_dim_add(oc_dim_mul(slide.image, oc_dim_of(slide.stride)), overlap);
    return oc_dim_sub(full, oc_dim_of(oc_list_item(node, "output_shape", stated - axes + axis, 0)));
}

/* Fills in the two pads of an axis and what `output_padding` has to add, or says why it cannot. */
static const char *find_pads(const oc_node *node, int64_t axes, int64_t axis, int64_t *pads,
                             int64_t *added) {
    static const char is_open[] = "its padding depends on an open size; fix that with --dim";
    oc_slide slide = oc_node_slide(node, axis);
    if (slide.kernel < 1 || slide.stride < 1 || slide.dilation < 1)
        return "the size of its window is not known";
    if (!oc_node_is(node, "ConvTranspose"))
        return oc_same_pads(node, slide, &pads[axis], &pads[axes + axis])
                   ? oc_padding_dispute(node, slide)
                   : is_open;
    int64_t total = 0;
    if (!oc_dim_is_number(cropped_total(node, axes, axis, slide), &total))
        return is_open;
    added[axis] = oc_list_item(node, "output_padding", axis, 0);
    if (total < 0 && !oc_pads_to_same(node) && total > added[axis] - slide.stride) {
        added[axis] -= total;
        total = 0;
    }
    pads[axis] = oc_says(node, "auto_pad", "SAME_UPPER") ? total / 2 : total - total / 2;
    pads[axes + axis] = total - pads[axis];
    return total < 0 ? "its output is larger than any pads make it" : NULL;
}

static bool pad_window(oc_rewriter *rewriter, oc_node *node) {
    bool has_output_shape = oc_attr_count(oc_node_attr(node, "output_shape")) > 0;
    oc_sliding sliding;
    if ((oc_has_explicit_pads(node) && !has_output_shape) ||
        !oc_read_sliding(rewriter, node, &sliding))
        return false;
    bool is_padded = has_output_shape || oc_pads_to_same(node);
    if (!is_padded && !oc_says(node, "auto_pad", "VALID"))
        return oc_decline(rewriter, "its auto_pad is not one of ONNX's");

    int64_t *pads = oc_scratch(rewriter, 2 * sliding.axes, sizeof *pads);
    int64_t *added = oc_scratch(rewriter, sliding.axes, sizeof *added);
    bool adds = false;
    for (size_t axis = 0; is_padded && axis < sliding.axes; axis++) {
        const char *obstacle = find_pads(node, (int64_t)sliding.axes, (int64_t)axis, pads, added);
        if (obstacle)
            return oc_decline(rewriter, "%s", obstacle);
        adds |= added[axis] != 0;
    }
    if (adds)
        oc_node_set_ints(node, "output_padding", sliding.axes, added);
    oc_node_set_ints(node, "pads", 2 * sliding.axes, pads);
    oc_node_remove_attr(node, "auto_pad");
    oc_node_remove_attr(node, "output_shape");
    if (is_padded) /* SAME fixed the number of windows, and rounding up could now add one */
        oc_node_remove_attr(node, "ceil_mode");
    return true;
}

enum { PADS = 1, AXES = 3 };

/* Gathers the pads of every axis from those that the node is given, and a zero behind them. */
static oc_value *spread_pads(oc_rewriter *rewriter, const oc_node *node, int64_t rank) {
    oc_ints axes;
    if (rank == OC_UNKNOWN_RANK || !oc_read_ints(rewriter, node, AXES, NULL, &axes))
        return NULL;
    int64_t count = (int64_t)axes.count, *places = oc_repeated_int(rewriter, 2 * rank, 2 * count);
    for (int64_t i = 0; i < count; i++) {
        int64_t axis = oc_axis_from_start(axes.items[i], rank);
        if (axis < 0)
            return NULL;
        places[axis] = i;
        places[rank + axis] = count + i;
    }
    oc_value *parts[] = {oc_node_input(node, PADS), oc_one_int(rewriter, "zero", 0)};
    return oc_gathered(rewriter, oc_concatenated(rewriter, 0, OC_COUNT(parts), parts), 0,
                       oc_constant_ints(rewriter, "places", 2 * (size_t)rank, places));
}

bool oc_pad_every_axis(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_node_input(node, AXES))
        return false;
    int64_t rank = oc_value_rank(oc_node_input(node, 0));
    const int64_t *all = oc_read_pads(rewriter, node);
    oc_value *pads = all ? oc_constant_ints(rewriter, "pads", 2 * (size_t)rank, all)
                         : spread_pads(rewriter, node, rank);
    if (!pads)
        return oc_decline(rewriter, "its rank or axes are not known, or an axis does not exist");
    oc_node_set_input(node, PADS, pads);
    oc_node_set_input(node, AXES, NULL);
    return true;
}

const oc_pass oc_make_pads_explicit = {
    OC_PASS_ABI,
    "MakePadsExplicit",
    "Replace auto_pad, output_shape and the axes of a Pad with pads for every axis",
    .rules = (const oc_rule[]){OC_RULE("*", pad_window),
                               {"Pad", oc_pad_every_axis, "pad_every_axis"},
                               {0}},
};
