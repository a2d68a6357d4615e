#include "channels_last.h"

START_TEST(crosses_forks_and_joins) {
    AFTER_LAYER(13, "2,4,3,6", "", "a = Relu(p) b = " POOL "(p) s = Sub(a, b) y = Mul(s, x)",
                "Relu MaxPool Sub Mul Transpose");
    AFTER_LAYER(13, "2,8,3,6", "", "a = Neg(p) y = Concat <axis = 1> (p, a)",
                "Neg Concat Transpose");
    AFTER_LAYER(13, "2,4,3,3", "", "a, b = Split <axis = -1> (p) y = Sub(a, b)",
                "Split Sub Transpose");
}
END_TEST

START_TEST(turns_operands_that_broadcast) {
    AFTER_LAYER(13, "2,4,3,6", "<float[4,1,1] c = {1, 2, 3, 4}, float[6] w = {1, 2, 3, 4, 5, 6}>",
                "a = PRelu(p, c) y = Sub(w, a)", "PRelu Sub Transpose");
    CONVERTS(13,
             "(float[1,3,3,3] x, float[3] w) => (float[1,3,3,3] y) { p = " POOL "(x)"
             "y = Add(p, w) }",
             "Transpose MaxPool Reshape Add Transpose");
}
END_TEST

START_TEST(drops_the_batch_axis_of_a_constant) {
    oc_model *model = transform(
        PASS, AT_OPSET(13) "(float[1,2,3,3] x) => (float[1,2,3,3] y) <float[1,2,1,1] c = {1, 2}>"
                           "{ p = " POOL "(x) y = Add(p, c) }");
    const oc_value *constant = oc_graph_first_initializer(oc_model_graph(model));
    ck_assert_int_eq(oc_tensor_rank(oc_value_initializer(constant)), 3);
    oc_model_free(model);
}
END_TEST

START_TEST(crosses_pad) {
    AFTER_LAYER(10, "2,5,5,9", "", "y = Pad <pads = [0, 1, 2, 0, 0, 0, 0, 3]> (p)",
                "Pad Transpose");
    AFTER_LAYER(13, "2,4,4,8", "<int64[8] s = {0, 0, 1, 0, 0, 0, 0, 2}>",
                "y = Pad <mode = \"reflect\"> (p, s)", "Pad Transpose");
    AFTER_LAYER(18, "2,4,6,6", "<int64[2] s = {1, 2}, int64[1] a = {-2}>", "y = Pad(p, s, \"\", a)",
                "Pad Transpose");
}
END_TEST

START_TEST(crosses_resize) {
    AFTER_LAYER(9, "2,4,6,18", "<float[4] s = {1, 1, 2, 3}>", "y = Upsample(p, s)",
                "Upsample Transpose");
    AFTER_LAYER(13, "2,4,5,7", "<int64[4] s = {2, 4, 5, 7}>",
                "y = Resize <mode = \"linear\"> (p, \"\", \"\", s)", "Resize Transpose");
    AFTER_LAYER(18, "2,4,6,18", "<float[2] s = {2, 3}>", "y = Resize <axes = [2, 3]> (p, \"\", s)",
                "Resize Transpose");
    AFTER_LAYER(13, "2,4,6,6",
                "<float[8] r = {0, 0, 0.25, 0, 1, 1, 1, 0.5}, int64[4] s = {2, 4, 6, 6}>",
                "y = Resize <coordinate_transformation_mode = \"tf_crop_and_resize\">"
                "(p, r, \"\", s)",
                "Resize Transpose");
}
END_TEST

START_TEST(resizes_to_a_computed_size) {
    CONVERTS(13,
             "(float[1,2,H,W] x) => (float[1,2,?,?] y) <int64[4] k = {1, 1, 2, 3}> {"
             "p = " POOL "(x) s = Shape(p) t = Mul(s, k) y = Resize(p, \"\", \"\", t) }",
             "Transpose MaxPool Shape Gather Mul Gather Resize Transpose");
}
END_TEST

START_TEST(renumbers_axes) {
    AFTER_LAYER(13, "2,4,3,6", "", "y = Softmax(p)", "Softmax Transpose");
    AFTER_LAYER(11, "2,4,3,6", "", "y = Softmax(p)", "Softmax Transpose");
    AFTER_LAYER(13, "1,2,3,6", "<int32[2] s = {1, 1}, int32[2] e = {2, 3}>", "y = Slice(p, s, e)",
                "Slice Transpose");
    AFTER_LAYER(13, "2,4,6", "", "y = ReduceMax <axes = [2], keepdims = 0> (p)",
                "ReduceMax Transpose");
    AFTER_LAYER(13, "2,4,3,6", "<float[4] s = {0.5, 0.25, 1, 2}>",
                "q = QuantizeLinear(p, s) y = DequantizeLinear(q, s)",
                "QuantizeLinear DequantizeLinear Transpose");
}
END_TEST

START_TEST(crosses_the_operators_of_qonnx) {
    assert_converts(PASS,
                    WITH_QONNX "(float[1,2,3,3] x) => (float[1,2,3,3] y)"
                               "<float[1,2,1,1] s = {0.25, 0.5}, float z = {0}, float b = {4},"
                               "float[2,1] t = {0.5, 1}> { p = " POOL "(x) q =" QUANT "(p, s, z, b)"
                               "y =" QONNX "MultiThreshold <out_dtype = \"BINARY\"> (q, t) }",
                    "Transpose MaxPool Quant MultiThreshold Transpose");
}
END_TEST

