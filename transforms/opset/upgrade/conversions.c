/* Every version of every operator of the default domain: converted, or compatible. */
#include "upgrade.h"

#include <string.h>

static const oc_upgrade_conversion conversions[] = {
    {2, "GlobalLpPool LpPool", oc_lp_pool_2, .reads = {"p"}},
    {2, "Pad", oc_pad_2},
    {2, "Split", oc_split_2},
    {4, "Concat", oc_concat_4},
    {5, "Reshape", .inputs = {"shape"}, .drops = {"consumed_inputs"}},
    {6,
     "Abs Add BatchNormalization Ceil Clip Div Dropout Elu Exp Floor HardSigmoid "
     "InstanceNormalization LeakyRelu Log Max Mean Min Mul Neg PRelu Reciprocal Relu Sigmoid Sqrt "
     "Sub Sum Tanh",
     .drops = {"consumed_inputs"}},
    {6, "Cast", oc_cast_6, .reads = {"to"}},
    {6, "Selu", oc_selu_6, .drops = {"consumed_inputs"}},
    {6, "Tile", oc_tile_6},
    {7, "Add And Div Equal Greater Less Mul Or Pow Sub Xor", oc_broadcast_7,
     .reads = {"axis", "broadcast"}, .drops = {"axis", "broadcast"}},
    {7, "BatchNormalization", oc_batch_norm_7, .reads = {"is_test"}, .drops = {"is_test"}},
    {7, "Dropout", oc_dropout_7, .reads = {"is_test"}, .drops = {"is_test"}},
    {7, "GRU LSTM RNN", .drops = {"output_sequence"}},
    {7, "Gemm", .drops = {"broadcast"}},
    {7, "PRelu", oc_prelu_7},
    {7, "Upsample", oc_upsample_7, .reads = {"height_scale", "width_scale", "mode"},
     .drops = {"height_scale", "width_scale"}},
    {9, "BatchNormalization", oc_batch_norm_9, .reads = {"spatial"}, .drops = {"spatial"}},
    {9, "Scan", oc_scan_9},
    {9, "Upsample", .inputs = {"scales"}},
    {10, "Dropout", oc_dropout_10},
    {10, "Slice", .inputs = {"starts", "ends"}, .optional_input = "axes"},
    {10, "TopK", oc_top_k_10},
    {10, "Upsample", oc_upsample_10},
    {11, "Clip", oc_clip_11},
    {11, "Pad", oc_pad_11, .inputs = {"pads"}, .drops = {"value"}},
    {11, "Resize", oc_resize_11},
    {11, "Scatter", oc_scatter_11},
    {12, "Dropout", .optional_input = "ratio"},
    {13, "Erf", oc_compute_in_double},
    {13, "Hardmax LogSoftmax Softmax", oc_softmax_13},
    {13, "ReduceSum Squeeze", .optional_input = "axes"},
    {13, "Resize", oc_resize_13, .reads = {"coordinate_transformation_mode"}},
    {13, "Split", .optional_input = "split"},
    {13, "Unsqueeze", .inputs = {"axes"}},
    {14, "BatchNormalization", oc_batch_norm_14},
    {16, "RoiAlign", oc_roi_align_16},
    {18,
     "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
     "ReduceSumSquare",
     .optional_input = "axes"},
    {18, "Split", oc_split_18},
    {19, "QuantizeLinear", oc_quantize_19},
    {20, "DFT", oc_dft_20},
    {20, "GridSample", oc_grid_sample_20, .reads = {"mode"}},
    {21, "GroupNormalization", oc_group_norm_21},
    {24, "Cast CastLike", oc_cast_24},
    {28, "ReduceLogSum ReduceLogSumExp", oc_compute_in_double},
    {29, "HammingWindow", oc_hamming_29},
};

/* By opset. These versions add types, or options whose defaults do what was done before, or mend
 * the specification's text to say what runtimes had always done. */
