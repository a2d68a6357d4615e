#include "ops/op.h"

const oc_op *const oc_movement_families[] = {
    NULL,
};
