/* Keeps a model that onnxruntime loaded loadable, once its opset has changed. */
#ifndef OC_TRANSFORMS_OPSET_LOADABLE_H
#define OC_TRANSFORMS_OPSET_LOADABLE_H

#include "onnxclean/rewrite.h"

#define OC_KEEP_LOADABLE_OPTION                                                                    \
    {                                                                                              \
        "keep_loadable", OC_OPTION_BOOL, "true",                                                   \
            "if onnxruntime loads the model, convert around nodes that lose their kernel, or fail" \
    }

bool oc_model_loads_in_onnxruntime(const oc_model *model);
/* Puts nodes that have a kernel in place of each that has none, or fails the pass. */
void oc_restore_kernels(oc_rewriter *rewriter);

#endif
