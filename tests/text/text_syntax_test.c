/* The text syntax: what is read, how it is written back, and what is refused. */
#include "support.h"

#include "io/text/text.h"

#include <math.h>

static oc_arena arena;

static Onnx__ModelProto *parse(const char *text) {
    oc_error error = {0};
    Onnx__ModelProto *model = oc_text_parse(&arena, text, strlen(text), &error);
    assert_ok(model, error);
    return model;
}

static const char *print(const Onnx__ModelProto *model) {
    oc_error error = {0};
    oc_text text = {&arena};
    assert_ok(oc_text_print(model, &text, &error), error);
    return oc_text_string(&text);
}

static const char *graph_with(const char *declarations, const char *nodes) {
    return oc_arena_format(&arena, "g () => () <%s> {%s}", declarations, nodes);
}

/* The model is printed with `part` in it, and reads back as it was. */
static void assert_prints(const Onnx__ModelProto *model, const char *part) {
    const char *printed = print(model);
    assert_contains(printed, part);
    ck_assert_str_eq(print(parse(printed)), printed);
}

static void assert_refused(const char *text, const char *message_part) {
    oc_error error = {0};
    ck_assert_msg(!oc_text_parse(&arena, text, strlen(text), &error), "%s is accepted", text);
    assert_contains(error.message, message_part);
}

static void assert_unprintable(const Onnx__ModelProto *model, const char *message_part) {
    oc_error error = {0};
    ck_assert(!oc_text_print(model, &(oc_text){&arena}, &error));
    ck_assert_int_eq(error.status, OC_ERROR_UNSUPPORTED);
    assert_contains(error.message, message_part);
}

static const char whole_model[] =
    "<\n"
    "  ir_version: 10,\n"
    "  opset_import: [\"\" : 21, \"my.ops\" : 1],\n"
    "  producer_name: \"a \\\"b\\\" \\\\\",\n"
    "  producer_version: \"1\",\n"
    "  domain: \"d\",\n"
    "  model_version: 3,\n"
    "  doc_string: \"two\nlines # kept\",\n"
    "  metadata_props: [\"k\": \"v\"]\n"
    ">\n"
    "\"main graph\" (float[N,\"2*N\",?,3] \"x:0\", bool c) => (float[] y) <\n"
    "  float[2] w = {1.5, -2.0},\n"
    "  int64 \"seq\"\n"
    "> {\n"
    "  [\"a/b\"] \"seq\", \"\" = my.ops.F:fast(\"x:0\", \"\", w) <k = 2>\n"
    "  y = If(c) <then_branch = yes () => (t) {\n"
    "    t = Identity(w)\n"
    "  }>\n"
    "}\n"
    "\n"
    "<\n"
    "  opset_import: [\"\" : 21],\n"
    "  domain: \"my.ops\",\n"
    "  overload: \"fast\"\n"
    ">\n"
    "F <k, slope = 0.5> (a) => (b) <\n"
    "  float[] a\n"
    "> {\n"
    "  b = LeakyRelu(a) <alpha: float = @slope>\n"
    "}\n";

START_TEST(a_whole_model_is_written_as_it_was_read) {
    Onnx__ModelProto *model = parse(whole_model);
    ck_assert_str_eq(model->producer_name, "a \"b\" \\");
    const Onnx__NodeProto *node = model->graph->node[0];
    ck_assert_str_eq(node->name, "a/b");
    ck_assert_str_eq(node->domain, "my.ops");
    ck_assert_str_eq(node->op_type, "F");
    ck_assert_str_eq(node->overload, "fast");
    ck_assert_str_eq(model->functions[0]->node[0]->attribute[0]->ref_attr_name, "slope");
    ck_assert_str_eq(print(model), whole_model);
}
END_TEST

START_TEST(spacing_comments_and_line_ends_do_not_matter) {
    const char *plain = print(parse("g (float[2] x) => (y) { y = a.b.Op<k = -1>(x) }"));
    ck_assert_str_eq(print(parse("g(float[2]x)=>(y){y=a.b.Op(x)<k=-1>}")), plain);
    ck_assert_str_eq(print(parse("\xef\xbb\xbf# one\r\ng ( float [ 2 ] x ) = > ( y ) # \"two\r\n"
                                 "{ y = a . b . Op < k : int = - 1 > ( x , ) } # end")),
                     plain);
}
END_TEST

