/* RegexFullMatch has a shape rule and no result. ONNX defines it by RE2, and other engines read the
 * same patterns differently, such as `\s` and the classes of scripts. */
#include "ops/call.h"

static bool refuse_to_run(oc_call *call) {
    return oc_call_unsupported(call, "there is no kernel for RegexFullMatch");
}

const oc_operator oc_regex_ops[] = {
    OC_OP("RegexFullMatch", OC_UNARY, oc_infer_same_shape, refuse_to_run, 0),
    {0},
};
