#include "support.h"

static const char stored[] =
    MODEL(13, g (float[2] x) => (float[2] y) <float[2] w = {1, 2}> { y = Mul(x, w) });
static const char as_node[] = MODEL(13, g (float[2] x) => (float[2] y) { w = Constant <value = float[2] {1, 2}> () y = Mul(x, w) });

START_TEST(are_inverses_that_keep_the_name) {
    assert_rewrites("ConstantsToNodes", stored, as_node);
    assert_rewrites("ConstantsToInitializers", as_node, stored);
    oc_model *model = transform("ConstantsToNodes", stored);
    ck_assert(
        oc_node_is(oc_value_producer(oc_graph_find_value(oc_model_graph(model), "w")), "Constant"));
    oc_model_free(model);
}
END_TEST

START_TEST(selects_by_reader) {
    assert_rewrites("ConstantsToNodes:operators=Mul", stored, as_node);
    assert_leaves_alone("ConstantsToNodes:operators=Add", stored);
}
END_TEST

START_TEST(moves_the_output_of_a_subgraph) {
    const char *in_branches =
        MODEL(13, g (bool c) => (float y) <float v = {3}> { y = If(c) <then_branch = t () => (float a) <float a = {1}> {}, else_branch = e () => (float b) { b = Neg(v) }> });
    const char *as_nodes =
        MODEL(13, g (bool c) => (float y) { v = Constant <value = float {3}> () y = If(c) <then_branch = t () => (float a) { a = Constant <value = float {1}> () }, else_branch = e () => (float b) { b = Neg(v) }> });
    assert_rewrites("ConstantsToNodes", in_branches, as_nodes);
    assert_rewrites("ConstantsToInitializers", as_nodes, in_branches);
}
END_TEST

START_TEST(reads_every_spelling_of_a_constant) {
    assert_rewrites("ConstantsToInitializers",
                    MODEL(13, g (float[2] x) => (float[2] y) { w = Constant <value_floats = [1.0, 2.0]> () y = Mul(x, w) }),
                                                                stored);
}
END_TEST

START_TEST(leaves_defaults_and_early_integers) {
    assert_leaves_alone(
        "ConstantsToNodes",
        MODEL(13, g (float[2] x, float[2] w = {1, 2}) => (float[2] y) { y = Mul(x, w) }));
    assert_leaves_alone(
        "ConstantsToNodes",
        MODEL(8, g (float[2,1] x) => (float[2] y) <int64[1] s = {2}> { y = Reshape(x, s) }));
}
END_TEST

START_TEST(leaves_a_model_without_the_default_domain) {
    assert_leaves_alone("ConstantsToNodes",
                        "<ir_version: 10, opset_import: [\"other\" : 1]> g (float[2] x)"
                        " => (float[2] y) <float w = {2}> { y = other.F(x, w) }");
}
END_TEST

START_TEST(copies_a_constant_output_and_keeps_it_stored_for_its_readers) {
    assert_rewrites(
        "CopyConstantOutputs",
        MODEL(13, g (float[2,1] x) => (float[2] y, int64[1] s) <int64[1] s = {2}> { y = Reshape(x, s) }),
                                      MODEL(13, g (float[2,1] x) => (float[2] y, int64[1] s) <int64[1] c = {2}> { s = Identity(c) y = Reshape(x, c) }));
    assert_leaves_alone(
        "CopyConstantOutputs",
        MODEL(13, g (float[2] x, float[2] w = {1, 2}) => (float[2] y, float[2] w) { y = Neg(x) }));
}
END_TEST

SUITE(copies_a_constant_output_and_keeps_it_stored_for_its_readers, are_inverses_that_keep_the_name,
      selects_by_reader, moves_the_output_of_a_subgraph, reads_every_spelling_of_a_constant,
      leaves_defaults_and_early_integers, leaves_a_model_without_the_default_domain)
