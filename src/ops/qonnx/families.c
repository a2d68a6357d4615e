#include "ops/qonnx/families.h"

#include "ops/movement/movement.h"

static const oc_op marker_ops[] = {{"DebugMarker", oc_infer_same_shape, oc_run_as_view}, {0}};

const oc_op *const oc_qonnx_families[] = {
    oc_qonnx_quantizer_ops,
    oc_threshold_ops,
    oc_qonnx_window_ops,
    oc_nhwc_pool_ops,
    oc_xnor_ops,
    marker_ops,
    NULL,
};

const oc_op *const oc_channels_last_families[] = {oc_channels_last_ops, NULL};
