/* Fourier transforms, windows and the mel filter bank. */
#include "cases.h"

CASES(transforms, check_result,
      {20, "y = DFT(x)", "float[3,1] x = {1, 2, 3}",
       "float[3,2] want_y = {6, 0, -1.5, 0.866025, -1.5, -0.866025}"},
      {20, "y = DFT <inverse = 1, onesided = 1> (x)", "float[3,2] x = {10, 0, -2, 2, -2, 0}",
       "float[4,1] want_y = {1, 2, 3, 4}"},
      {17, "y = DFT(x, n)", "float[1,0,1] x = {}, int64 n = {1}", "float[1,1,2] want_y = {0, 0}"},
      {17, "y = STFT(x, step, w)",
       "float[1,4] x = {1, 2, 3, 5}, int64 step = {2}, float[2] w = {1, 2}",
       "float[1,2,2,2] want_y = {5, 0, -3, 0, 13, 0, -7, 0}"})

CASES(hamming_changes_in_opset_29, check_result,
      {17, "y = HammingWindow(n)", "int32 n = {2}", "float[2] want_y = {0.086957, 1}"},
      {29, "y = HammingWindow(n)", "int32 n = {2}", "float[2] want_y = {0.08, 1}"})

CASES(bad_sizes_are_refused, check_refusal,
      {20, "y = DFT(x)", "float[1,3] x = {1, 2, 3}", "last size is 3"},
      {20, "y = DFT(x, n)", "float[1,1] x = {1}, int64 n = {0}", "at least 1"},
      {20, "y = DFT(x, n)", "float[1,1] x = {1}, int64 n = {9223372036854775807}",
       "too many elements"},
      {17, "y = DFT <axis = -1> (x)", "float[1,1] x = {1}", "last axis"},
      {17, "y = STFT(x, step)", "float[1,1,1] x = {1}, int64 step = {0}", "step"},
      {17, "y = STFT(x, n, \"\", n)", "float[1,1,1] x = {1}, int64 n = {2}",
       "shorter than a frame"},
      {17, "y = HannWindow(n)", "int32 n = {-1}", "at least 0"},
      {17, "y = MelWeightMatrix(n, n, n, f, f)", "int32 n = {8}, float f = {1000}",
       "half the sample rate"})

CASES(shapes, check_type, {20, "y = DFT <onesided = 1> (x)", "float[N,400,1] x", "float[N,201,2]"},
      {20, "y = DFT(x, \"\", axis)", "float[N,400,1] x, int64 axis", "float[N,400,2]"},
      {17, "y = STFT(x, step, w)", "float[N,T,1] x, int64 step, float[400] w", "float[N,?,201,2]"})

SUITE(transforms, hamming_changes_in_opset_29, bad_sizes_are_refused, shapes)
