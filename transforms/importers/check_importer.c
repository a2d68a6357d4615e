/* CheckImporter: warns of what an importer will refuse or compute wrongly. It changes nothing. */
#include "onnxclean/importer.h"
#include "onnxclean/rewrite.h"

static oc_profile *open_profile(oc_rewriter *rewriter) {
    const char *importer = oc_option_item(rewriter, "importer", 0);
    if (!importer || oc_option_item(rewriter, "importer", 1)) {
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "'importer' must name one importer");
        return NULL;
    }
    oc_error error;
    oc_profile *profile = oc_profile_open(importer, &error);
    if (!profile)
        oc_rewriter_fail(rewriter, error.status, "%s", error.message);
    return profile;
}

static void check_options(oc_rewriter *rewriter) {
    oc_profile_free(open_profile(rewriter));
}

static void warn(void *rewriter, const char *text) {
    oc_note(rewriter, "%s", text);
}

static void run(oc_rewriter *rewriter) {
    oc_error error;
    oc_profile *profile = open_profile(rewriter);
    if (profile && !oc_profile_check(profile, oc_rewriter_model(rewriter), warn, rewriter, &error))
        oc_rewriter_fail(rewriter, error.status, "%s", error.message);
    oc_profile_free(profile);
}

const oc_pass oc_check_importer = {
    OC_PASS_ABI,
    "CheckImporter",
    "Warn of what an importer will refuse or compute wrongly",
    (const oc_option[]){
        {"importer", OC_OPTION_LIST, NULL, "one importer, as NAME or NAME@VERSION"},
        {0},
    },
    .run = run,
    .check_options = check_options,
};
