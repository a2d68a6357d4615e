#include "ops/op.h"

const oc_op *const oc_ml_families[] = {
    NULL,
};
