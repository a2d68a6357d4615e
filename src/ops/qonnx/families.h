/* The families of qonnx's operators. */
#ifndef OC_OPS_QONNX_FAMILIES_H
#define OC_OPS_QONNX_FAMILIES_H

#include "ops/op.h"

extern const oc_operator oc_channels_last_ops[];
extern const oc_operator oc_nhwc_pool_ops[];
extern const oc_operator oc_qonnx_quantizer_ops[];
extern const oc_operator oc_qonnx_window_ops[];
extern const oc_operator oc_threshold_ops[];
extern const oc_operator oc_xnor_ops[];

#endif