START_TEST(every_type_survives) {
    const char *types[] = {"float",
                           "undefined[]",
                           "float8e4m3fnuz[0,-1]",
                           "seq(map(string, double[?]))",
                           "optional(seq())",
                           "sparse_tensor(int4[a,2])",
                           "opaque(my.domain, thing)",
                           "opaque()"};
    for (size_t i = 0; i < OC_COUNT(types); i++) {
        const char *value = oc_arena_format(&arena, "%s v", types[i]);
        assert_prints(parse(graph_with(value, "")), value);
    }
}
END_TEST

START_TEST(every_attribute_survives) {
    const char *attributes[] = {"<a = -9223372036854775808>",
                                "<a = -0.0>",
                                "<a = [inf, -inf, nan, -nan, 1e-07]>",
                                "<a = [\"\", \"x\"]>",
                                "<a: strings = []>",
                                "<a = @b>",
                                "<a = int8[1] {-128}>",
                                "<a = float t = {1.0}>",
                                "<a = [bool {1}, string[0] {}]>",
                                "<a = seq(float[2]), b = [float, int64[]]>",
                                "<a = [one () => () {\n  }, two () => () {\n  }]>"};
    for (size_t i = 0; i < OC_COUNT(attributes); i++) {
        const char *node = oc_arena_format(&arena, "y = Op() %s", attributes[i]);
        assert_prints(parse(graph_with("", node)), node);
    }
    assert_prints(parse(graph_with("", "y = Op<a: float = 1, b = [0.5, 2]>()")),
                  "<a = 1.0, b = [0.5, 2.0]>");
}
END_TEST

START_TEST(omitted_operands_and_names_like_types) {
    assert_prints(parse(graph_with("", ", b = Op(, x, , y,)")), "\"\", b = Op(\"\", x, \"\", y)");
    assert_prints(parse("g (map, float float) => (nan) {}"),
                  "(\"map\", float \"float\") => (\"nan\")");
}
END_TEST

START_TEST(an_input_with_data_is_also_an_initializer) {
    const Onnx__GraphProto *graph = parse("g (uint64 x = {18446744073709551615}) => () {}")->graph;
    ck_assert_uint_eq(graph->n_input, 1);
    ck_assert_str_eq(graph->initializer[0]->name, "x");
    ck_assert_uint_eq(graph->initializer[0]->uint64_data[0], UINT64_MAX);
}
END_TEST

START_TEST(a_float_is_rounded_only_once) {
    const Onnx__GraphProto *graph = parse(graph_with("float w = {7.038531e-26}", ""))->graph;
    ck_assert(graph->initializer[0]->float_data[0] == 7.038531e-26F);
}
END_TEST

static void assert_raw_prints(const char *type, const void *bytes, size_t size,
                              const char *elements) {
    Onnx__ModelProto *model = parse(graph_with(oc_arena_format(&arena, "%s w = {}", type), ""));
    uint8_t *unaligned = (uint8_t *)oc_arena_alloc(&arena, size + 1) + 1;
    model->graph->initializer[0]->has_raw_data = true;
    model->graph->initializer[0]->raw_data =
        (ProtobufCBinaryData){size, memcpy(unaligned, bytes, size)};
    assert_prints(model, elements);
}

START_TEST(raw_data_is_written_exactly) {
    assert_raw_prints("float[3]", (float[]){0.1F, 1e-45F, -INFINITY}, 12,
                      "{0.1, 1.4013e-45, -inf}");
    assert_raw_prints("complex128", (double[]){0.1 + 0.2, 1}, 16, "{0.30000000000000004, 1.0}");
    assert_raw_prints("int64", (int64_t[]){INT64_MIN}, 8, "{-9223372036854775808}");
    assert_raw_prints("uint32", (uint32_t[]){UINT32_MAX}, 4, "{4294967295}");
    assert_raw_prints("int16[2]", (int16_t[]){-2, 3}, 4, "{-2, 3}");
    assert_raw_prints("float16", (uint16_t[]){0xbc00}, 2, "{48128}");
    assert_raw_prints("int4[3]", "\xf1\x07", 2, "{241, 7}");
    assert_raw_prints("float6e2m3[4]", "\x81\x30\x10", 3, "{1, 2, 3, 4}");
}
END_TEST

START_TEST(long_lists_keep_every_item) {
    oc_text list = {&arena};
    for (int i = 0; i < 100; i++)
        oc_text_format(&list, "%s%d", i ? "," : "int32[100] w = {", i);
    oc_text_add(&list, "}");
    const Onnx__TensorProto *tensor =
        parse(print(parse(graph_with(list.bytes, ""))))->graph->initializer[0];
    ck_assert_uint_eq(tensor->n_int32_data, 100);
    for (int i = 0; i < 100; i++)
        ck_assert_int_eq(tensor->int32_data[i], i);
}
END_TEST

