/* The downgrades of operators whose parameters were attributes before opsets 9 to 11. */
#include "downgrade.h"

#include <math.h>

static void drop_parameters(oc_node *node) {
    for (size_t i = oc_node_input_count(node); i-- > 1;)
        oc_node_set_input(node, i, NULL);
}

static bool is_float(double number) {
    return isnan(number) || (float)number == number;
}

bool oc_before_upsample_9(oc_rewriter *rewriter, oc_node *node) {
    const oc_tensor *scales = oc_value_constant(oc_node_input(node, 1));
    if (!scales || oc_tensor_dtype(scales) != OC_FLOAT)
        return oc_downgrade_refuse(rewriter, "its scales are not constant");
    oc_node_set_floats(node, "scales", (size_t)oc_tensor_count(scales), oc_tensor_data(scales));
    drop_parameters(node);
    return true;
}

bool oc_before_slice_10(oc_rewriter *rewriter, oc_node *node) {
    enum { STEPS = 4 };
    static const char *const names[] = {"starts", "ends", "axes"};
    oc_ints lists[OC_COUNT(names)];
    for (size_t i = 0; i < OC_COUNT(names); i++)
        if (!oc_read_ints(rewriter, node, i + 1, NULL, &lists[i]))
            return oc_downgrade_refuse(rewriter, "its bounds are known only at run time");
    if (lists[0].count == 0)
        return oc_replace_result(rewriter, node, oc_node_input(node, 0));
    if (oc_node_input(node, STEPS) && !oc_is_all(oc_node_input(node, STEPS), 1))
        return oc_downgrade_refuse(rewriter, "steps need opset 10");
    for (size_t i = 0; i < OC_COUNT(names); i++)
        if (lists[i].is_given)
            oc_node_set_ints(node, names[i], lists[i].count, lists[i].items);
    drop_parameters(node);
    return true;
}

bool oc_before_top_k_10(oc_rewriter *rewriter, oc_node *node) {
    oc_ints k;
    if (!oc_read_ints(rewriter, node, 1, NULL, &k) || k.count != 1 || k.items[0] < 1)
        return oc_downgrade_refuse(rewriter, "its K is not a constant above 0");
    oc_node_set_int(node, "k", k.items[0]);
    drop_parameters(node);
    return true;
}

/* The bounds were floats, and by default the ends of that type's range. */
bool oc_before_clip_11(oc_rewriter *rewriter, oc_node *node) {
    static const char *const names[] = {"min", "max"};
    double bounds[2];
    if (!oc_read_bounds(node, &bounds[0], &bounds[1]))
        return oc_downgrade_refuse(rewriter, "its bounds are not constant floats in order");
    for (size_t i = 0; i < OC_COUNT(names); i++) {
        bool is_given = oc_node_input(node, i + 1);
        if (!is_given && oc_value_dtype(oc_node_input(node, 0)) == OC_FLOAT)
            continue;
        if (!is_given)
            oc_is_uniform(oc_clip_bound(rewriter, node, i + 1), &bounds[i]);
        if (!is_float(bounds[i]))
            return oc_downgrade_refuse(rewriter, "no float holds its bound");
        oc_node_set_float(node, names[i], (float)bounds[i]);
    }
    drop_parameters(node);
    return true;
}

bool oc_before_pad_11(oc_rewriter *rewriter, oc_node *node) {
    enum { PADS = 1, FILLER };
    oc_ints pads;
    if (!oc_read_ints(rewriter, node, PADS, NULL, &pads))
        return oc_downgrade_refuse(rewriter, "its pads are known only at run time");
    if (pads.count == 0)
        return oc_replace_result(rewriter, node, oc_node_input(node, 0));
    if (oc_node_input(node, FILLER) && oc_says(node, "mode", "constant")) {
        const oc_tensor *filler = oc_value_constant(oc_node_input(node, FILLER));
        if (!filler || oc_tensor_count(filler) != 1 ||
            !oc_dtype_is_float(oc_tensor_dtype(filler)) || !is_float(oc_tensor_real(filler, 0)))
            return oc_downgrade_refuse(rewriter, "its value is not a constant that a float holds");
        oc_node_set_float(node, "value", (float)oc_tensor_real(filler, 0));
    }
    oc_node_set_ints(node, "pads", pads.count, pads.items);
    drop_parameters(node);
    return true;
}
