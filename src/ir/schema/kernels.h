/* What onnxruntime loads on a CPU, compiled from data/onnxruntime_kernels.tsv. */
#ifndef OC_IR_SCHEMA_KERNELS_H
#define OC_IR_SCHEMA_KERNELS_H

#include "ir/schema.h"

typedef struct {
    const char *parameter; /* the name of an input or an output */
    uint32_t dtypes;       /* with the bit 1 << dtype */
} oc_kernel_types;

typedef struct oc_runtime_kernel {
    int64_t first_opset, last_opset;
    size_t count;
    const oc_kernel_types *types;
} oc_runtime_kernel;

#endif
