#include "common/selection.h"

#include <string.h>

bool oc_option_lists(const oc_rewriter *rewriter, const char *option, const char *name) {
    for (size_t i = 0; oc_option_item(rewriter, option, i); i++)
        if (strcmp(oc_option_item(rewriter, option, i), name) == 0)
            return true;
    return false;
}

bool oc_option_selects(const oc_rewriter *rewriter, const char *option, const char *name) {
    return !oc_option_is_set(rewriter, option) || oc_option_lists(rewriter, option, name);
}
