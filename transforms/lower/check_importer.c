/* CheckImporter: fails on what an importer will compute wrongly, since nothing later would tell,
 * and warns of what it will refuse. It changes nothing. */
#include "importer_option.h"

static void warn(void *rewriter, const char *text) {
    oc_note(rewriter, "%s", text);
}

static void run(oc_rewriter *rewriter) {
    oc_error error;
    oc_profile *profile = oc_open_importer(rewriter);
    oc_model *model = oc_rewriter_model(rewriter);
    if (profile && !(oc_profile_admits(profile, model, &error) &&
                     oc_profile_check(profile, model, warn, rewriter, &error)))
        oc_rewriter_fail(rewriter, error.status, "%s", error.message);
    oc_profile_free(profile);
}

const oc_pass oc_check_importer = {
    OC_PASS_ABI,
    "CheckImporter",
    "Fail on what an importer will compute wrongly, and warn of what it will refuse",
    oc_importer_options,
    .run = run,
    .check_options = oc_check_importer_option,
};