START_TEST(external_data_and_odd_subgraph_names) {
    const char *external = "float[2] w = [\"location\": \"w.bin\", \"offset\": \"8\"]";
    assert_prints(parse(graph_with(external, "")), external);
    assert_prints(parse(graph_with("", "y = Op<a = \"x-1\" () => () {}>()")), "a = graph_x_1 ()");
}
END_TEST

START_TEST(errors_name_the_place_and_the_cause) {
    assert_refused("", "line 1, column 1: expected a graph but found the end of the text");
    assert_refused("g () => () {\r\n \"\xc3\xa9\" = Op(x y)\r\n}",
                   "line 2, column 13: expected ',' or ')' but found 'y'");
    assert_refused("g (flaot[2] x) => () {}", "column 4: expected a type but found 'flaot'");
    assert_refused("\"g () => () {}", "a string that is never closed");
    assert_refused("g () => () {} }", "expected a function or the end");
    assert_refused("<opset: 1> g () => () {}", "found 'opset'");
    assert_refused("g () => () {} f (float x = {1}) => () {}", "cannot have initializers");
    assert_refused(graph_with("float[N] w = {1}", ""), "fixed sizes");
    assert_refused(graph_with("int8 w = {128}", ""), "128 is out of range for int8");
    assert_refused(graph_with("int64 w = {9223372036854775808}", ""), "not a valid int64");
    assert_refused(graph_with("uint64 w = {-1}", ""), "-1 is not a valid uint64");
    assert_refused(graph_with("float w = {1e39}", ""), "1e39 is not a valid float");
    assert_refused(graph_with("float w = {1e}", ""), "1e is not a valid float");
    assert_refused(graph_with("float16 w = {1.5}", ""), "its bits, which for 1.5 are 15872");
    assert_refused(graph_with("", "y = Op<a = []>()"), "an empty list needs a kind");
    assert_refused(graph_with("", "y = Op<a = [1, 2.5]>()"), "of the kind int but found");
    assert_refused(graph_with("", "y = Op<a: int = [1]>()"), "expected a single value");
}
END_TEST

START_TEST(text_that_is_cut_short_is_never_overrun) {
    size_t graph_end = (size_t)(strstr(whole_model, "\n}\n") - whole_model) + 2;
    for (size_t size = 1; size < strlen(whole_model) - 1; size++) {
        oc_error error = {0};
        bool is_whole = size >= graph_end && size <= graph_end + 2;
        const char *text = oc_arena_copy(&arena, whole_model, size);
        ck_assert_int_eq(oc_text_parse(&arena, text, size, &error) != NULL, is_whole);
    }
}
END_TEST

START_TEST(nesting_is_capped) {
    const char *openings[] = {"seq(", "g () => () { y = If<a = "};
    for (size_t i = 0; i < OC_COUNT(openings); i++) {
        oc_text text = {&arena};
        oc_text_add(&text, openings[1]);
        for (int depth = 0; depth < 100000; depth++)
            oc_text_add(&text, openings[i]);
        assert_refused(text.bytes, "nested more than 100 deep");
    }
}
END_TEST

START_TEST(what_would_change_meaning_is_not_written) {
    Onnx__ModelProto *model = parse(graph_with("", ""));
    model->graph->n_sparse_initializer = 1;
    assert_unprintable(model, "a sparse tensor");

    model = parse(graph_with("", ""));
    model->graph->n_quantization_annotation = 1;
    assert_unprintable(model, "quantization annotations");

    model = parse(graph_with("string s = {\"ab\"}", ""));
    model->graph->initializer[0]->string_data[0].data[0] = '\0';
    assert_unprintable(model, "NUL");
}
END_TEST

SUITE(a_whole_model_is_written_as_it_was_read, spacing_comments_and_line_ends_do_not_matter,
      every_type_survives, every_attribute_survives, omitted_operands_and_names_like_types,
      an_input_with_data_is_also_an_initializer, a_float_is_rounded_only_once,
      raw_data_is_written_exactly, long_lists_keep_every_item, external_data_and_odd_subgraph_names,
      errors_name_the_place_and_the_cause, text_that_is_cut_short_is_never_overrun,
      nesting_is_capped, what_would_change_meaning_is_not_written)
