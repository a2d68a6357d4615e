#include "ir/graph.h"
#include "support.h"

static void assert_declares(const char *pass, const char *text, const char *name,
                            const char *want) {
    oc_model *model = transform(pass, text);
    const oc_type *type = oc_value_declared_type(oc_graph_find_value(oc_model_graph(model), name));
    ck_assert_ptr_nonnull(type);
    ck_assert_str_eq(oc_type_describe(&model->arena, type), want);
    oc_model_free(model);
}

START_TEST(follows_sizes_through_shape_arithmetic) {
    assert_declares(
        "InferShapes",
        MODEL(14, g (float[N,T,6] x) => (float[?,?] y)
        <int64[1] first = {0}, int64[1] second = {1}, int64[1] rest = {-1}> {
        s = Shape(x) n = Gather(s, first) t = Gather(s, second) rows = Mul(n, t)
        target = Concat <axis = 0> (rows, rest) y = Reshape <allowzero = 1> (x, target) }),
                                                                    "y", "float[N*T,6]");
}
END_TEST

START_TEST(takes_an_omitted_input_for_omitted) {
    assert_declares(
        "InferShapes",
        MODEL(13, g (float[N,1,4,4] x) => (float[?,?,?,?] y)
        <float[4] scales = {1, 1, 2, 2}> { y = Resize(x, "", scales) }), "y",
                                                                  "float[N,1,8,8]");
}
END_TEST

START_TEST(replaces_a_stale_annotation) {
    assert_declares(
        "InferShapes",
        MODEL(13, g (float[N,6] x) => (float[N,6] y) <float[1,6] r> {
        r = Relu(x) y = Neg(r) }),
                                                                      "r", "float[N,6]");
    assert_declares(
        "InferShapes",
        MODEL(13, g (float[?,6] x) => (float[?,6] y) <float[1,6] r> {
        r = Relu(x) y = Neg(r) }),
                                                                      "r", "float[?,6]");
}
END_TEST

START_TEST(keeps_a_name_for_what_it_cannot_know) {
    assert_declares("InferShapes", MODEL(13, g (float[N] x) => (int64[?,found] y) {
        y = NonZero(x) }), "y", "int64[1,found]");
}
END_TEST

START_TEST(believes_what_a_foreign_node_declares) {
    assert_infers(
        TEXT(<ir_version: 8, opset_import: ["" : 13, "other" : 1]>
        g (float[N] x) => (float[?,?] y) <float[N,5] t> { t = other.Neg(x) y = Relu(t) }),
                                                                    "y", "float[N,5]");
}
END_TEST

START_TEST(infers_each_call_of_a_function_apart) {
    const char *text = TEXT(<ir_version: 8, opset_import: ["" : 13, "local" : 1]>
        g (float[N,3] x) => (float[?,?] a, float[?,?] b) {
            a = local.Twice <along = 0> (x) b = local.Twice <along = 1> (x) }
        <domain: "local", opset_import: ["" : 13]>
        Twice <along> (v) => (w) { w = Concat < axis : int = @along > (v, v) });
    assert_declares("InferShapes", text, "a", "float[2*N,3]");
    assert_declares("InferShapes", text, "b", "float[N,6]");
}
END_TEST

START_TEST(names_the_node_and_both_shapes_of_a_conflict) {
    assert_pass_fails(
        "InferShapes",
        MODEL(13, g (float[2,3] a, float[4] b) => (float[2,3] y) {
        [sum] y = Add(a, b) }),
                                            "Add node 'sum': the shapes [2,3] and [4]");
}
END_TEST

START_TEST(fixes_a_named_size_everywhere) {
    const char *text = MODEL(13, g (float[N,?] x, float[N,1] b) => (float["2*N",?] y) {
        t = Add(x, b) y = Concat <axis = 0> (t, t) });
    assert_declares("SetInputShapes:dims=N=3", text, "y", "float[6,?]");
    assert_declares("SetInputShapes:shapes=x=3x5", text, "b", "float[3,1]");
    assert_declares("SetInputShapes:shapes=x=?x5", text, "x", "float[N,5]");
}
END_TEST

START_TEST(refuses_sizes_that_do_not_fit) {
    const char *text = MODEL(13, g (float[N,4] x) => (float[N,4] y) { y = Relu(x) });
    assert_pass_fails("SetInputShapes:dims=batch=3", text, "the model has 'N'");
    assert_pass_fails("SetInputShapes:shapes=z=1x4", text, "the model has 'x'");
    assert_pass_fails("SetInputShapes:shapes=x=1x5", text, "is fixed at 4");
    assert_pass_fails("SetInputShapes:shapes=x=4", text, "has 2 axes");
}
END_TEST

START_TEST(can_leave_the_open_sizes_of_outputs) {
    assert_leaves_alone("InferShapes:keep_interface=true",
                        MODEL(13, g (float[N,3] x) => (float[rows,?] y) { y = Relu(x) }));
    assert_declares("InferShapes:keep_interface=true",
                    MODEL(13, g (float[N,3] x) => (float[1,3] y) { y = Relu(x) }), "y",
                                                                   "float[N,3]");
}
END_TEST

START_TEST(a_sequence_that_starts_empty_has_the_shape_of_its_item) {
    assert_infers(MODEL(13, g (float[N] x) => (seq(float[?]) y) { e = SequenceEmpty() y = SequenceInsert(e, x) }),
                                                   "y", "seq(float[N])");
}
END_TEST

SUITE(can_leave_the_open_sizes_of_outputs, a_sequence_that_starts_empty_has_the_shape_of_its_item,
      follows_sizes_through_shape_arithmetic, takes_an_omitted_input_for_omitted,
      replaces_a_stale_annotation, keeps_a_name_for_what_it_cannot_know,
      believes_what_a_foreign_node_declares, infers_each_call_of_a_function_apart,
      names_the_node_and_both_shapes_of_a_conflict, fixes_a_named_size_everywhere,
      refuses_sizes_that_do_not_fit)
