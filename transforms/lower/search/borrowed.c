/* The passes, and rules of passes, that serve as lowerings, one node at a time. */
#include "lowering.h"

const oc_decomposition oc_borrowed_lowerings[] = {
    {"BatchNormalization", .pass = "BatchNormToAffine"},
    {"ConcatFromSequence", .pass = "InlineSequences"},
    {"Gemm", .pass = "GemmToMatMul"},
    {"GRU", .pass = "UnrollRecurrent"},
    {"LSTM", .pass = "UnrollRecurrent"},
    {"OptionalGetElement", .pass = "InlineSequences"},
    {"OptionalHasElement", .pass = "InlineSequences"},
    {"RNN", .pass = "UnrollRecurrent"},
    {"SequenceAt", .pass = "InlineSequences"},
    {"SequenceErase", .pass = "InlineSequences"},
    {"SequenceLength", .pass = "InlineSequences"},
    {"Split", .pass = "SplitToSlices"},
    {0},
};

const oc_decomposition oc_borrowed_forms[] = {
    {"AveragePool", .pass = "MakePadsExplicit"},
    {"Conv", .pass = "MakePadsExplicit"},
    {"Conv", .pass = "ExtractBiasFromConv"},
    {"ConvInteger", .pass = "MakePadsExplicit"},
    {"ConvTranspose", .pass = "MakePadsExplicit"},
    {"LpPool", .pass = "MakePadsExplicit"},
    {"MaxPool", .pass = "MakePadsExplicit"},
    {"Pad", .pass = "MakePadsExplicit"},
    {"QLinearConv", .pass = "MakePadsExplicit"},
    {"Reshape", .rule = oc_reshape_without_allowzero},
    {"Resize", .pass = "NormalizeResize:nearest=asymmetric"},
    {"Resize", .pass = "NormalizeResize:sizes=scales,nearest=asymmetric"},
    {"Shape", .rule = oc_slice_whole_shape},
    {"Slice", .pass = "NormalizeSlices"},
    {"Slice", .pass = "NormalizeSlices:negative_steps=gather"},
    {"*", .pass = "KeepReducedAxes"},
    {"*", .pass = "AlignRanks:computed=true"},
    {"*", .pass = "EmptyFilledRoI"},
    {"*", .pass = "TrimOptionalInputs"},
    {"*", .pass = "FillOptionalInputs"},
    {"*", .pass = "RemoveDefaultAttributes"},
    {"*", .pass = "WriteDefaultAttributes"},
    {0},
};
