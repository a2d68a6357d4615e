#include "support.h"

#define NODE(opset, node)                                                                          \
    "<ir_version: 10, opset_import: [\"\" : " #opset "]> g (float[1,1,4,4] x) => (float[] y)"      \
    "<float[1,1,2,1] w = {1, 2}> { y = " node " }"

static void assert_inverses(const char *bare, const char *stated) {
    assert_rewrites("WriteDefaultAttributes", bare, stated);
    assert_rewrites("RemoveDefaultAttributes", stated, bare);
}

START_TEST(uses_the_defaults_of_the_nodes_version) {
    assert_inverses(NODE(13, "Elu(x)"), NODE(13, "Elu <alpha = 1.0> (x)"));
    assert_inverses(NODE(11, "Softmax(x)"), NODE(11, "Softmax <axis = 1> (x)"));
    assert_inverses(NODE(13, "Softmax(x)"), NODE(13, "Softmax <axis = -1> (x)"));
    assert_leaves_alone("RemoveDefaultAttributes", NODE(13, "Softmax <axis = 1> (x)"));
    assert_leaves_alone("RemoveDefaultAttributes", NODE(13, "Elu <alpha = 0.5> (x)"));
}
END_TEST

START_TEST(spells_out_a_window) {
    const char *stated =
        NODE(13, "Conv <auto_pad = \"NOTSET\", group = 1, kernel_shape = [2, 1],"
                 "strides = [1, 1], dilations = [1, 1], pads = [0, 0, 0, 0]> (x, w)");
    assert_rewrites("WriteDefaultAttributes", NODE(13, "Conv(x, w)"), stated);
    assert_rewrites("RemoveDefaultAttributes", stated,
                    NODE(13, "Conv <kernel_shape = [2, 1]> (x, w)"));
    assert_leaves_alone("RemoveDefaultAttributes", NODE(13, "Conv <strides = [1, 2]> (x, w)"));
}
END_TEST

START_TEST(writes_nothing_that_the_node_cannot_have) {
    assert_leaves_alone("WriteDefaultAttributes:attributes=pads",
                        NODE(13, "Conv <auto_pad = \"SAME_UPPER\"> (x, w)"));
    assert_leaves_alone("WriteDefaultAttributes:attributes=pads",
                        NODE(13, "ConvTranspose <output_shape = [4, 4]> (x, w)"));
    assert_leaves_alone("WriteDefaultAttributes:attributes=dilations",
                        NODE(18, "AveragePool <kernel_shape = [2, 2]> (x)"));
    assert_rewrites("WriteDefaultAttributes:attributes=dilations",
                    NODE(19, "AveragePool <kernel_shape = [2, 2]> (x)"),
                    NODE(19, "AveragePool <kernel_shape = [2, 2], dilations = [1, 1]> (x)"));
}
END_TEST

START_TEST(writes_a_permutation) {
    assert_rewrites("WriteDefaultAttributes", NODE(13, "Transpose(x)"),
                    NODE(13, "Transpose <perm = [3, 2, 1, 0]> (x)"));
}
END_TEST

START_TEST(keeps_to_what_is_selected) {
    assert_leaves_alone("WriteDefaultAttributes:operators=Conv", NODE(13, "Elu(x)"));
    assert_rewrites(
        "RemoveDefaultAttributes:attributes=storage_order",
        NODE(13, "MaxPool <kernel_shape = [2, 2], storage_order = 0, ceil_mode = 0> (x)"),
        NODE(13, "MaxPool <kernel_shape = [2, 2], ceil_mode = 0> (x)"));
}
END_TEST

START_TEST(refuses_to_select_what_does_not_exist) {
    assert_pass_fails("WriteDefaultAttributes:operators=elu", NODE(13, "Elu(x)"),
                      "no known operator; did you mean 'Elu'?");
    assert_pass_fails("WriteDefaultAttributes:attributes=alfa", NODE(13, "Elu(x)"),
                      "no known attribute; did you mean 'alpha'?");
}
END_TEST

START_TEST(removes_allowzero_where_no_size_is_zero) {
    assert_rewrites(
        "RemoveDefaultAttributes",
        MODEL(14, g (float[2,3] x) => (float[6] y) <int64[1] s = {6}> { y = Reshape <allowzero = 1> (x, s) }),
                                                        MODEL(14, g (float[2,3] x) => (float[6] y) <int64[1] s = {6}> { y = Reshape(x, s) }));
    assert_leaves_alone(
        "RemoveDefaultAttributes",
        MODEL(14, g (float[2,0] x) => (float[0,2] y) <int64[2] s = {0, 2}> { y = Reshape <allowzero = 1> (x, s) }));
}
END_TEST

START_TEST(removes_the_flag_for_empty_axes_where_there_are_some) {
    assert_rewrites(
        "RemoveDefaultAttributes",
        MODEL(13, g (float[2,3] x) => (float[2,1] y) <int64[1] a = {1}> { y = ReduceSum <noop_with_empty_axes = 1> (x, a) }),
                                         MODEL(13, g (float[2,3] x) => (float[2,1] y) <int64[1] a = {1}> { y = ReduceSum(x, a) }));
    assert_leaves_alone(
        "RemoveDefaultAttributes",
        MODEL(13, g (float[2,3] x, int64[N] a) => (float[?,?] y) { y = ReduceSum <noop_with_empty_axes = 1> (x, a) }));
}
END_TEST

SUITE(removes_the_flag_for_empty_axes_where_there_are_some, uses_the_defaults_of_the_nodes_version,
      spells_out_a_window, writes_nothing_that_the_node_cannot_have, writes_a_permutation,
      keeps_to_what_is_selected, refuses_to_select_what_does_not_exist,
      removes_allowzero_where_no_size_is_zero)
