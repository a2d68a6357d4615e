#include "annotated.h"

#define FOLLOWS(pass, graph, before, after) assert_annotates(pass, WITH_QONNX graph, before, after)

START_TEST(an_existing_replacement_learns_what_it_lacks) {
    const char *text =
        WITH_QONNX "(float[1,2] x) => (float[1,2] y) { r = Round(x) t = Identity(r) y = Neg(t) }";
    assert_annotates("RemoveIdentity", text, "t:INT4 t@NC t%{}", "r:INT4 r@NC r%{} x: y:");
    assert_annotates("RemoveIdentity", text, "t:INT4 t@NC r:FLOAT32 r@", "r:INT4 r@NC");
    assert_annotates("RemoveIdentity", text, "t:INT8 r:INT4", "r:INT4");
    FOLLOWS("RemoveIdentity", "(float[2] x) => (float[2] y) { r = Round(x) y = Identity(r) }",
            "r:INT4 y:FLOAT32", "y:INT4");
}
END_TEST

START_TEST(what_holds_in_a_branch_stays_there) {
    FOLLOWS(
        "RemoveIdentity",
        "(float[2] x, bool c) => (float[2] y) { y = If(c) <then_branch = yes () => (float[2] p)"
        " { t = Identity(x) p = Neg(t) }, else_branch = no () => (float[2] q) { q = Exp(x) }> }",
        "t:UINT4 p:INT5", "x: p:INT5");
    FOLLOWS("InlineBranches",
            "(float[2] x) => (float[2] y) <bool c = {1}> { y = If(c) <then_branch = yes () =>"
            " (float[2] p) { t = Round(x) p = Neg(t) },"
            " else_branch = no () => (float[2] q) { q = Exp(x) }> }",
            "t:UINT4 p:INT5 y:FLOAT32", "t:UINT4 y:INT5");
}
END_TEST

#define FOLDED(nodes)                                                                              \
    "(float[2,2] x) => (float[2,2] y) <float[2,2] w = {1,2,3,-4}, float k = {0.5}> {" nodes        \
    " y = MatMul(x, t) }"

START_TEST(a_folded_constant_has_only_a_true_datatype) {
    FOLLOWS("FoldConstants", FOLDED("t = Neg(w)"), "t:INT4 t@NC", "t:INT4 t@NC");
    FOLLOWS("FoldConstants", FOLDED("t = Transpose(w)"), "w:INT3 w@NC w%{}", "t:INT3 t@ t%");
    FOLLOWS("FoldConstants", FOLDED("t = Mul(w, k)"), "w:INT3", "t:");
    FOLLOWS("FoldConstants", FOLDED("t = Mul(w, k)"), "t:INT3", "t:");
}
END_TEST

START_TEST(duplicates_and_fusions_lose_nothing) {
    FOLLOWS("MergeDuplicates",
            "(float[2] x) => (float[2] y) { a = Round(x) b = Round(x) y = Add(a, b) }", "b:INT4",
            "b:INT4");
    FOLLOWS("FuseAffine",
            "(float[1,2] x) => (float[1,2] y) <float[2,2] w = {1,2,3,4}, float k = {0.3}>"
            " { p = MatMul(x, w) y = Mul(p, k) }",
            "w:INT4 p:INT32", "w:INT4 p:INT32 y:");
    FOLLOWS("RenameIdents", "(float[2] x) => (float[2] y) { \"a.b\" = Round(x) y = Neg(\"a.b\") }",
            "a.b:INT4", "a_b:INT4");
}
END_TEST

static void store(oc_value *value, int64_t rows, const double *numbers) {
    oc_error error;
    oc_tensor *tensor =
        oc_tensor_new_from_reals(OC_FLOAT, 2, (int64_t[]){rows, 2 / rows}, numbers, &error);
    oc_value_set_initializer(value, tensor);
    oc_tensor_release(tensor);
}

START_TEST(new_elements_keep_only_what_is_true_of_them) {
    oc_model *model = parse_annotated(WITH_QONNX "() => (y) <float[1,2] w = {0,3}> { y = Neg(w) }",
                                      "w:INT4 w@NC w%{1:{0}}");
    oc_value *w = oc_graph_first_initializer(oc_model_graph(model));
    store(w, 1, (double[]){0, 6});
    assert_has(model, "w:INT4 w@NC w%{1:{0}}", "a doubled weight");
    store(w, 1, (double[]){1, 12});
    assert_has(model, "w: w@NC w%", "a larger weight");
    store(w, 2, (double[]){1, 12});
    assert_has(model, "w@", "a transposed weight");
    oc_model_free(model);
}
END_TEST

START_TEST(a_layout_follows_a_rearranged_interface) {
    oc_model *model = parse_annotated(
        WITH_QONNX "(float[1,2,3] x) => (float[1,2,3] y) { y = Neg(x) t = Transpose(y) }",
        "x@NCW y@NCW y:INT4");
    const oc_graph *graph = oc_model_graph(model);
    oc_value_rearrange_input(oc_graph_input(graph, 0), 4, (int64_t[]){0, 1, 2, -1});
    oc_value_rearrange_output(oc_graph_output(graph, 0), oc_graph_find_value(graph, "t"), 3,
                              (int64_t[]){2, 1, 0});
    assert_has(model, "x@NCWx y@WCN y:INT4 t@NCW t:INT4", "a rearranged model");
    oc_model_free(model);
}
END_TEST

START_TEST(an_input_that_is_an_output_is_rearranged_once) {
    oc_model *model =
        parse_annotated(WITH_QONNX "(float[1,2,3] x) => (float[1,2,3] x) {}", "x@NCW");
    oc_value *x = oc_graph_input(oc_model_graph(model), 0);
    oc_value_rearrange_input(x, 3, (int64_t[]){0, 2, 1});
    oc_value_rearrange_output(x, x, 3, (int64_t[]){0, 2, 1});
    assert_has(model, "x@NWC", "a rearranged model");
    ck_assert(oc_dim_equal(oc_type_dims(oc_value_declared_type(x))[1], oc_dim_of(3)));
    oc_model_free(model);
}
END_TEST

SUITE(an_input_that_is_an_output_is_rearranged_once, an_existing_replacement_learns_what_it_lacks,
      what_holds_in_a_branch_stays_there, a_folded_constant_has_only_a_true_datatype,
      duplicates_and_fusions_lose_nothing, new_elements_keep_only_what_is_true_of_them,
      a_layout_follows_a_rearranged_interface)
