/* QuantToQCDQ and QCDQToQuant, most cases in both directions. */
#include "support.h"

#define AT(opset) "<ir_version: 10, opset_import: [\"\" : " #opset ", \"" OC_QONNX "\" : 1]> g "
#define X_TO_Y "(float[N,2,3] x) => (float[N,2,3] y) "
#define QUANT(is_signed, narrow, mode)                                                             \
    OC_QONNX ".Quant <signed = " #is_signed ", narrow = " #narrow ", rounding_mode = \"" #mode     \
             "\"> "
#define WITH(parameters, quant) AT(13) X_TO_Y "<" parameters "> { y = " quant "(x, s, z, b) }"
#define BITS(bits) "float s = {0.3}, float z = {0}, float b = {" #bits "}"

#define PAIR(type, zero)                                                                           \
    AT(13)                                                                                         \
    X_TO_Y "<float s = {0.3}, " #type " z = {" #zero "}> "                                         \
           "{ q = QuantizeLinear(x, s, z) y = DequantizeLinear(q, s, z) }"
#define CLIPPED(type, lowest, highest)                                                             \
    AT(13)                                                                                         \
    X_TO_Y "<float s = {0.3}, " #type " z = {0}, " #type " l = {" #lowest "}, " #type              \
           " h = {" #highest "}> { q = QuantizeLinear(x, s, z) c = Clip(q, l, h) "                 \
           "y = DequantizeLinear(c, s, z) }"

static void assert_converts_both_ways(const char *quant, const char *qcdq) {
    assert_rewrites("QuantToQCDQ", quant, qcdq);
    assert_rewrites("QCDQToQuant", qcdq, quant);
}

START_TEST(the_bounds_stand_for_the_bit_width) {
    assert_converts_both_ways(WITH(BITS(8), QUANT(1, 0, ROUND)), PAIR(int8, 0));
    assert_converts_both_ways(WITH(BITS(8), QUANT(0, 0, ROUND)), PAIR(uint8, 0));
    assert_converts_both_ways(WITH(BITS(8), QUANT(1, 1, ROUND)), CLIPPED(int8, -127, 127));
    assert_converts_both_ways(WITH(BITS(8), QUANT(0, 1, ROUND)), CLIPPED(uint8, 0, 254));
    assert_converts_both_ways(WITH(BITS(4), QUANT(1, 0, ROUND)), CLIPPED(int8, -8, 7));
    assert_converts_both_ways(WITH(BITS(2), QUANT(1, 1, ROUND)), CLIPPED(int8, -1, 1));
    assert_converts_both_ways(WITH(BITS(1), QUANT(0, 0, ROUND)), CLIPPED(uint8, 0, 1));
    assert_rewrites("QuantToQCDQ", WITH(BITS(8), QUANT(1, 0, half_even)), PAIR(int8, 0));
}
END_TEST

#define SCALES(shape)                                                                              \
    WITH("float" shape " s = {0.3, 2}, float z = {0}, float b = {8}", QUANT(1, 0, ROUND))
#define PER_AXIS(attributes)                                                                       \
    AT(13)                                                                                         \
    X_TO_Y "<float[2] s = {0.3, 2}, int8[2] z = {0, 0}> { q = QuantizeLinear " attributes          \
           " (x, s, z) y = DequantizeLinear " attributes " (q, s, z) }"

START_TEST(a_scale_for_each_channel_keeps_its_axis) {
    assert_converts_both_ways(SCALES("[1,2,1]"), PER_AXIS("<axis = 1>"));
    assert_rewrites("QuantToQCDQ", SCALES("[2,1]"), PER_AXIS("<axis = 1>"));
    assert_rewrites("QCDQToQuant", PER_AXIS("<axis = -2>"), SCALES("[1,2,1]"));
    assert_rewrites("QCDQToQuant", PER_AXIS(""), SCALES("[1,2,1]"));
}
END_TEST

#define UNSQUEEZED(mode)                                                                           \
    AT(9)                                                                                          \
    "(float[3] x) => (float[1,3] y) <" BITS(8) "> { a = " QUANT(                                   \
        1, 0, mode) "(x, s, z, b) y = Unsqueeze <axes = [0]> (a) }"

START_TEST(the_opset_is_raised_only_for_a_conversion) {
    assert_rewrites("QuantToQCDQ", UNSQUEEZED(ROUND),
                    AT(13) "(float[3] x) => (float[1,3] y) <float s = {0.3}, int8 z = {0}, "
                           "int64[1] k = {0}> { q = QuantizeLinear(x, s, z) "
                           "a = DequantizeLinear(q, s, z) y = Unsqueeze(a, k) }");
    assert_leaves_alone("QuantToQCDQ", UNSQUEEZED(FLOOR));
}
END_TEST

START_TEST(a_quant_with_no_exact_equal_stays) {
    static const char *const cases[] = {
        WITH(BITS(4), QUANT(1, 0, HALF_UP)),
        WITH(BITS(1), QUANT(1, 0, ROUND)),
        WITH(BITS(9), QUANT(1, 0, ROUND)),
        WITH(BITS(3.5), QUANT(1, 0, ROUND)),
        WITH("float s = {1}, float z = {2}, float b = {4}", QUANT(0, 0, ROUND)),
        WITH("float s = {-1}, float z = {0}, float b = {4}", QUANT(0, 0, ROUND)),
        WITH("float s = {1}, float z = {0}, float[3] b = {2, 3, 4}", QUANT(0, 0, ROUND)),
        WITH("float[2,3] s = {1, 2, 3, 4, 5, 6}, float z = {0}, float b = {4}", QUANT(0, 0, ROUND)),
        AT(13) "(float x) => (float[1] y) <float s = {1}, float[1] z = {0}, float b = {4}> "
               "{ y = " QUANT(1, 0, ROUND) "(x, s, z, b) }",
        AT(13) "(float x, float s) => (float y) <float z = {0}, float b = {4}> "
               "{ y = " QUANT(1, 0, ROUND) "(x, s, z, b) }",
        AT(13) "(double x) => (double y) <" BITS(4) "> { y = " QUANT(1, 0, ROUND) "(x, s, z, b) }",
    };
    for (size_t i = 0; i < OC_COUNT(cases); i++)
        assert_leaves_alone("QuantToQCDQ", cases[i]);
}
END_TEST

