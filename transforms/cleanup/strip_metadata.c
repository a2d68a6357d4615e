/* StripMetadata: removes what only documents a model, such as an exporter's stack traces. */
#include "onnxclean/rewrite.h"

static void run(oc_rewriter *rewriter) {
    if (oc_model_strip_metadata(oc_rewriter_model(rewriter),
                                oc_option_bool(rewriter, "keep_properties")))
        oc_rewriter_commit(rewriter);
}

const oc_pass oc_strip_metadata = {
    OC_PASS_ABI,
    "StripMetadata",
    "Remove doc strings and metadata, at every level",
    (const oc_option[]){
        {"keep_properties", OC_OPTION_BOOL, "false",
         "keep the metadata of the model and its graphs, such as class labels"},
        {0},
    },
    .run = run,
};
