#include "ops/control/body.h"

const oc_operator *const oc_control_families[] = {
    oc_if_ops, oc_loop_ops, oc_scan_ops, oc_sequence_map_ops, NULL,
};