START_TEST(a_zero_point_goes_into_the_bounds_or_needs_consent) {
    assert_rewrites("QCDQToQuant", PAIR(uint8, 128), WITH(BITS(8), QUANT(1, 0, ROUND)));
    assert_rewrites("QCDQToQuant", PAIR(int8, -128), WITH(BITS(8), QUANT(0, 0, ROUND)));
    assert_leaves_alone("QCDQToQuant", PAIR(uint8, 6));
    assert_rewrites("QCDQToQuant:any_zero_point=true", PAIR(uint8, 6),
                    WITH("float s = {0.3}, float z = {6}, float b = {8}", QUANT(0, 0, ROUND)));
}
END_TEST

START_TEST(other_code_types_and_omitted_inputs_convert) {
    assert_rewrites("QCDQToQuant",
                    AT(21) X_TO_Y
                    "<float s = {0.3}> { q = QuantizeLinear <output_dtype = 22> (x, s) "
                    "y = DequantizeLinear(q, s) }",
                    AT(21) X_TO_Y "<" BITS(4) "> { y = " QUANT(1, 0, ROUND) "(x, s, z, b) }");
    assert_rewrites("QCDQToQuant",
                    AT(13) X_TO_Y "<float s = {0.3}, uint8 h = {7}> { q = QuantizeLinear(x, s) "
                                  "c = Clip(q, \"\", h) y = DequantizeLinear(c, s) }",
                    WITH(BITS(3), QUANT(0, 0, ROUND)));
}
END_TEST

#define STORED(constants, nodes) AT(13) "() => (float[2,2] y) <" constants "> { " nodes " }"

START_TEST(stored_integers_become_quantized_weights) {
    assert_rewrites(
        "QCDQToQuant",
        STORED("uint8[2,2] w = {0, 255, 1, 9}, float[2] s = {0.5, 2}, uint8[2] z = {3, 4}",
               "y = DequantizeLinear <axis = 0> (w, s, z)"),
        STORED("float[2,2] w = {-1.5, 126, -6, 10}, float[2,1] s = {0.5, 2}, "
               "float[2,1] z = {3, 4}, float b = {8}",
               "y = " QUANT(0, 0, ROUND) "(w, s, z, b)"));
    assert_rewrites(
        "QCDQToQuant",
        STORED("int8[2,2] w = {-9, 9, 1, 2}, float s = {2}, int8 l = {-3}, int8 h = {3}",
               "c = Clip(w, l, h) y = DequantizeLinear(c, s)"),
        STORED("float[2,2] w = {-6, 6, 2, 4}, float s = {2}, float z = {0}, float b = {3}",
               "y = " QUANT(1, 1, ROUND) "(w, s, z, b)"));
    assert_leaves_alone("QCDQToQuant", STORED("int32[2,2] w = {0, 1, 2, 8358609}, float s = {0.7}",
                                              "y = DequantizeLinear(w, s)"));
}
END_TEST

START_TEST(a_chain_with_no_exact_equal_stays) {
    static const char *const cases[] = {
        CLIPPED(int8, -5, 5),
        CLIPPED(int8, -1, 0),
        CLIPPED(uint8, 1, 7),
        AT(13) X_TO_Y "<float s = {1}, float t = {2}> "
                      "{ q = QuantizeLinear(x, s) y = DequantizeLinear(q, t) }",
        AT(13) "(float[2,2] x) => (float[2,2] y) <float[2] s = {1, 2}> "
               "{ q = QuantizeLinear <axis = 0> (x, s) y = DequantizeLinear(q, s) }",
        AT(13) "(float[2] x, uint8 h) => (float[2] y) <float s = {1}> "
               "{ q = QuantizeLinear(x, s) c = Clip(q, \"\", h) y = DequantizeLinear(c, s) }",
        AT(13) "(uint8[2] q) => (float[2] y) <float s = {1}> { y = DequantizeLinear(q, s) }",
        AT(21) X_TO_Y
        "<float s = {1}> "
        "{ q = QuantizeLinear <output_dtype = 17> (x, s) y = DequantizeLinear(q, s) }",
        AT(23) X_TO_Y "<float s = {0.3}> "
                      "{ q = QuantizeLinear <precision = 10> (x, s) y = DequantizeLinear(q, s) }",
        AT(21) "() => (float[4] y) <int8[4] w = {1, 2, 3, 4}, float[2] s = {1, 2}> "
               "{ y = DequantizeLinear <axis = 0, block_size = 2> (w, s) }",
    };
    for (size_t i = 0; i < OC_COUNT(cases); i++)
        assert_leaves_alone("QCDQToQuant", cases[i]);
}
END_TEST

SUITE(the_bounds_stand_for_the_bit_width, a_scale_for_each_channel_keeps_its_axis,
      the_opset_is_raised_only_for_a_conversion, a_quant_with_no_exact_equal_stays,
      a_zero_point_goes_into_the_bounds_or_needs_consent,
      other_code_types_and_omitted_inputs_convert, stored_integers_become_quantized_weights,
      a_chain_with_no_exact_equal_stays)
