/* The versions from opset 12 on that need more than the schemas to be taken back. */
#include "downgrade.h"

static const char coordinates[] = "coordinate_transformation_mode";

static const oc_downgrade_conversion conversions[] = {
    {12, "Clip Max Min", oc_before_extremum_12},
    {12, "Constant", oc_before_constant_12},
    {12, "Dropout", oc_before_dropout_12},
    {12, "Pow", oc_before_pow_12},
    {13, "DequantizeLinear QuantizeLinear", oc_before_quantize_13},
    {13, "Erf"},
    {13, "Hardmax LogSoftmax Softmax", oc_before_softmax_13},
    {13, "ReduceSum", oc_before_reduce},
    {13, "Resize", oc_before_resize_13},
    {13, "Split", oc_before_split_13, .attribute = "split"},
    {13, "Squeeze Unsqueeze", .attribute = "axes"},
    {14, "Add Div Mul Sub", oc_before_arithmetic_14},
    {14, "BatchNormalization"},
    {14, "GRU LSTM RNN", oc_before_recurrent_14},
    {14, "Relu", oc_before_relu_14},
    {14, "Reshape", oc_before_reshape_14},
    {15, "Shape", oc_before_shape_15},
    {16, "RoiAlign", oc_before_roi_align_16},
    {18, "LpPool", oc_before_dilations},
    {18, "Pad", oc_pad_every_axis},
    {18,
     "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
     "ReduceSumSquare",
     oc_before_reduce},
    {18, "Resize", oc_resize_every_axis},
    {18, "ScatterElements ScatterND", .choice = "reduction", .known = "none add mul"},
    {18, "Split", oc_before_split_18},
    {19, "AveragePool", oc_before_dilations},
    {19, "Cast CastLike QuantizeLinear", .drops = "saturate"},
    {19, "Pad", .choice = "mode", .known = "constant reflect edge"},
    {19, "Resize", .choice = coordinates,
     .known = "half_pixel pytorch_half_pixel align_corners asymmetric tf_crop_and_resize"},
    {20, "DFT", oc_before_dft_20},
    {20, "GridSample", oc_before_grid_sample_20},
    {21, "GroupNormalization", oc_downgrade_by_lowering},
    {21, "QuantizeLinear", oc_before_quantize_21},
    {22, "AveragePool LpPool MaxPool", oc_before_pool_22},
    {23, "DequantizeLinear QuantizeLinear", oc_before_quantize_23},
    {24, "Attention", oc_before_attention_24},
    {24, "Cast CastLike", oc_before_cast_24, .drops = "round_mode"},
    {27, "Range", .drops = "stash_type"},
    {28, "BitShift", oc_before_bit_shift_28},
    {28, "Mod", oc_before_mod_28},
    {28, "ReduceLogSum ReduceLogSumExp"},
    {28, "SpaceToDepth", oc_before_space_to_depth_28},
    {29, "GatherND", oc_before_gather_nd_29},
    {29, "Gemm", oc_before_gemm_29},
    {29, "MeanVarianceNormalization", oc_before_mean_variance_29},
    {29, "ScatterElements ScatterND", .choice = "reduction", .known = "none add mul max min"},
};

const oc_downgrade_conversion *oc_find_downgrade(const char *op_type, int64_t opset) {
    for (size_t i = 0; i < OC_COUNT(conversions); i++)
        if (conversions[i].opset == opset && oc_is_among_words(conversions[i].op_types, op_type))
            return &conversions[i];
    return NULL;
}
