#include "importer_option.h"

const oc_option oc_importer_options[] = {
    {"importer", OC_OPTION_LIST, NULL, "one importer, as NAME or NAME@VERSION"},
    {0},
};

oc_profile *oc_open_importer(oc_rewriter *rewriter) {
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

void oc_check_importer_option(oc_rewriter *rewriter) {
    oc_profile_free(oc_open_importer(rewriter));
}
