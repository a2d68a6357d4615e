#include "ops/qonnx/families.h"

#include "ops/call.h"

static bool run_marker(oc_call *call) {
    return oc_output_view(call, 0, oc_input(call, 0), 0);
}

static const oc_op marker_ops[] = {{"DebugMarker", oc_infer_same_shape, run_marker}, {0}};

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
