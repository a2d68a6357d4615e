/* The detours, as rows among the lowerings. */
#include "detours.h"

enum { FIRST_OPSET = 11 };

const oc_decomposition oc_detour_lowerings[] = {
    {"Clip", oc_clip_by_max_and_min, FIRST_OPSET},
    {"LeakyRelu", oc_leaky_relu_by_prelu, FIRST_OPSET},
    {"LogSoftmax", oc_log_softmax_by_shift, FIRST_OPSET, .changes = OC_LAST_BITS},
    {"QLinearConv", oc_requantize_apart, FIRST_OPSET},
    {"QLinearMatMul", oc_requantize_apart, FIRST_OPSET},
    {"ReduceLogSumExp", oc_log_sum_exp_by_shift, FIRST_OPSET, .changes = OC_LAST_BITS},
    {"Resize", oc_resize_nearest_by_gathers, FIRST_OPSET},
    {"Resize", oc_resize_linear_by_gathers, FIRST_OPSET, .changes = OC_LAST_BITS},
    {"Round", oc_round_by_floor, FIRST_OPSET},
    {0},
};

const oc_decomposition oc_detour_forms[] = {
    {"*", oc_without_scalars, FIRST_OPSET},
    {"AveragePool", oc_pool_rounding_down, FIRST_OPSET},
    {"Clip", oc_clip_with_both_bounds, FIRST_OPSET},
    {"DequantizeLinear", oc_dequantize_by_scalars, FIRST_OPSET},
    {"MatMul", oc_matmul_of_equal_batches, FIRST_OPSET},
    {"MatMulInteger", oc_matmul_of_equal_batches, FIRST_OPSET},
    {"MaxPool", oc_pool_rounding_down, FIRST_OPSET},
    {"Pad", oc_pad_after_cropping, FIRST_OPSET},
    {"QuantizeLinear", oc_quantize_whole_numbers, FIRST_OPSET},
    {"ScatterND", oc_scatter_from_start, FIRST_OPSET},
    {"ScatterND", oc_scatter_by_reduction, FIRST_OPSET},
    {"Softplus", oc_softplus_of_negative, FIRST_OPSET, .changes = OC_LAST_BITS},
    {0},
};
