/* List options that narrow a pass down to some operators or attributes. */
#ifndef OC_TRANSFORMS_SELECTION_H
#define OC_TRANSFORMS_SELECTION_H

#include "onnxclean/pass.h"

bool oc_option_lists(const oc_rewriter *rewriter, const char *option, const char *name);
/* The same, but an option that is not set selects everything. */
bool oc_option_selects(const oc_rewriter *rewriter, const char *option, const char *name);

#endif
