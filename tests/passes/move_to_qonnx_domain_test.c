#define PASS "MoveToQonnxDomain"
#include "support.h"

#define IMPORT(domain, version) ", \"" domain "\" : " #version
#define GRAPH(imports)                                                                             \
    "<ir_version: 10, opset_import: [\"\" : 13" imports "]> g (float[2] x) => (float[2] y)"        \
    "<float s = {1}, float z = {0}, float b = {8}, float t = {16}, float n = {4}>"
#define BIPOLAR "BipolarQuant(x, s)"
#define QUANT(more)                                                                                \
    GRAPH(IMPORT(OC_QONNX, 1))                                                                     \
    "{ y = " OC_QONNX ".Quant<signed = 1, narrow = 0" more ">(x, s, z, b) }"
#define TRUNC_1 "Trunc<rounding_mode = \"FLOOR\">(x, s, z, b, n)"
#define TRUNC_2 "Trunc<rounding_mode = \"FLOOR\">(x, s, z, b, t, n)"

START_TEST(moves_every_spelling_and_its_import) {
    const char *home = GRAPH(IMPORT(OC_QONNX, 1)) "{ y = " OC_QONNX "." BIPOLAR "}";
    assert_rewrites(PASS, GRAPH(IMPORT("onnx.brevitas", 1)) "{ y = onnx.brevitas." BIPOLAR "}",
                    home);
    assert_rewrites(PASS, GRAPH("") "{ y = finn.custom_op.general." BIPOLAR "}", home);
    assert_rewrites(PASS, GRAPH("") "{ y = " BIPOLAR "}", home);
}
END_TEST

START_TEST(imports_the_version_that_trunc_needs) {
    assert_rewrites(PASS, GRAPH(IMPORT("onnx.brevitas", 2)) "{ y = onnx.brevitas." TRUNC_2 "}",
                    GRAPH(IMPORT(OC_QONNX, 2)) "{ y = " OC_QONNX "." TRUNC_2 "}");
    assert_rewrites(PASS, GRAPH(IMPORT(OC_QONNX, 2)) "{ y = " OC_QONNX "." TRUNC_1 "}",
                    GRAPH(IMPORT(OC_QONNX, 1)) "{ y = " OC_QONNX "." TRUNC_1 "}");
}
END_TEST

START_TEST(keeps_the_two_versions_of_trunc_apart) {
    assert_rewrites(PASS, GRAPH("") "{ p = " TRUNC_1 " q = " TRUNC_2 " y = Add(p, q) }",
                    GRAPH(IMPORT(OC_QONNX, 2) IMPORT(
                        "onnx.brevitas", 1)) "{ p = onnx.brevitas." TRUNC_1 " q = " OC_QONNX
                                             "." TRUNC_2 " y = Add(p, q) }");
}
END_TEST

START_TEST(writes_out_the_default_rounding_mode) {
    assert_rewrites(PASS, QUANT(""), QUANT(", rounding_mode = \"ROUND\""));
    assert_leaves_alone(PASS, QUANT(", rounding_mode = \"FLOOR\""));
}
END_TEST

START_TEST(leaves_foreign_nodes) {
    assert_leaves_alone(PASS, GRAPH(IMPORT("other", 1)) "{ y = other." BIPOLAR "}");
    assert_leaves_alone(PASS, GRAPH(IMPORT("finn.custom_op.fpgadataflow",
                                           1)) "{ y = finn.custom_op.fpgadataflow.MVAU(x) }");
}
END_TEST

SUITE(moves_every_spelling_and_its_import, imports_the_version_that_trunc_needs,
      keeps_the_two_versions_of_trunc_apart, writes_out_the_default_rounding_mode,
      leaves_foreign_nodes)
