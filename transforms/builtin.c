/* The list of built-in passes, which the pipeline layer registers. */
#include "onnxclean/pass.h"

#define PASS(pass) extern const oc_pass pass;
#include "passes.def"
#undef PASS

const oc_pass *const oc_builtin_passes[] = {
#define PASS(pass) &(pass),
#include "passes.def"
#undef PASS
    NULL,
};
