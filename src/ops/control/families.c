#include "ops/op.h"

const oc_op *const oc_control_families[] = {
    NULL,
};
