/* Cast, CastLike and BitCast. */
#include "cases.h"

CASES(between_numbers, check_result,
      {1, "y = Cast <to = \"INT32\"> (a)", "float[2] a = {1.9, -1.9}", "int32[2] want_y = {1, -1}"},
      {13, "y = Cast <to = 3> (a)", "int16 a = {200}", "int8 want_y = {-56}"},
      {13, "y = Cast <to = 9> (a)", "float[3] a = {-0.0, 0.5, nan}", "bool[3] want_y = {0, 1, 1}"},
      {15, "y = CastLike(a, b)", "int32[2] a = {1, 2}, double[0] b = {}",
       "double[2] want_y = {1, 2}"})

CASES(strings, check_result,
      {13, "y = Cast <to = 8> (a)", "float[4] a = {0.5, -inf, nan, 100}",
       "string[4] want_y = {\"0.5\", \"-INF\", \"NaN\", \"100\"}"},
      {13, "y = Cast <to = 8> (a)", "uint64 a = {18446744073709551615}",
       "string want_y = {\"18446744073709551615\"}"},
      {13, "y = Cast <to = 1> (a)", "string[3] a = {\"1e2\", \"+inf\", \"NaN\"}",
       "float[3] want_y = {100, inf, nan}"},
      {13, "y = Cast <to = 7> (a)", "string[3] a = {\"9223372036854775807\", \"-3\", \"100.5\"}",
       "int64[3] want_y = {9223372036854775807, -3, 100}"})

CASES(float8_saturates_and_rounds, check_result,
      {19, "narrow = Cast <to = 17> (a) y = Cast <to = 1> (narrow)", "float[2] a = {1000, -inf}",
       "float[2] want_y = {448, -448}"},
      {19, "narrow = Cast <to = 17, saturate = 0> (a) y = Cast <to = 1> (narrow)",
       "float a = {1000}", "float want_y = {nan}"},
      {23, "narrow = Cast <to = 18> (a) y = Cast <to = 1> (narrow)", "float[2] a = {1000, inf}",
       "float[2] want_y = {240, nan}"},
      {24, "narrow = Cast <to = 18> (a) y = Cast <to = 1> (narrow)", "float[2] a = {1000, inf}",
       "float[2] want_y = {240, 240}"},
      {24, "narrow = Cast <to = 24> (a) y = Cast <to = 1> (narrow)", "float[3] a = {2, 2.1, 3}",
       "float[3] want_y = {2, 4, 4}"},
      {24, "narrow = Cast <to = 24, round_mode = \"down\"> (a) y = Cast <to = 1> (narrow)",
       "float[2] a = {2, 3.9}", "float[2] want_y = {2, 2}"},
      {24,
       "narrow = Cast <to = 24, round_mode = \"nearest\", saturate = 0> (a) y = Cast <to = 1> "
       "(narrow)",
       "float[3] a = {2.9, 3, 0}", "float[3] want_y = {2, 4, nan}"})

CASES(bits_are_kept, check_result,
      {26, "y = BitCast <to = 6> (a)", "float a = {1}", "int32 want_y = {1065353216}"},
      {26, "a4 = Cast <to = 22> (a) u4 = BitCast <to = 21> (a4) y = Cast <to = 6> (u4)",
       "int8[3] a = {-1, -8, 7}", "int32[3] want_y = {15, 8, 7}"})

CASES(bad_targets_are_refused, check_refusal,
      {13, "y = Cast <to = 1> (a)", "string a = {\"one\"}", "'one' is not a number"},
      {13, "y = Cast <to = 99> (a)", "float a = {1}", "not an element type"},
      {13, "y = Cast <to = 14> (a)", "float a = {1}", "complex64"},
      {1, "y = Cast <to = \"REAL\"> (a)", "float a = {1}", "does not name"},
      {26, "y = BitCast <to = 7> (a)", "float a = {1}", "differ in width"})

SUITE(between_numbers, strings, float8_saturates_and_rounds, bits_are_kept, bad_targets_are_refused)
