/* A file that is no valid model gets one message, with its path and the cause. */
#include "fixtures.h"

// clang-format off
static Onnx__ModelProto *good_model(void) {
    return message_of(MODEL(13,
        g (float[2] x, bool c) => (float[2] y)
        <float[2] w = {1, 2}> {
            a = Softmax <axis = 0> (x)
            y = If(c) <
                then_branch = t () => (float[2] p) { p = Add(a, w) },
                else_branch = e () => (int8[1] q) { q = Constant <value = int8[1] {3}> () }
            >
        }));
}

START_TEST(refuses_what_is_no_file) {
    assert_path_refused(scratch_path("absent.onnx"), "no such file");
    assert_path_refused(scratch_path("."), "is a folder");
    assert_refused(BYTES(""), "is empty");
}

START_TEST(says_what_a_foreign_file_is) {
    assert_refused(BYTES("PK\3\4\24\0"), "PyTorch");
    assert_refused(BYTES("\x89HDF\r\n\x1a\n"), "HDF5");
    assert_refused(BYTES("\x1c\0\0\0TFL3"), "TFLite");
    assert_refused(BYTES("\n\n<!DOCTYPE html>"), "HTML");
    assert_refused(BYTES("<\n  ir_version: 8\n>"), ".onnxtxt");
    assert_refused(BYTES("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull");
    assert_refused(BYTES("some words\n"), "not an ONNX model");
    assert_refused(BYTES("\x08\x07"), "has no graph");
}

START_TEST(refuses_every_cut_inside_the_graph) {
    Onnx__ModelProto *proto = good_model();
    proto->n_opset_import = 0;
    oc_string whole = packed(proto);
    for (size_t size = 1; size < whole.size; size++)
        assert_refused((oc_string){whole.bytes, size}, "cut short");
}

START_TEST(refuses_faults_in_the_graph) {
    static const struct {
        const char *text, *message;
    } cases[] = {
        {MODEL(13, g (float x) => (float y) { y = Neg(z) }), "its input 'z' is not defined"},
        {MODEL(13, g (float x) => (float y) { z = Neg(x) }), "the output 'y' is not defined"},
        {MODEL(13,
            g (float x) => (float y) {
                y = Neg(x)
                y = Abs(x)
            }),
            "'y' is defined twice"},
        {MODEL(13, g () => (float w) <float w = {1}, float w = {2}> {}), "'w' is defined twice"},
        {MODEL(13,
            g () => (float y) {
                y = Neg(z)
                z = Neg(y)
            }),
            "cycle"},
        {MODEL(13, g (float x) => (float y) { y = Add(x) }), "Add node"},
        {MODEL(0, g (float x) => (float x) {}), "opsets start at 1"},
    };
    for (size_t i = 0; i < OC_COUNT(cases); i++)
        assert_refused(packed(message_of(cases[i].text)), cases[i].message);
}
// clang-format on

START_TEST(refuses_faults_in_attributes) {
    Onnx__ModelProto *proto = good_model();
    Onnx__AttributeProto *axis = proto->graph->node[0]->attribute[0];
    APPEND(proto->graph->node[0], attribute, axis);
    assert_refused(packed(proto), "attribute 'axis' is given twice");
    axis->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__TENSOR;
    assert_refused(packed(proto), "not of the type that it states");
    axis->has_i = false;
    assert_refused(packed(proto), "has no value");
    axis->type = (Onnx__AttributeProto__AttributeType)50;
    assert_refused(packed(proto), "unknown type 50");
}

/* The bytes as a length-prefixed field with a one-byte tag. */
static oc_string wrapped(char tag, oc_string inner) {
    oc_text outer = {test_arena()};
    const char prefix[] = {tag, (char)(inner.size | 0x80), (char)(inner.size >> 7 | 0x80),
                           (char)(inner.size >> 14 | 0x80), (char)(inner.size >> 21)};
    oc_text_append(&outer, prefix, sizeof prefix);
    oc_text_append(&outer, inner.bytes, inner.size);
    return (oc_string){outer.bytes, outer.size};
}

enum { MODEL_GRAPH = 0x3a, GRAPH_NODE = 0x0a, NODE_ATTRIBUTE = 0x2a, ATTRIBUTE_GRAPH = 0x32 };

START_TEST(refuses_what_would_break_the_decoder) {
    assert_refused(BYTES("\x3a\0\x3a\0"), "a field is given twice at byte 2");
    assert_refused(BYTES("\x3a\5\x12\3a\0b"), "a string holds a NUL at byte 2");
    assert_refused(BYTES("\x38\1"), "wrong encoding at byte 0");

    oc_string graph = BYTES("");
    for (int depth = 0; depth < 100; depth++)
        graph = wrapped(GRAPH_NODE, wrapped(NODE_ATTRIBUTE, wrapped(ATTRIBUTE_GRAPH, graph)));
    assert_refused(wrapped(MODEL_GRAPH, graph), "more than 128 deep");
}

START_TEST(bounds_the_memory_of_decoding) {
    enum { SIZE = 1 << 21 };
    char *attributes = oc_arena_alloc(test_arena(), SIZE);
    for (size_t i = 0; i < SIZE; i += 2)
        attributes[i] = NODE_ATTRIBUTE;
    assert_refused(wrapped(MODEL_GRAPH, wrapped(GRAPH_NODE, (oc_string){attributes, SIZE})),
                   "too much memory");
}

START_TEST(a_damaged_model_is_refused_or_can_be_saved) {
    oc_string whole = packed(good_model());
    char *damaged = oc_arena_copy(test_arena(), whole.bytes, whole.size);
    for (size_t bit = 0; bit < 8 * whole.size; bit++) {
        oc_error error = {0};
        size_t size = 0;
        damaged[bit / 8] ^= (char)(1 << bit % 8);
        oc_model *model = oc_model_load_bytes(damaged, whole.size, &error);
        void *bytes = model ? oc_model_save_bytes(model, &size, &error) : NULL;
        assert_ok(model ? bytes != NULL : error.status != OC_OK, error);
        free(bytes);
        oc_model_free(model);
        damaged[bit / 8] = whole.bytes[bit / 8];
    }
}

SUITE(refuses_what_is_no_file, says_what_a_foreign_file_is, refuses_every_cut_inside_the_graph,
      refuses_faults_in_the_graph, refuses_faults_in_attributes,
      refuses_what_would_break_the_decoder, bounds_the_memory_of_decoding,
      a_damaged_model_is_refused_or_can_be_saved)
