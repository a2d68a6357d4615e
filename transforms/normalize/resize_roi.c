/* FillEmptyRoI and its inverse, EmptyFilledRoI. Importers disagree on how Resize should say that
 * it has no region of interest. Nothing else on the node changes.
 *
 *     Resize(x, "", scales)   <->   Resize(x, roi = [], scales) */
#include "onnxclean/match.h"

enum { ROI = 1, FIRST_WITH_ROI = 11, FIRST_WITH_OPTIONAL_ROI = 13 };
enum { EMPTY, ZERO };

static bool crops(const oc_node *node) {
    return oc_says(node, "coordinate_transformation_mode", "tf_crop_and_resize");
}

static bool fill_roi(oc_rewriter *rewriter, oc_node *node) {
    int64_t length = oc_option_choice(rewriter, "roi") == ZERO;
    const oc_value *roi = oc_node_input(node, ROI);
    bool is_filled = roi && !(length > 0 && oc_dim_is(oc_value_dim(roi, 0), 0));
    if (oc_node_version(node) < FIRST_WITH_ROI || is_filled)
        return false;
    if (crops(node))
        return oc_decline(rewriter, "tf_crop_and_resize would read the roi");
    oc_node_set_input(node, ROI,
                      oc_constant_reals(rewriter, "roi", OC_FLOAT, 1, &length, (double[]){0}));
    return true;
}

static bool empty_roi(oc_rewriter *rewriter, oc_node *node) {
    if (oc_node_version(node) < FIRST_WITH_ROI || !oc_node_input(node, ROI) || crops(node))
        return false;
    if (oc_node_version(node) < FIRST_WITH_OPTIONAL_ROI)
        return oc_decline(rewriter, "the roi is required before opset 13");
    oc_node_set_input(node, ROI, NULL);
    return true;
}

const oc_pass oc_fill_empty_roi = {
    OC_PASS_ABI,
    "FillEmptyRoI",
    "Give Resize a tensor for the roi that it omits",
    (const oc_option[]){
        {"roi", OC_OPTION_CHOICE, "empty",
         "a tensor of length zero, or a single 0, which also replaces one of length zero",
         (const char *const[]){"empty", "zero", NULL}},
        {0},
    },
    .rules = (const oc_rule[]){{"Resize", fill_roi}, {0}},
};

const oc_pass oc_empty_filled_roi = {
    OC_PASS_ABI,
    "EmptyFilledRoI",
    "Omit the roi of a Resize that does not read it",
    .rules = (const oc_rule[]){{"Resize", empty_roi}, {0}},
};
