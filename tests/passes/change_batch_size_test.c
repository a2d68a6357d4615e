#define PASS "ChangeBatchSize:bsize=3"
#include "cases.h"

/* Verification compares the batch with the original's results for each of its samples. */
static void assert_rebatches(const char *text, int64_t rows) {
    oc_model *model = transform(PASS, text);
    const oc_type *type = oc_value_declared_type(oc_graph_output(oc_model_graph(model), 0));
    ck_assert_msg(oc_dim_is(oc_type_dims(type)[0], rows), "another size comes of %s", text);
    oc_model_free(model);
}

#define FOLLOWS(opset, shape, body)                                                                \
    assert_rebatches(AT_OPSET(opset) "(float[1,2,4] x) => (float" shape " y)" body, 3)
#define REFUSES(opset, shape, body, culprit)                                                       \
    assert_pass_fails(PASS, AT_OPSET(opset) "(float[1,2,4] x) => (float" shape " y)" body, culprit)

START_TEST(changes_the_target_of_a_reshape) {
    assert_rewrites(
        PASS,
        AT_OPSET(13) "(float[1,2,3] x, float gain) => (float[1,6] y)"
                     "<int64[2] s = {1, -1}, float[1,6] r> { r = Reshape(x, s) y = Mul(r, gain) }",
        AT_OPSET(13) "(float[3,2,3] x, float gain) => (float[3,6] y)"
                     "<int64[2] s = {3, 6}> { r = Reshape(x, s) y = Mul(r, gain) }");
}
END_TEST

START_TEST(leaves_the_reshape_of_a_weight_that_shares_the_target) {
    assert_rewrites(PASS,
                    AT_OPSET(13) "(float[1,2,1] x) => (float[1,2] y)"
                                 "<int64[2] s = {1, 2}, float[2] w = {1, 2}>"
                                 "{ r = Reshape(x, s) v = Reshape(w, s) y = Add(r, v) }",
                    AT_OPSET(13) "(float[3,2,1] x) => (float[3,2] y)"
                                 "<int64[2] t = {3, 2}, int64[2] s = {1, 2}, float[2] w = {1, 2}>"
                                 "{ r = Reshape(x, t) v = Reshape(w, s) y = Add(r, v) }");
}
END_TEST

START_TEST(changes_every_input_that_has_the_batch) {
    assert_rebatches(AT_OPSET(13) "(float[1,2] a, float[1,2] b, float[2] c) => (float[1,2] y)"
                                  "{ y = Sum(a, b, c) }",
                     3);
}
END_TEST

START_TEST(starts_from_any_batch_size) {
    assert_rebatches(AT_OPSET(13) "(float[2,2,4] x) => (float[4,4] y) <int64[2] s = {4, 4}>"
                                  "{ y = Reshape(x, s) }",
                     6);
    assert_rebatches(AT_OPSET(13) "(float[8,2] x) => (float[8,2] y) { y = Relu(x) }", 3);
    assert_rebatches(AT_OPSET(13) "(float[N,2] x) => (float[N,2] y) { y = Relu(x) }", 3);
    assert_rebatches(AT_OPSET(13) "(float[?,2] x) => (float[?,2] y) { y = Relu(x) }", 3);
    LEAVES(13, "(float[3,2] x) => (float[3,2] y)", "{ y = Softmax<axis = 0>(x) }");
}
END_TEST

START_TEST(follows_the_batch_to_other_axes) {
    FOLLOWS(29, "[1,4,1]", "<float[2,1] w = {1, 2}> { y = Gemm<transA = 1>(x, w) }");
    FOLLOWS(13, "[1,2,2]", "{ t = Transpose<perm = [0,2,1]>(x) y = MatMul(x, t) }");
    FOLLOWS(13, "[1,4]",
            "<int64[2] s = {8, 1}, int64[1] a = {0}, int64[3] u = {2, 4, 1}>"
            "{ t = Transpose<perm = [1,2,0]>(x) r = Reshape(t, s) b = Reshape(r, u)"
            " m = ReduceSum<keepdims = 0>(b, a) y = Transpose(m) }");
    FOLLOWS(11, "[1,8]",
            "{ u = Unsqueeze<axes = [0,2]>(x) s = Squeeze<axes = [0]>(u)"
            " y = Flatten(s) }");
    FOLLOWS(13, "[1,2]",
            "<float[4] w = {1, 2, 3, 4}> { i = ArgMax<axis = 2, keepdims = 0>(x)"
            " y = Gather(w, i) }");
}
END_TEST

