#include "channels_last.h"

#define KERNEL "<float[1,2,1,2] w = {1, 2, 3, 4}>"
#define STATISTICS "float[2] s = {2, 3}, float[2] b = {1, -1}"

START_TEST(permutes_weights_and_writes_out_the_attributes) {
    assert_rewrites(
        PASS, AT_OPSET(13) "(float[N,2,3,4] x) => (float[N,1,3,3] y)" KERNEL "{ y = Conv(x, w) }",
        "<ir_version: 10, opset_import: [\"\" : 13, \"" OC_CHANNELS_LAST "\" : 13]> g "
        "(float[N,2,3,4] x) => (float[N,1,3,3] y) <float[1,1,2,2] w = {1, 3, 2, 4}> {"
        "t = Transpose <perm = [0, 2, 3, 1]> (x) c =" CHANNELS_LAST
        "Conv <dilations = [1, 1], group = 1, kernel_shape = [1, 2], pads = [0, 0, 0, 0],"
        "strides = [1, 1]> (t, w) y = Transpose <perm = [0, 3, 1, 2]> (c) }");
}
END_TEST

START_TEST(resolves_automatic_padding) {
    const char *text = AT_OPSET(13) "(float[1,2,H,W] x) => (float[1,1,H,W] y)" KERNEL
                                    "{ y = Conv <auto_pad = \"SAME_LOWER\"> (x, w) }";
    oc_model *model = transform(PASS, text);
    const oc_node *conv = oc_node_next(oc_graph_first_node(oc_model_graph(model)));
    ck_assert_mem_eq(oc_attr_ints(oc_node_attr(conv, "pads")), ((int64_t[]){0, 1, 0, 0}),
                     4 * sizeof(int64_t));
    oc_model_free(model);
    CONVERTS(13,
             "(float[1,2,H,W] x) => (float[1,1,?,?] y)" KERNEL
             "{ y = Conv <auto_pad = \"SAME_UPPER\", strides = [2, 2]> (x, w) }",
             "Transpose Conv Transpose");
}
END_TEST

START_TEST(converts_layers_of_one_dimension) {
    CONVERTS(9,
             "(float[1,2,6] x) => (float[1,2,2] y) <float[2,1,2] w = {1, 2, 3, 4}," STATISTICS "> {"
             "c = Conv <group = 2> (x, w, b) n = BatchNormalization(c, s, b, b, s)"
             "y = MaxPool <kernel_shape = [2], strides = [2]> (n) }",
             "Transpose Conv BatchNormalization MaxPool Transpose");
}
END_TEST

START_TEST(keeps_the_quantizer_next_to_its_layer) {
    assert_converts(PASS,
                    WITH_QONNX "(float[1,2,3,3] x) => (float[1,1,3,2] y, float[1,2,1,2] q)"
                               "<float[1,2,1,2] w = {1, 2, 3, 4}, float[2,1,1] s = {0.75, 2.5},"
                               "float z = {0}, float b = {4}> { q =" QUANT "(w, s, z, b)"
                               "y = Conv(x, q) }",
                    "Quant Quant Transpose Conv Transpose");
}
END_TEST

START_TEST(transposes_weights_that_are_inputs) {
    CONVERTS(13, "(float[1,2,3,4] x, float[5,2,1,2] w) => (float[1,5,3,3] y) { y = Conv(x, w) }",
             "Transpose Transpose Conv Transpose");
}
END_TEST

START_TEST(writes_averages_as_convolutions) {
    AFTER_LAYER(13, "2,4,2,5", "", "y = AveragePool <kernel_shape = [2, 2]> (p)", "Conv Transpose");
    AFTER_LAYER(13, "2,4,3,6", "",
                "y = AveragePool <kernel_shape = [2, 2], pads = [1, 0, 0, 1]> (p)",
                "Conv Div Transpose");
    AFTER_LAYER(19, "2,4,2,4", "",
                "y = AveragePool <kernel_shape = [2, 3], strides = [2, 2], pads = [0, 1, 0, 1],"
                "ceil_mode = 1, count_include_pad = 1> (p)",
                "Conv Div Transpose");
    AFTER_LAYER(13, "2,4,1,1", "", "y = GlobalAveragePool(p)", "Conv Div Transpose");
}
END_TEST

START_TEST(reduces_an_image_of_unknown_size) {
    CONVERTS(18,
             "(float[1,2,H,W] x) => (float[1,2,1,1] y) { p = " POOL "(x) y = GlobalMaxPool(p) }",
             "Transpose MaxPool ReduceMax Transpose");
}
END_TEST

#define UNEVEN_POOLS                                                                               \
    "(float[1,2,5,5] x) => (float[1,2,2,2] y) {"                                                   \
    "p = MaxPool <kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1> (x)"                     \
    "y = AveragePool <kernel_shape = [2, 2]> (p) }"

START_TEST(keeps_pools_only_on_request) {
    CONVERTS(10, UNEVEN_POOLS, "Transpose Pad MaxPool Conv Transpose");
    CONVERTS(13, UNEVEN_POOLS, "Transpose Pad MaxPool Conv Transpose");
    assert_converts(PASS ":keep_pools=true", AT_OPSET(13) UNEVEN_POOLS,
                    "Transpose MaxPool AveragePool Transpose");
}
END_TEST

