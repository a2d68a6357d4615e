/* The list of built-in passes, which the pipeline layer registers. */
#include "onnxclean/pass.h"

const oc_pass *const oc_builtin_passes[] = {
    NULL,
};
