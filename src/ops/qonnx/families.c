/* The families of qonnx's two domains. */
#include "ops/movement/movement.h"

extern const oc_operator oc_channels_last_ops[];
extern const oc_operator oc_nhwc_pool_ops[];
extern const oc_operator oc_qonnx_quantizer_ops[];
extern const oc_operator oc_qonnx_window_ops[];
extern const oc_operator oc_threshold_ops[];
extern const oc_operator oc_xnor_ops[];

static const oc_operator marker_ops[] = {
    OC_OP("DebugMarker", OC_MOVEMENT, oc_infer_same_shape, oc_run_as_view, 0,
          .range = oc_derive_copy, .datatype = oc_typing_kept, .map_axes = oc_map_first_operand),
    {0},
};

const oc_operator *const oc_qonnx_families[] = {
    oc_qonnx_quantizer_ops,
    oc_threshold_ops,
    oc_qonnx_window_ops,
    oc_nhwc_pool_ops,
    oc_xnor_ops,
    marker_ops,
    NULL,
};

const oc_operator *const oc_channels_last_families[] = {oc_channels_last_ops, NULL};
