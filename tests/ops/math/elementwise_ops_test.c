/* Arithmetic, activations and logic, where they are easy to get wrong. */
#include "cases.h"

CASES(integers_wrap, check_result,
      {14, "y = Add(a, b)", "int8[2] a = {127, -128}, int8[2] b = {1, -1}",
       "int8[2] want_y = {-128, 127}"},
      {14, "y = Mul(a, a)", "int64[1] a = {9223372036854775807}", "int64[1] want_y = {1}"},
      {14, "y = Sub(a, b)", "uint32 a = {0}, uint32 b = {1}", "uint32 want_y = {4294967295}"},
      {14, "y = Div(a, b)", "int64[2] a = {-9223372036854775808, -7}, int64[2] b = {-1, 2}",
       "int64[2] want_y = {-9223372036854775808, -3}"},
      {14, "y = Div(a, b)", "uint64 a = {18446744073709551615}, uint64 b = {2}",
       "uint64 want_y = {9223372036854775807}"},
      {13, "y = Mod(a, b)", "int64[2] a = {-9223372036854775808, -7}, int64[2] b = {-1, 2}",
       "int64[2] want_y = {0, 1}"},
      {13, "y = Abs(a)", "int64[2] a = {-9223372036854775808, -3}",
       "int64[2] want_y = {-9223372036854775808, 3}"},
      {13, "y = Neg(a)", "int64[2] a = {-9223372036854775808, 3}",
       "int64[2] want_y = {-9223372036854775808, -3}"},
      {13, "y = Sign(a)", "int8[3] a = {-5, 0, 5}", "int8[3] want_y = {-1, 0, 1}"},
      {15, "y = Pow(a, b)", "int64[4] a = {3, 2, -1, 2}, int8[4] b = {39, 64, -3, -1}",
       "int64[4] want_y = {4052555153018976267, 0, -1, 0}"})

CASES(shifts_past_the_width_leave_the_sign, check_result,
      {28, "y = BitShift <direction = \"RIGHT\"> (a, b)",
       "int8[4] a = {-8, -8, -8, 8}, int8[4] b = {1, 8, -1, 100}",
       "int8[4] want_y = {-4, -1, -1, 0}"},
      {28, "y = BitShift <direction = \"LEFT\"> (a, b)",
       "int64[3] a = {1, 1, -1}, int64[3] b = {63, 64, -1}",
       "int64[3] want_y = {-9223372036854775808, 0, 0}"})

CASES(extremes_and_nan, check_result,
      {13, "y = Max(a, b)", "float[3] a = {nan, 1, 2}, float[3] b = {1, nan, 3}",
       "float[3] want_y = {nan, nan, 3}"},
      {14, "y = Relu(a)", "float[2] a = {nan, -inf}", "float[2] want_y = {nan, 0}"},
      {13, "y = Sigmoid(a)", "float[2] a = {-1000, 1000}", "float[2] want_y = {0, 1}"},
      {13, "y = Softplus(a)", "float[3] a = {-1000, 1000, nan}",
       "float[3] want_y = {0, 1000, nan}"},
      {28, "y = Mod(a, b)", "float[3] a = {-7, 7, -1}, float[3] b = {2, -2, inf}",
       "float[3] want_y = {1, -1, inf}"},
      {20, "y = IsInf <detect_negative = 0> (a)", "double[3] a = {-inf, inf, nan}",
       "bool[3] want_y = {0, 1, 0}"})

CASES(clip_in_every_form, check_result,
      {6, "y = Clip <min = 0.0> (a)", "float[3] a = {-1, 5, nan}", "float[3] want_y = {0, 5, nan}"},
      {1, "y = Clip <max = 2.0> (a)", "double[2] a = {-1e300, 5}",
       "double[2] want_y = {-1e300, 2}"},
      {13, "y = Clip(a, low)", "int64[2] a = {-1, 9223372036854775807}, int64 low = {0}",
       "int64[2] want_y = {0, 9223372036854775807}"},
      {13, "y = Clip(a, low, high)", "int8[2] a = {0, 9}, int8 low = {5}, int8 high = {2}",
       "int8[2] want_y = {2, 2}"})