START_TEST(follows_nodes_that_work_on_other_axes) {
    FOLLOWS(13, "[1,2,4]",
            "{ a, b = Split<axis = 2>(x) c = Concat<axis = -1>(b, a) y = Softmax(c) }");
    FOLLOWS(6, "[1,2,4]", "<float[2] w = {1, 2}> { y = Add<broadcast = 1, axis = 1>(x, w) }");
    FOLLOWS(9, "[1,2,3]",
            "{ p = Pad<pads = [0,0,1,0,0,1]>(x)"
            " y = Slice<starts = [0], ends = [3], axes = [2]>(p) }");
    FOLLOWS(13, "[1,2,8]", "<int64[3] s = {1, 2, 8}> { y = Resize(x, , , s) }");
    FOLLOWS(13, "[1,2,8]", "<float[3] s = {1, 1, 2}> { y = Resize(x, , s) }");
    FOLLOWS(13, "[1,2,8]", "<int64[3] s = {1, 1, 2}> { y = Tile(x, s) }");
    assert_rebatches(AT_OPSET(13) "(float[2,1] x) => (float[2,4] y) <int64[2] s = {2, 4}>"
                                  "{ y = Expand(x, s) }",
                     3);
}
END_TEST

START_TEST(computes_with_the_sizes_of_the_original) {
    FOLLOWS(13, "[1,2,4]",
            "<int64 i = {0}> { s = Shape(x) r = Shape(s) n = Gather(s, i)"
            " k = Add(n, r) f = Cast<to = 1>(k) y = Div(x, f) }");
}
END_TEST

START_TEST(refuses_to_mix_samples) {
    REFUSES(13, "[1,2,4]", "{ y = Softmax<axis = 0>(x) }", "Softmax node");
    REFUSES(11, "[1,2,4]", "{ t = Transpose(x) s = Softmax(t) y = Transpose(s) }", "Softmax node");
    REFUSES(13, "[1,1,1]", "{ y = ReduceMean(x) }", "ReduceMean node");
    REFUSES(13, "[2,2,4]", "{ y = Concat<axis = 0>(x, x) }", "Concat node");
    REFUSES(13, "[2,4]", "{ y = Squeeze(x) }", "Squeeze node");
    REFUSES(13, "[1,8]", "{ y = Flatten<axis = 0>(x) }", "batch on axis 0");
    REFUSES(13, "[2,4]", "<int64 i = {0}> { y = Gather(x, i) }", "Gather node");
    REFUSES(9, "[1,2,4]", "{ y = Slice<starts = [0], ends = [1]>(x) }", "Slice node");
    REFUSES(9, "[2,2,4]", "{ y = Pad<pads = [1,0,0,0,0,0]>(x) }", "Pad node");
    REFUSES(13, "[1,2,4]", "<float[3] s = {1.5, 1, 1}> { y = Resize(x, , s) }", "Resize node");
    REFUSES(13, "[8,8]", "{ f = Flatten(x) t = Transpose(f) y = MatMul(t, f) }", "MatMul node");
    REFUSES(13, "[8,8]", "{ f = Flatten(x) t = Transpose(f) y = Add(t, f) }", "Add node");
    REFUSES(29, "[1]",
            "<float[1,1] w = {2}, int64[2] a = {1, 2}> { m = ReduceMax<keepdims = 0>(x, a) y = "
            "Gemm(m, w) }",
            "Gemm node");
    REFUSES(13, "[8,8]", "{ f = Flatten(x) y = Gemm<transA = 1>(f, f) }", "Gemm node");
    REFUSES(13, "[1,2,4]", "{ p, i = MaxPool<kernel_shape = [1]>(x) y = Cast<to = 1>(i) }",
            "MaxPool node");
    assert_pass_fails(PASS,
                      AT_OPSET(13) "(float[2] x) => (float[2] y) <float[2] w = {1, 2}>"
                                   "{ y = Add(x, w) }",
                      "Add node");
    assert_pass_fails(PASS,
                      AT_OPSET(13) "(float[1] x, bool c) => (float[1] y) {" BRANCHES(
                          "float[1]", "{ p = Neg(x) }", "{ q = Abs(x) }") "}",
                      "If node");
}
END_TEST

START_TEST(tells_how_to_freeze_a_target_that_can_be_overridden) {
    assert_pass_fails(PASS,
                      AT_OPSET(13) "(float[1,2,4] x, int64[2] s) => (float[1,8] y)"
                                   "<int64[2] s = {1, 8}> { y = Reshape(x, s) }",
                      "RemoveStaticGraphInputs");
}
END_TEST

START_TEST(needs_a_size_and_an_input) {
    const char *scalar = AT_OPSET(13) "(float x) => (float y) { y = Neg(x) }";
    assert_pass_fails("ChangeBatchSize", scalar, "bsize must be given");
    assert_pass_fails(PASS, scalar, "no input has an axis");
}
END_TEST

SUITE(changes_the_target_of_a_reshape, leaves_the_reshape_of_a_weight_that_shares_the_target,
      changes_every_input_that_has_the_batch, starts_from_any_batch_size,
      follows_the_batch_to_other_axes, follows_nodes_that_work_on_other_axes,
      computes_with_the_sizes_of_the_original, refuses_to_mix_samples,
      tells_how_to_freeze_a_target_that_can_be_overridden, needs_a_size_and_an_input)
