/* The operators that work along axes: reductions, orderings, scans, softmax and losses. */
#include "cases.h"

CASES(nothing_reduces_to_the_identity, check_result,
      {18, "y = ReduceSum(a)", "float[0] a = {}", "float[1] want_y = {0}"},
      {18, "y = ReduceProd(a)", "int32[0] a = {}", "int32[1] want_y = {1}"},
      {20, "y = ReduceMax(a)", "int8[0] a = {}", "int8[1] want_y = {-128}"},
      {20, "y = ReduceMin(a)", "bool[0] a = {}", "bool[1] want_y = {1}"},
      {18, "y = ReduceLogSumExp(a)", "float[0] a = {}", "float[1] want_y = {-inf}"},
      {13, "y = ReduceMean <axes = [1]> (a)", "float[0,2] a = {}", "float[0,1] want_y = {}"})

CASES(reductions_keep_precision, check_result,
      {13, "y = ReduceSum(a)", "float[3] a = {1e10, 1, -1e10}", "float[1] want_y = {1}"},
      {13, "y = ReduceSum(a)", "int64[2] a = {9223372036854775807, 1}",
       "int64[1] want_y = {-9223372036854775808}"},
      {13, "y = ReduceMax(a)", "uint64[2] a = {1, 18446744073709551615}",
       "uint64[1] want_y = {18446744073709551615}"},
      {13, "y = ReduceMin(a)", "float[3] a = {1, nan, 0}", "float[1] want_y = {nan}"},
      {13, "y = ReduceLogSumExp <axes = [1]> (a)", "float[2,2] a = {1000, 1000, inf, inf}",
       "float[2,1] want_y = {1000.693147, inf}"},
      {18, "y = ReduceSumSquare <noop_with_empty_axes = 1> (a)", "float[2] a = {2, 3}",
       "float[2] want_y = {4, 9}"},
      {18, "y = ReduceL1(a)", "float a = {-2}", "float want_y = {2}"})

CASES(ties_go_to_the_earlier, check_result,
      {13, "y = ArgMax(a)", "float[3] a = {-1, -0.0, 0}", "int64[1] want_y = {1}"},
      {13, "y = ArgMin <select_last_index = 1, keepdims = 0> (a)", "int8[3] a = {-1, -1, 0}",
       "int64 want_y = {1}"},
      {1, "values, y = TopK <k = 2> (a)", "float[6] a = {1, 5, 2, 5, 3, 5}",
       "int64[2] want_y = {1, 3}"},
      {11, "values, y = TopK(a, k)", "float[2] a = {1, 2}, int64[1] k = {0}",
       "int64[0] want_y = {}"},
      {13, "y = Hardmax(a)", "float[3] a = {1, 2, 2}", "float[3] want_y = {0, 1, 0}"})

CASES(softmax_flattens_before_opset_13, check_result,
      {11, "y = Softmax(a)", "float[1,2,2] a = {900, 900, 900, 900}",
       "float[1,2,2] want_y = {0.25, 0.25, 0.25, 0.25}"},
      {13, "y = Softmax <axis = 1> (a)", "float[1,2,2] a = {900, 0, 900, -inf}",
       "float[1,2,2] want_y = {0.5, 1, 0.5, 0}"},
      {13, "y = LogSoftmax(a)", "float[2,0] a = {}", "float[2,0] want_y = {}"})

CASES(scans_and_determinants, check_result,
      {14, "y = CumSum <exclusive = 1, reverse = 1> (a, axis)",
       "int32[3] a = {1, 2, 3}, int32 axis = {-1}", "int32[3] want_y = {5, 3, 0}"},
      {26, "y = CumProd <exclusive = 1> (a, axis)", "float[3] a = {2, 3, 4}, int64 axis = {0}",
       "float[3] want_y = {1, 2, 6}"},
      {29, "y = LogCumSumExp(a)", "float[5] a = {-inf, -inf, 0, inf, nan}",
       "float[5] want_y = {-inf, -inf, 0, inf, nan}"},
      {11, "y = Det(a)", "float[2,2,2] a = {0, 1, 2, 3, 0, 1, 0, 2}", "float[2] want_y = {-2, 0}"},
      {11, "y = Det(a)", "float[0,0] a = {}", "float want_y = {1}"})

CASES(bad_operands_are_refused, check_refusal,
      {13, "y = ReduceMax <axes = [1]> (a)", "float[1] a = {1}", "axis 1"},
      {13, "y = ArgMax(a)", "float[0] a = {}", "no element to choose"},
      {11, "values, y = TopK(a, k)", "float[1] a = {1}, int64[1] k = {2}", "from 0 to 1"},
      {14, "y = CumSum(a, axis)", "float a = {1}, int32 axis = {0}", "axis 0"},
      {11, "y = Det(a)", "float[1,2] a = {1, 2}", "rows"},
      {13, "y = SoftmaxCrossEntropyLoss(a, b)", "float[1,2] a = {1, 2}, int64[1] b = {2}",
       "label 2"},
      {13, "y = NegativeLogLikelihoodLoss(a, b)", "float[1,0] a = {}, int64[1] b = {0}", "label 0"})

CASES(shapes, check_type,
      {13, "y = ReduceMean <axes = [-1], keepdims = 0> (a)", "float[N,M,3] a", "float[N,M]"},
      {13, "y = ReduceSum(a, axes)", "float[N,1] a, int64[1] axes", "float[?,1]"},
      {13, "y = ArgMax <axis = 1> (a)", "float[N,M] a", "int64[N,1]"},
      {13, "y = SoftmaxCrossEntropyLoss <reduction = \"none\"> (a, b)",
       "float[N,C,W] a, int64[N,5] b", "float[N,5]"})

SUITE(nothing_reduces_to_the_identity, reductions_keep_precision, ties_go_to_the_earlier,
      softmax_flattens_before_opset_13, scans_and_determinants, bad_operands_are_refused, shapes)
