/* NormalizeStorage: of the ways in which a file can say the same, picks the one that every reader
 * knows. The graph does not change. */
#include "onnxclean/rewrite.h"

static void run(oc_rewriter *rewriter) {
    if (oc_model_use_plain_storage(oc_rewriter_model(rewriter)))
        oc_rewriter_commit(rewriter);
}

const oc_pass oc_normalize_storage = {
    OC_PASS_ABI,
    "NormalizeStorage",
    "Save weights as raw_data inside the file, and import the default domain first",
    .run = run,
};
