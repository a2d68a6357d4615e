#include "ops/op.h"

const oc_op *const oc_math_families[] = {
    NULL,
};
