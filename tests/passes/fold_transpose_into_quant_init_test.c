#define PASS "FoldTransposeIntoQuantInit"
#include "shipped.h"

#define GRAPH "<ir_version: 10, opset_import: [\"\" : 13, \"" OC_QONNX "\" : 1]> g "
#define QUANT OC_QONNX ".Quant<signed = 1, narrow = 0>"
#define WEIGHT "float[2,3] w = {1, 2, 3, 4, 5, 6}, float z = {0}, float b = {3}"
#define TURNED "float[3,2] v = {1, 4, 2, 5, 3, 6}"

START_TEST(transposes_a_scale_of_lower_rank_too) {
    assert_rewrites(PASS,
                    GRAPH "() => (float[3,2] y) <" WEIGHT ", float[3] s = {1, 2, 4}>"
                          "{ q = " QUANT "(w, s, z, b) y = Transpose(q) }",
                    GRAPH "() => (float[3,2] y) <" TURNED
                          ", float[3,1] s = {1, 2, 4}, float z = {0},"
                          " float b = {3}> { y = " QUANT "(v, s, z, b) }");
}
END_TEST

START_TEST(keeps_the_quantizer_for_its_other_readers) {
    assert_rewrites(PASS,
                    GRAPH "() => (float[3,2] y, float[2,3] n) <" WEIGHT ", float s = {2}>"
                          "{ q = " QUANT "(w, s, z, b) y = Transpose(q) n = Neg(q) }",
                    GRAPH "() => (float[3,2] y, float[2,3] n) <" WEIGHT ", float s = {2}, " TURNED
                          ">"
                          "{ y = " QUANT "(v, s, z, b) q = " QUANT "(w, s, z, b) n = Neg(q) }");
}
END_TEST

START_TEST(folds_a_run_of_transposes) {
    assert_operators(transform(PASS, GRAPH
                               "() => (float[2,3] y) <" WEIGHT ", float s = {2}> { q = " OC_QONNX
                               ".BipolarQuant(w, s) t = Transpose(q) y = Transpose(t) }"),
                     "BipolarQuant");
}
END_TEST

START_TEST(leaves_what_depends_on_an_input) {
    assert_leaves_alone(PASS, GRAPH "(float[3] s) => (float[3,2] y) <" WEIGHT ">"
                                    "{ q = " QUANT "(w, s, z, b) y = Transpose(q) }");
    assert_leaves_alone(PASS, GRAPH "(float[2,3] w) => (float[3,2] y) <" WEIGHT ", float s = {2}>"
                                    "{ q = " QUANT "(w, s, z, b) y = Transpose(q) }");
}
END_TEST

SUITE(transposes_a_scale_of_lower_rank_too, keeps_the_quantizer_for_its_other_readers,
      folds_a_run_of_transposes, leaves_what_depends_on_an_input)
