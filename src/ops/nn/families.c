#include "ops/op.h"

const oc_op *const oc_nn_families[] = {
    NULL,
};
