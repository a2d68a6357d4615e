#include "support.h"

#define PASS "ExtractQuantScaleZeroPt"
#define GRAPH(opset, signature, constants, nodes)                                                  \
    "<ir_version: 10, opset_import: [\"\" : " #opset ", \"onnx.brevitas\" : 1]> g " signature      \
    " <float b = {4}, " constants "> { " nodes " }"
#define FLOATS(constants, nodes) GRAPH(13, "(float[N,2] x) => (float[N,2] y)", constants, nodes)
#define QUANT "onnx.brevitas.Quant <signed = 1, narrow = 0, rounding_mode = \"FLOOR\"> "
#define PLAIN "y = " QUANT "(x, s, z, b)"
#define UNIT "float one = {1}, float zero = {0}"

START_TEST(extracts_what_is_not_neutral) {
    assert_rewrites(PASS, FLOATS("float[2] s = {1, 0.3}, float z = {3}", PLAIN),
                    FLOATS("float[2] s = {1, 0.3}, float z = {3}, " UNIT,
                           "d = Div(x, s) a = Add(d, z) q = " QUANT "(a, one, zero, b) "
                           "c = Sub(q, z) y = Mul(c, s)"));
    assert_rewrites(PASS, FLOATS("float s = {0.3}, float z = {0}", PLAIN),
                    FLOATS("float s = {0.3}, " UNIT,
                           "d = Div(x, s) q = " QUANT "(d, one, zero, b) y = Mul(q, s)"));
}
END_TEST

START_TEST(casts_a_parameter_of_another_type) {
    assert_rewrites(PASS, FLOATS("float s = {1}, int8 z = {3}", PLAIN),
                    FLOATS("int8 z = {3}, " UNIT, "f = Cast <to = 1> (z) a = Add(x, f) "
                                                  "q = " QUANT "(a, one, zero, b) y = Sub(q, f)"));
}
END_TEST

#define SCALE_IS_INPUT "(float[2] x, float s) => (float[2] y)"

START_TEST(extracts_a_scale_that_is_known_only_at_run_time) {
    assert_rewrites(PASS, GRAPH(13, SCALE_IS_INPUT, "float z = {0}", PLAIN),
                    GRAPH(13, SCALE_IS_INPUT, UNIT,
                          "d = Div(x, s) q = " QUANT "(d, one, zero, b) y = Mul(q, s)"));
}
END_TEST

START_TEST(leaves_unit_quantizers_halves_and_old_opsets) {
    assert_leaves_alone(PASS, FLOATS("float[2] s = {1, 1}, float z = {0}", PLAIN));
    assert_leaves_alone(PASS, GRAPH(13, "(float16[2] x) => (float16[2] y)",
                                    "float s = {0.3}, float z = {0}", PLAIN));
    assert_leaves_alone(PASS, GRAPH(6, SCALE_IS_INPUT, "float z = {0}", PLAIN));
}
END_TEST

SUITE(extracts_what_is_not_neutral, casts_a_parameter_of_another_type,
      extracts_a_scale_that_is_known_only_at_run_time, leaves_unit_quantizers_halves_and_old_opsets)