static const char *const compatible[] = {
    [3] = "GRU",
    [6] = "Gemm",
    [7] = "AveragePool",
    [8] = "Max MaxPool Mean Min Sum",
    [9] = "Cast Constant Flatten Gemm Greater Less MatMul PRelu",
    [10] = "AveragePool MaxPool",
    [11] = "ArgMax ArgMin AveragePool Compress Concat Constant Conv ConvTranspose DepthToSpace "
           "Equal Flatten Gather Gemm Hardmax If LogSoftmax Loop LpPool MaxPool MaxUnpool "
           "NonMaxSuppression OneHot ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax "
           "ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Scan Slice Softmax Split "
           "Squeeze TopK Unsqueeze",
    [12] = "ArgMax ArgMin Clip Constant GatherND Max MaxPool Min Pow ReduceMax ReduceMin",
    [13] = "Abs Add ArgMax ArgMin Cast Ceil Clip Concat Constant DepthToSpace DequantizeLinear "
           "Div Dropout Equal Exp Expand Flatten Floor Gather GatherElements GatherND Gemm "
           "Greater Identity If IsNaN LRN Less Log Loop MatMul Max Mean MeanVarianceNormalization "
           "Min Mod Mul Neg NegativeLogLikelihoodLoss NonZero Pad Pow QuantizeLinear Reciprocal "
           "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin "
           "ReduceProd ReduceSumSquare Relu Reshape ScatterElements ScatterND Shape Sigmoid Sign "
           "Size Slice SoftmaxCrossEntropyLoss SpaceToDepth Sqrt Sub Sum Tanh Tile Transpose",
    [14] = "Add CumSum Div GRU Identity LSTM Mul RNN Relu Reshape Sub",
    [15] = "BatchNormalization Pow Shape",
    [16] = "GreaterOrEqual Identity If LeakyRelu LessOrEqual Loop PRelu Scan ScatterElements "
           "ScatterND Where",
    [18] = "LpPool OptionalGetElement OptionalHasElement Pad Resize ScatterElements ScatterND",
    [19] = "AveragePool Cast CastLike Constant DequantizeLinear Equal Identity If Loop Pad "
           "Reshape Resize Scan Shape Size",
    [20] = "ConstantOfShape IsInf IsNaN ReduceMax ReduceMin",
    [21] = "Cast CastLike Constant ConstantOfShape DequantizeLinear Flatten Identity If Loop Pad "
           "QLinearMatMul QuantizeLinear Reshape Scan Shape Size Squeeze Transpose Unsqueeze",
    [22] = "Acos Acosh Asin Asinh Atan Atanh AveragePool Bernoulli Conv ConvTranspose Cos Cosh "
           "DeformConv Det Dropout Elu EyeLike GRU GlobalAveragePool GlobalLpPool GlobalMaxPool "
           "GridSample HardSigmoid HardSwish InstanceNormalization LSTM LpNormalization LpPool "
           "MaxPool MaxRoiPool MaxUnpool Mish Multinomial NegativeLogLikelihoodLoss RNN "
           "RandomNormal RandomNormalLike RandomUniform RandomUniformLike RoiAlign Round Selu Sin "
           "Sinh Softplus Softsign Tan ThresholdedRelu",
    [23] = "Cast CastLike Constant ConstantOfShape DequantizeLinear Flatten Identity If Loop Pad "
           "QuantizeLinear Reshape Scan Shape Size Squeeze Transpose Unsqueeze",
    [24] = "Attention Constant ConstantOfShape DequantizeLinear Flatten Identity If "
           "Loop Pad QuantizeLinear Reshape Scan Shape Size SplitToSequence Squeeze TopK "
           "Transpose Unsqueeze",
    [25] = "Attention Cast CastLike Constant ConstantOfShape DequantizeLinear Flatten Identity If "
           "Loop Pad QuantizeLinear Reshape Scan Shape Size Squeeze Transpose Unsqueeze",
    [27] = "Range",
    [28] = "BitShift Cast Celu Compress DepthToSpace DequantizeLinear Einsum Mod OneHot Optional "
           "OptionalGetElement OptionalHasElement QuantizeLinear ReverseSequence SpaceToDepth "
           "Unique",
    [29] = "CausalConvWithState GatherND Gemm LinearAttention MeanVarianceNormalization "
           "ScatterElements ScatterND",
};

bool oc_is_among_words(const char *words, const char *word) {
    size_t size = strlen(word);
    if (size == 0)
        return false;
    for (const char *at = strstr(words, word); at; at = strstr(at + size, word))
        if ((at == words || at[-1] == ' ') && (at[size] == '\0' || at[size] == ' '))
            return true;
    return false;
}

const oc_upgrade_conversion *oc_find_upgrade(const char *op_type, int64_t opset) {
    for (size_t i = 0; i < OC_COUNT(conversions); i++)
        if (conversions[i].opset == opset && oc_is_among_words(conversions[i].op_types, op_type))
            return &conversions[i];
    return NULL;
}

bool oc_version_is_compatible(const char *op_type, int64_t opset) {
    return (uint64_t)opset < OC_COUNT(compatible) && compatible[opset] &&
           oc_is_among_words(compatible[opset], op_type);
}
