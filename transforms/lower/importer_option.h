/* The option of the passes that go by an importer's profile. */
#ifndef OC_TRANSFORMS_IMPORTER_OPTION_H
#define OC_TRANSFORMS_IMPORTER_OPTION_H

#include "onnxclean/importer.h"
#include "onnxclean/rewrite.h"

extern const oc_option oc_importer_options[];

/* The caller frees the profile. NULL ends the pass. */
oc_profile *oc_open_importer(oc_rewriter *rewriter);
void oc_check_importer_option(oc_rewriter *rewriter);

#endif
