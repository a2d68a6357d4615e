/* Quantization and the packing of small codes. */
#include "cases.h"

CASES(quantizing_rounds_to_even_and_saturates, check_result,
      {10, "y = QuantizeLinear(x, s)", "float[5] x = {1, 3, -9, 1e30, inf}, float s = {2}",
       "uint8[5] want_y = {0, 2, 0, 255, 255}"},
      {13, "y = QuantizeLinear(x, s, z)", "float[2] x = {1, 2}, float[1] s = {2}, int8 z = {1}",
       "int8[2] want_y = {1, 2}"},
      {21, "q = QuantizeLinear <output_dtype = 22> (x, s) y = Cast <to = 3> (q)",
       "float[2] x = {-20, 20}, float s = {1}", "int8[2] want_y = {-8, 7}"},
      {23, "y = QuantizeLinear <output_dtype = 5, precision = 10> (x, s)",
       "float x = {2049}, float s = {1}", "int16 want_y = {2048}"})

CASES(scales_per_axis_and_per_block, check_result,
      {13, "y = DequantizeLinear <axis = 0> (x, s)",
       "int8[2,2] x = {1, 2, 3, 4}, float[2] s = {1, 10}", "float[2,2] want_y = {1, 2, 30, 40}"},
      {21, "y = DequantizeLinear <block_size = 2> (x, s)",
       "int8[2,3] x = {1, 1, 1, 1, 1, 1}, float[2,2] s = {1, 2, 3, 4}",
       "float[2,3] want_y = {1, 1, 2, 3, 3, 4}"},
      {13, "y = DequantizeLinear(x, s)", "int8[2,0] x = {}, float[0] s = {}",
       "float[2,0] want_y = {}"})

CASES(codes_cross_word_boundaries, check_result,
      {29, "y = Pack <bits = 3> (x)", "uint8[3] x = {1, 2, 7}", "uint8[2] want_y = {209, 1}"},
      {29, "y = Unpack <bits = 3> (x, n)", "uint8[2] x = {209, 255}, int64 n = {3}",
       "uint8[3] want_y = {1, 2, 7}"},
      {29, "y = Pack <radix = 10, group_size = 3, output_type = 12, axis = 0> (x)",
       "uint8[4,1] x = {3, 2, 1, 1}", "uint32[1,1] want_y = {1147}"})

CASES(gguf_blocks, check_result,
      {29, "y = DequantizePacked <format = \"gguf:q4_0\", shape = [32]> (x)",
       "uint8[18] x = {0, 64, 159, 136, 136, 136, 136, 136, 136, 136, 136, 136, 136, 136, 136, "
       "136, 136, 136}",
       "float[32] want_y = {14, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, "
       "0, 0, 0, 0, 0, 0, 0, 0, 0}"})

CASES(bad_parameters_are_refused, check_refusal,
      {13, "y = QuantizeLinear <axis = 0> (x, s)", "float[3] x = {1, 2, 3}, float[2] s = {1, 2}",
       "channels"},
      {13, "y = QuantizeLinear <axis = 0> (x, x, z)", "float[2] x = {1, 2}, int8 z = {0}",
       "zero point"},
      {21, "y = QuantizeLinear <axis = 0, block_size = 1> (x, s)",
       "float[3] x = {1, 2, 3}, float[2] s = {1, 2}", "blocks"},
      {29, "y = Pack <bits = 1> (x)", "uint8[1] x = {2}", "not below 2"},
      {29, "y = Pack <radix = 3> (x)", "uint8[1] x = {2}", "either"},
      {29, "y = Pack <radix = 2, group_size = 63> (x)", "uint8[1] x = {1}", "63 bits"},
      {29, "y = Unpack <bits = 4> (x, n)", "uint8[1] x = {0}, int64 n = {3}", "words"},
      {29, "y = DequantizePacked <format = \"gguf:q8_0\", shape = [32]> (x)", "uint8[1] x = {0}",
       "bytes"},
      {29, "y = DequantizePacked <format = \"gguf:iq1_s\", shape = [0]> (x)", "uint8[0] x = {}",
       "cannot be decoded"})

CASES(shapes, check_type,
      {21, "y = QuantizeLinear(x, s, z)", "float[N,C] x, float[C] s, int8[C] z", "int8[N,C]"},
      {29, "y = Pack <bits = 8> (x)", "uint8[N,M] x", "uint8[N,M]"})

SUITE(quantizing_rounds_to_even_and_saturates, scales_per_axis_and_per_block,
      codes_cross_word_boundaries, gguf_blocks, bad_parameters_are_refused, shapes)