CASES(old_broadcasting, check_result,
      {6, "y = Add <broadcast = 1, axis = 0> (a, b)",
       "float[2,2] a = {1, 2, 3, 4}, float[2] b = {10, 20}",
       "float[2,2] want_y = {11, 12, 23, 24}"},
      {1, "y = Sub <broadcast = 1> (a, b)", "float[2,2] a = {1, 2, 3, 4}, float[2] b = {1, 2}",
       "float[2,2] want_y = {0, 0, 2, 2}"},
      {6, "y = Mul <broadcast = 1, axis = 1> (a, b)", "float[2] a = {1, 2}, float[1,1] b = {3}",
       "float[2] want_y = {3, 6}"},
      {6, "y = PRelu(a, b)", "float[1,2,2] a = {-1, -1, -1, 1}, float[2] b = {2, 3}",
       "float[1,2,2] want_y = {-2, -2, -3, 1}"},
      {7, "y = PRelu(a, b)", "float[1,2,2] a = {-1, -1, -1, 1}, float[2] b = {2, 3}",
       "float[1,2,2] want_y = {-2, -3, -2, 1}"})

CASES(strings_and_empty_tensors, check_result,
      {19, "y = Equal(a, b)", "string[3] a = {\"x\", \"xy\", \"\"}, string b = {\"x\"}",
       "bool[3] want_y = {1, 0, 0}"},
      {16, "y = Where(c, a, b)", "bool[2] c = {1, 0}, string a = {\"yes\"}, string b = {\"no\"}",
       "string[2] want_y = {\"yes\", \"no\"}"},
      {14, "y = Div(a, b)", "int32[0,2] a = {}, int32[2] b = {0, 0}", "int32[0,2] want_y = {}"},
      {13, "y = Mean(a, b, a)", "float[0] a = {}, float[2,1] b = {1, 2}", "float[2,0] want_y = {}"})

CASES(newest_functions, check_result,
      {29, "y = Expm1(a)", "float[2] a = {-inf, 1}", "float[2] want_y = {-1, 1.718282}"},
      {29, "y = Log1p(a)", "float[2] a = {-1, 1}", "float[2] want_y = {-inf, 0.693147}"},
      {28, "y = SwiGLU <alpha = 2.0> (a, b)", "float a = {1}, float b = {3}",
       "float want_y = {2.642391}"},
      {29, "y = GeGLU(a, b)", "float a = {1}, float b = {2}", "float want_y = {1.682689}"})

CASES(bad_operands_are_refused, check_refusal,
      {14, "y = Div(a, b)", "int32[2] a = {1, 2}, int32[2] b = {1, 0}", "divided by zero"},
      {13, "y = Mod(a, b)", "uint8 a = {1}, uint8 b = {0}", "divided by zero"},
      {15, "y = Pow(a, b)", "int32 a = {0}, int32 b = {-1}", "divided by zero"},
      {14, "y = Add(a, b)", "float[2] a = {1, 2}, float[3] b = {1, 2, 3}", "cannot be broadcast"},
      {6, "y = Add(a, b)", "float[2] a = {1, 2}, float[1] b = {1}", "not broadcast"},
      {6, "y = Add <broadcast = 1, axis = 1> (a, a)", "float[2] a = {1, 2}", "does not fit"},
      {16, "y = PRelu(a, b)", "float[1] a = {1}, float[2] b = {1, 2}", "does not broadcast"},
      {13, "y = Clip(a, a)", "float[2] a = {1, 2}", "one element"},
      {20, "y = Gelu <approximate = \"fast\"> (a)", "float a = {1}", "'fast'"})

CASES(shapes, check_type, {14, "y = Add(a, b)", "float[N,1,3] a, float[M,1] b", "float[N,M,3]"},
      {13, "y = Less(a, b)", "int32[N] a, int32 b", "bool[N]"},
      {6, "y = Sum(a, b)", "float[N,3] a, float[2,M] b", "float[2,3]"})

SUITE(integers_wrap, shifts_past_the_width_leave_the_sign, extremes_and_nan, clip_in_every_form,
      old_broadcasting, strings_and_empty_tensors, newest_functions, bad_operands_are_refused,
      shapes)
