/* ChooseOpset: moves the model up or down to the opset that suits the pipeline's target. */
#include "downgrade/downgrade.h"

static void run(oc_rewriter *rewriter) {
    const oc_model *model = oc_rewriter_model(rewriter);
    int64_t opset = oc_profile_opset(oc_rewriter_target(rewriter), model);
    if (opset >= oc_graph_opset(oc_model_graph(model), ""))
        oc_raise_opset(rewriter, opset);
    /* This also lowers the IR version as far as the model allows. */
    if (opset > 0 && !oc_option_bool(rewriter, "only_up") && !oc_rewriter_has_failed(rewriter))
        oc_downgrade_model(rewriter, opset, true);
}

static void check_options(oc_rewriter *rewriter) {
    if (!oc_rewriter_target(rewriter))
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "it needs a pipeline with a 'target'");
}

const oc_pass oc_choose_opset = {
    OC_PASS_ABI,
    "ChooseOpset",
    "Convert the model to the opset that suits the pipeline's target",
    (const oc_option[]){
        {"only_up", OC_OPTION_BOOL, "false", "leave a model that would have to go down"},
        {0},
    },
    .run = run,
    .check_options = check_options,
};