START_TEST(leaves_what_the_domain_cannot_express) {
    LEAVES(13, "(double[1,2,3,3] x) => (double[1,2,3,3] y)", "{ y = " POOL "(x) }");
    LEAVES(13, "(float[1,2,3,3] x) => (float[1,2,3,3] y, int64[1,2,3,3] i)",
           "{ y, i = " POOL "(x) }");
    LEAVES(13, "(float[1,2,3,3,3] x) => (float[1,2,2,2,2] y)",
           "{ y = MaxPool <kernel_shape = [2, 2, 2]> (x) }");
    LEAVES(13, "(float[3,2] x) => (float[3,2] y)",
           "<" STATISTICS "> { y = BatchNormalization(x, s, b, b, s) }");
    LEAVES(15, "(float[3,2,4] x) => (float[3,2,4] y)",
           "<" STATISTICS "> { y, m, v = BatchNormalization <training_mode = 1> (x, s, b, b, s) }");
    LEAVES(13, "(float[1,C,3,3] x) => (float[1,C,2,2] y)",
           "{ y = AveragePool <kernel_shape = [2, 2]> (x) }");
    LEAVES(13, "(float[1,2,8] x) => (float[1,2,2] y)",
           "{ y = MaxPool <auto_pad = \"SAME_UPPER\", kernel_shape = [2], strides = [4]> (x) }");
    LEAVES(13, "(float[1,2,8] x) => (float[1,2,8] y)",
           "{ y = MaxPool <auto_pad = \"SAME_UPPER\", kernel_shape = [2], dilations = [2]> (x) }");
    LEAVES(13, "(float[1,2,3,3] x) => (float[1,2,3,3] y)", "{ y = Relu(x) }");
}
END_TEST

START_TEST(converts_within_a_subgraph) {
    CONVERTS(13,
             "(float[1,2,3,3] x, bool c) => (float[1,2,3,3] y) { m = " POOL
             "(x)" BRANCHES("float[1,2,3,3]", "{ p = " POOL "(m) }", "{ q = Add(m, x) }") "}",
             "Transpose MaxPool If MaxPool Transpose Transpose Add Transpose");
}
END_TEST

#define IMAGE_TO_IMAGE                                                                             \
    AT_OPSET(13) "(float[N,2,3,4] x) => (float[N,2,3,4] y) { r = Relu(x) y = " POOL "(r) }"

START_TEST(changes_the_ends_on_request) {
    assert_converts(PASS ":make_input_channels_last=true", IMAGE_TO_IMAGE,
                    "Relu MaxPool Transpose");
    assert_converts(PASS ":make_output_channels_last=true", IMAGE_TO_IMAGE,
                    "Transpose Relu MaxPool");
    assert_converts(PASS ":make_input_channels_last=true",
                    AT_OPSET(13) "(float[1,2,3,4] x, float[1,3,4,2] z) => (float[1,2,3,4] y) {"
                                 "t = Transpose <perm = [0, 3, 1, 2]> (z) a = Add(x, t)"
                                 "y = " POOL "(a) }",
                    "Add MaxPool Transpose");
    assert_converts(PASS ":make_input_channels_last=true",
                    AT_OPSET(13) "(float[1,1,3,4] x) => (float[1,12] y) { y = Flatten(x) }",
                    "Flatten");
}
END_TEST

START_TEST(carries_annotations_along) {
    assert_annotates(PASS, IMAGE_TO_IMAGE, "x:INT4 r:UINT3 x@NCHW r@NCHW y@NCHW r%{1:{0}}",
                     "x:INT4 r:UINT3 x@NCHW r@NHWC y@NCHW r%");
    assert_annotates(PASS ":make_input_channels_last=true,make_output_channels_last=true",
                     IMAGE_TO_IMAGE, "x:INT4 y:UINT3", "x:INT4 y:UINT3 x@NHWC y@NHWC");
}
END_TEST

START_TEST(is_shipped_as_a_pipeline) {
    assert_operators(clean_with(shipped_pipeline("channels-last"), IMAGE_TO_IMAGE),
                     "Transpose Relu MaxPool Transpose");
}
END_TEST

START_TEST(widens_pools_on_request) {
    const char *text = AT_OPSET(
        13) "(float[N,2,9] x) => (float[N,2,3] y) {"
            "m = MaxPool <kernel_shape = [3], strides = [2], pads = [1, 0], ceil_mode = 1> (x)"
            "y = AveragePool <kernel_shape = [4], pads = [0, 1], count_include_pad = 1> (m) }";
    assert_converts(PASS ":keep_pools=true,widen_pools=true", text,
                    "Transpose Unsqueeze MaxPool Squeeze Unsqueeze AveragePool Squeeze Transpose");
}
END_TEST

START_TEST(anchors_listed_operators_that_no_layer_reaches) {
#define RESIZED(first)                                                                             \
    AT_OPSET(13)                                                                                   \
    "(float[1,2,3,3] x) => (float[1,2,12,12] y) <float[4] s = {1, 1, 2, 2}> {"                     \
    "a = " first "(x) b = Resize(a, , s) y = Resize(b, , s) }"
    assert_converts(PASS ":always=Resize,keep_pools=true", RESIZED("Relu"),
                    "Transpose Relu AveragePool Resize Resize Transpose");
    assert_converts(PASS ":always=Resize", RESIZED(POOL),
                    "Transpose MaxPool Resize Resize Transpose");
    assert_leaves_alone(PASS ":always=Pad", RESIZED("Relu"));
}
END_TEST

SUITE(permutes_weights_and_writes_out_the_attributes, resolves_automatic_padding,
      converts_layers_of_one_dimension, keeps_the_quantizer_next_to_its_layer,
      transposes_weights_that_are_inputs, writes_averages_as_convolutions,
      reduces_an_image_of_unknown_size, keeps_pools_only_on_request,
      leaves_what_the_domain_cannot_express, converts_within_a_subgraph,
      changes_the_ends_on_request, carries_annotations_along, is_shipped_as_a_pipeline,
      widens_pools_on_request, anchors_listed_operators_that_no_layer_reaches)