START_TEST(rearranges_blocks) {
    AFTER_LAYER(13, "2,1,6,12", "", "y = DepthToSpace <blocksize = 2> (p)",
                "Split Concat Reshape Transpose");
    AFTER_LAYER(13, "2,2,6,12", "",
                "c = Concat <axis = 1> (p, x) y = DepthToSpace <blocksize = 2, mode = \"CRD\"> (c)",
                "Concat Gather Gather Concat Reshape Transpose");
    AFTER_LAYER(13, "2,36,1,2", "", "y = SpaceToDepth <blocksize = 3> (p)",
                "Reshape Split Concat Transpose");
}
END_TEST

#define SHUFFLE(perm) "g = Reshape(p, a) t = Transpose <perm = " perm "> (g) y = Reshape(t, b)"

START_TEST(gathers_only_a_shuffle_of_channels) {
    CONVERTS(13,
             "(float[N,6,2,2] x) => (float[N,6,2,2] y) <int64[5] a = {0, 2, 3, 2, 2},"
             "int64[4] b = {0, 6, 2, 2}> { p = " POOL "(x)" SHUFFLE("[0, 2, 1, 3, 4]") "}",
             "Transpose MaxPool Gather Transpose");
    AFTER_LAYER(13, "2,4,3,6", "<int64[4] a = {2, 4, 3, 6}, int64[4] b = {2, 4, 3, 6}>",
                SHUFFLE("[0, 2, 1, 3]"), "Reshape Transpose Reshape");
}
END_TEST

START_TEST(stops_where_the_layout_matters) {
    AFTER_LAYER(11, "2,4,3,6", "", "y = Softmax <axis = 2> (p)", "Transpose Softmax");
    AFTER_LAYER(11, "2,4,3,6", "", "y = Hardmax(p)", "Transpose Hardmax");
    AFTER_LAYER(13, "2,4,3,6", "", "n = LRN <size = 3> (p) y = " POOL "(n)",
                "Transpose LRN Transpose MaxPool Transpose");
    AFTER_LAYER(13, "2,72", "", "y = Flatten(p)", "Transpose Flatten");
    AFTER_LAYER(13, "4,3,6", "", "y = ReduceMax <axes = [0], keepdims = 0> (p)",
                "Transpose ReduceMax");
}
END_TEST

START_TEST(needs_no_transpose_where_the_order_is_the_same) {
    AFTER_LAYER(13, "2,3,6,4", "", "r = Relu(p) y = Transpose <perm = [0, 2, 3, 1]> (r)", "Relu");
    AFTER_LAYER(13, "2,4", "", "y = ReduceMean <axes = [2, 3], keepdims = 0> (p)", "ReduceMean");
    AFTER_LAYER(13, "2,4", "", "g = GlobalMaxPool(p) y = Flatten(g)", "MaxPool Flatten");
}
END_TEST

/* The nodes read `f`, which has the 6 features of an image, and make `y`. */
#define DENSE(result, constants, nodes, operators)                                                 \
    assert_converts(PASS,                                                                          \
                    WITH_QONNX                                                                     \
                    "(float[N,2,1,3] x) => (float[N," result "] y)"                                \
                    "<int64[2] flat = {-1, 6}," constants "> { r = Relu(x)"                        \
                    "p = MaxPool <kernel_shape = [1, 1]> (r) f = Reshape(p, flat) " nodes "}",     \
                    operators)
#define TWELVE "{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}"
#define ROW "float[6] s = {1, 2, 4, 0.5, 8, 0.25}"
#define FLAT "Transpose Relu MaxPool Reshape "

START_TEST(reorders_dense_weights) {
    DENSE("2", "float[6,2] w = " TWELVE, "y = Gemm <transB = 0> (f, w)", FLAT "Gemm");
    DENSE("2", "float[2,6] w = " TWELVE, "y = Gemm <transB = 1> (f, w)", FLAT "Gemm");
    DENSE("2", "float[2,6] w = " TWELVE "," ROW ", float z = {0}, float b = {4}",
          "q =" QUANT "(w, s, z, b) t = Transpose(q) y = MatMul(f, t)", FLAT "Quant MatMul");
    DENSE("2", "int8[6,2] w = " TWELVE ", float[2] s = {1, 2}",
          "d = DequantizeLinear(w, s) y = MatMul(f, d)", FLAT "DequantizeLinear MatMul");
}
END_TEST

START_TEST(reorders_constants_on_the_way_to_a_dense_layer) {
    DENSE("2", "float[6,2] w = " TWELVE "," ROW,
          "n = BatchNormalization(f, s, s, s, s) m = Sub(s, n) y = MatMul(m, w)",
          FLAT "BatchNormalization Sub MatMul");
}
END_TEST

START_TEST(keeps_the_order_that_another_reader_needs) {
    DENSE("8", "float[6,2] w = " TWELVE, "m = MatMul(f, w) y = Concat <axis = 1> (m, f)",
          "Transpose Relu MaxPool Transpose Reshape MatMul Concat");
    DENSE("2", "int8[6,2] w = " TWELVE "," ROW,
          "d = DequantizeLinear <axis = 0> (w, s) y = MatMul(f, d)",
          "Transpose Relu MaxPool Transpose Reshape DequantizeLinear MatMul");
}
END_TEST

SUITE(crosses_forks_and_joins, turns_operands_that_broadcast, drops_the_batch_axis_of_a_constant,
      crosses_pad, crosses_resize, resizes_to_a_computed_size, renumbers_axes,
      crosses_the_operators_of_qonnx, rearranges_blocks, gathers_only_a_shuffle_of_channels,
      stops_where_the_layout_matters, needs_no_transpose_where_the_order_is_the_same,
      reorders_dense_weights, reorders_constants_on_the_way_to_a_dense_layer,
      keeps_the_order_that_another_reader_needs)
