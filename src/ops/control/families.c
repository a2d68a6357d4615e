/* The families of operators that have subgraphs. */
#include "ops/op.h"

extern const oc_operator oc_if_ops[], oc_loop_ops[], oc_scan_ops[], oc_sequence_map_ops[];

const oc_operator *const oc_control_families[] = {
    oc_if_ops, oc_loop_ops, oc_scan_ops, oc_sequence_map_ops, NULL,
};
