/* The validator, on models that are valid until a test edits them. */
#include "ir/graph.h"
#include "support.h"

/* clang-format off */

static const char plain[] = MODEL(13, g (float[2] x) => (float[2] y) {
    a = Relu(x) b = Concat<axis = 0>(a) y = Add(b, x)
});

static const char branching[] = MODEL(13, g (bool c, float[2] x) => (float[2] y) {
    a = If<then_branch = t () => (float[2] p) { p = Neg(x) },
           else_branch = e () => (float[2] q) { q = Abs(x) }>(c)
    y = Relu(a)
});

static oc_model *model;

static oc_value *value(const char *name) {
    return oc_graph_find_value(oc_model_graph(model), name);
}

static oc_node *node(const char *output) {
    return oc_value_producer(value(output));
}

static void start_from(const char *text) {
    oc_error error = {0};
    model = parse_model(text);
    assert_ok(oc_model_validate(model, &error), error);
}

static void assert_invalid(const char *message_part) {
    oc_error error = {0};
    ck_assert(!oc_model_validate(model, &error));
    assert_contains(error.message, message_part);
    oc_model_free(model);
}

/* Loading may be the first to object. */
static void assert_refused(const char *text, const char *message_part) {
    oc_error error = {0};
    model = oc_model_parse(text, strlen(text), &error);
    if (model)
        assert_invalid(message_part);
    else
        assert_contains(error.message, message_part);
}

START_TEST(refuses_a_value_out_of_scope) {
    start_from(plain);
    oc_node_set_input(node("a"), 0, value("b"));
    assert_invalid("Relu node of 'a': 'b' is used where it is not defined");

    start_from(branching);
    oc_node_set_input(node("y"), 0, oc_graph_output(oc_node_subgraph(node("a"), 0), 0));
    assert_invalid("'p' is used where it is not defined");

    start_from(branching);
    oc_node_set_input(oc_graph_first_node(oc_node_subgraph(node("a"), 1)), 0, value("a"));
    assert_invalid("in 'else_branch': Abs node of 'q': 'a' is used where");

    start_from(plain);
    oc_value *a = value("a");
    oc_node_set_input(node("b"), 0, value("x"));
    oc_node_remove(node("a"));
    oc_node_set_input(node("b"), 0, a);
    assert_invalid("'a' is used, but its node was removed");
}

START_TEST(refuses_bad_names_and_use_lists) {
    start_from(plain);
    oc_value_set_name(value("b"), "a");
    assert_invalid("'a' is defined more than once");

    start_from(plain);
    oc_graph_append_input(oc_model_graph(model), value("x"));
    assert_invalid("'x' is defined more than once");

    start_from(plain);
    value("b")->label.name = "";
    assert_invalid("a value has no name");

    start_from(plain);
    value("x")->use_count++;
    assert_invalid("the uses of 'x'");

    start_from(plain);
    value("x")->first_use->next = NULL;
    assert_invalid("the uses of 'x'");
}

START_TEST(holds_nodes_to_the_imports) {
    start_from(plain);
    oc_node_set_operator(node("a"), "Relu", 6);
    assert_invalid("written for opset 6, but its graph imports opset 13");

    start_from(plain);
    oc_graph_add_node(oc_model_graph(model), NULL, "com.example", "Op", 0, NULL, 1);
    assert_invalid("no opset of the domain 'com.example'");
}

START_TEST(holds_nodes_to_their_schemas) {
    start_from(plain);
    oc_node_set_input(node("a"), 1, value("x"));
    assert_invalid("it has 2 inputs, but takes at most 1");

    start_from(plain);
    oc_node_set_input(node("y"), 0, NULL);
    assert_invalid("the required input 'A' is omitted");

    start_from(plain);
    oc_node_set_int(node("y"), "broadcast", 1);
    assert_invalid("has no attribute 'broadcast'");

    start_from(plain);
    oc_node_set_float(node("b"), "axis", 0);
    assert_invalid("'axis' must be of type int, not float");

    start_from(plain);
    oc_node_remove_attr(node("b"), "axis");
    assert_invalid("the required attribute 'axis' is missing");

    assert_refused(MODEL(13, g (float x) => (float y) { y = Elu<alpha: float = @a>(x) }),
                   "outside a function");
}

START_TEST(fits_subgraphs_to_their_nodes) {
    start_from(branching);
    oc_graph *branch = oc_node_subgraph(node("a"), 0);
    oc_graph_add_output(branch, oc_graph_output(branch, 0));
    assert_invalid("its 'then_branch' has 2 outputs, but needs 1");

    assert_refused(MODEL(13, g (int64 n, bool c, float x) => (float y) {
        y = Loop<body = b (int64 i, bool go) => (bool on, float z) {
            on = Identity(go) z = Neg(x)
        }>(n, c, x)
    }), "its 'body' has 2 inputs, but needs 3");
    assert_refused(MODEL(13, g (float[2] x) => (float[2] y) {
        y = Scan<num_scan_inputs = 2, body = b (float e) => (float z) { z = Neg(e) }>(x)
    }), "num_scan_inputs is 2");
}

START_TEST(bounds_nesting) {
    start_from(plain);
    oc_graph *graph = oc_model_graph(model);
    oc_error error = {0};
    for (int depth = 0; depth <= OC_DEEPEST_NESTING; depth++) {
        assert_ok(oc_model_validate(model, &error), error);
        graph = oc_node_set_graph(oc_graph_add_node(graph, NULL, "", "Foreign", 0, NULL, 1), "g");
    }
    assert_invalid("nested more than 32 deep");

    assert_refused(TEXT(<ir_version: 10, opset_import: ["" : 13, "f" : 1]>
        g (float x) => (float y) { y = f.Ping(x) }
        <domain: "f", opset_import: ["f" : 1]> Ping (a) => (b) { b = f.Pong(a) }
        <domain: "f", opset_import: ["f" : 1]> Pong (a) => (b) { b = f.Ping(a) }
    ), "calls itself");
}

START_TEST(accepts_what_it_cannot_judge) {
    start_from(MODEL(13, g (float[2] x, float[1] s) => (float[N] y) {
        a = Upsample(x, s) b = Relu<__hint = 1>(a) y = Unheard<of = 1>(b, "", b)
    }));
    oc_model_free(model);
}

SUITE(refuses_a_value_out_of_scope, refuses_bad_names_and_use_lists, holds_nodes_to_the_imports,
      holds_nodes_to_their_schemas, fits_subgraphs_to_their_nodes, bounds_nesting,
      accepts_what_it_cannot_judge)
