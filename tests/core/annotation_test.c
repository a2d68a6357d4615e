#include "base/text.h"
#include "onnxclean/annotation.h"
#include "support.h"

#include <math.h>

static void assert_named(oc_datatype type, const char *expected) {
    char name[OC_DATATYPE_NAME_SIZE];
    ck_assert_str_eq(oc_datatype_name(type, name), expected);
}

START_TEST(names_give_widths_and_bounds) {
    static const struct {
        const char *name, *printed;
        int bits;
        double lowest, highest, member, stranger;
    } cases[] = {
        {"UINT1", "BINARY", 1, 0, 1, 1, -1},
        {"BIPOLAR", "BIPOLAR", 1, -1, 1, -1, 0},
        {"TERNARY", "TERNARY", 2, -1, 1, 0, -2},
        {"INT1", "INT1", 1, -1, 0, -1, 1},
        {"INT4", "INT4", 4, -8, 7, -8, 0.5},
        {"UINT23", "UINT23", 23, 0, 8388607, 77, NAN},
        {"FIXED<8, 3>", "FIXED<8,3>", 8, -4, 3.96875, 0.03125, 0.015625},
        {"FIXED<4,-1>", "FIXED<4,-1>", 4, -0.25, 0.21875, 0.03125, 0.25},
        {"FLOAT<4,3>", "FLOAT<4,3,7>", 8, -480, 480, 0x1p-9, 0x1p-10},
        {"FLOAT<2,1,2>", "FLOAT<2,1,2>", 4, -3, 3, 1.5, 2.5},
    };
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_datatype type = oc_datatype_from_name(cases[i].name);
        double lowest = 0;
        double highest = 0;
        assert_named(type, cases[i].printed);
        ck_assert_int_eq(type.bits, cases[i].bits);
        ck_assert(oc_datatype_bounds(type, &lowest, &highest));
        ck_assert_msg(lowest == cases[i].lowest && highest == cases[i].highest &&
                          oc_datatype_allows(type, cases[i].member) &&
                          !oc_datatype_allows(type, cases[i].stranger),
                      "%s", cases[i].name);
    }
    assert_named(oc_datatype_from_name("SCALEDINT<8>"), "SCALEDINT<8>");
    ck_assert(oc_datatype_allows(oc_datatype_from_name("SCALEDINT<8>"), 0.3));
}
END_TEST

START_TEST(other_text_is_no_datatype) {
    static const char *const names[] = {NULL,
                                        "",
                                        "INT",
                                        "INT0",
                                        "INT-4",
                                        "int4",
                                        "INT4x",
                                        "INT99999999999999999999999",
                                        "FLOAT64",
                                        "FIXED<4,4>",
                                        "FIXED<4>",
                                        "FIXED<4,1",
                                        "FLOAT<4>",
                                        "FLOAT<99,1>",
                                        "FLOAT<4,3,7,1>",
                                        "SCALEDINT<>"};
    for (size_t i = 0; i < OC_COUNT(names); i++)
        assert_named(oc_datatype_from_name(names[i]), "");
}
END_TEST

START_TEST(the_narrowest_type_spans_a_range) {
    assert_named(oc_datatype_spanning(0, 0), "BINARY");
    assert_named(oc_datatype_spanning(3, 255), "UINT8");
    assert_named(oc_datatype_spanning(0, 256), "UINT9");
    assert_named(oc_datatype_spanning(-1, 1), "TERNARY");
    assert_named(oc_datatype_spanning(-128, 127), "INT8");
    assert_named(oc_datatype_spanning(-128, 128), "INT9");
    assert_named(oc_datatype_spanning(-1, 0x1p63), "FLOAT32");
    assert_named(oc_datatype_spanning(NAN, 1), "FLOAT32");
}
END_TEST

START_TEST(annotations_are_stored_in_the_spelling_of_qonnx) {
    oc_model *model = parse_model(MODEL(13, g (float[1,2,3] x) => (float[1,2,3] y) { y = Neg(x) }));
    oc_value *x = oc_graph_input(oc_model_graph(model), 0);
    oc_value_set_datatype(x, oc_datatype_integer(4, true));
    oc_value_set_layout(x, "NCx");
    oc_value_set_sparsity(x, "{1: {0}}");
    ck_assert_str_eq(oc_value_annotation(x, "finn_datatype"), "INT4");
    ck_assert_str_eq(oc_value_annotation(x, "tensor_layout"), "['N', 'C', 'x']");
    ck_assert_str_eq(oc_value_annotation(x, "tensor_sparsity"), "{1: {0}}");

    /* FLOAT<4,3,0> would be read with a bias of 7. */
    oc_value_set_datatype(x, oc_datatype_minifloat(4, 3, 0));
    assert_named(oc_value_datatype(x), "FLOAT32");

    oc_value_set_datatype(x, (oc_datatype){0});
    oc_value_set_layout(x, NULL);
    oc_value_set_sparsity(x, NULL);
    ck_assert(!oc_value_is_annotated(x));
    oc_model_free(model);
}
END_TEST

START_TEST(only_a_list_of_letters_is_a_layout) {
    static const char *const cases[][2] = {{"['N', 'H', 'W', 'C']", "NHWC"},
                                           {" [\"N\",'C',] ", "NC"},
                                           {"[]", ""},
                                           {"['N'"},
                                           {"['"},
                                           {"['N"},
                                           {"['NC']"},
                                           {"['N' 'C']"},
                                           {"['N\"]"},
                                           {"['N'] + ['C']"},
                                           {"list('NC')"},
                                           {""}};
    oc_model *model = parse_model(MODEL(13, g (float[1] x) => (float[1] y) { y = Neg(x) }));
    oc_value *x = oc_graph_input(oc_model_graph(model), 0);
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_value_set_annotation(x, "tensor_layout", cases[i][0]);
        const char *layout = oc_value_layout(x);
        ck_assert_pstr_eq(layout, cases[i][1]);
    }
    oc_model_free(model);
}
END_TEST

/* Each is "" where nothing is known. */
static void assert_annotations(const oc_value *value, const char *datatype, const char *layout,
                               const char *sparsity) {
    ck_assert_str_eq(oc_or_empty(oc_value_annotation(value, "finn_datatype")), datatype);
    ck_assert_str_eq(oc_or_empty(oc_value_layout(value)), layout);
    ck_assert_str_eq(oc_or_empty(oc_value_sparsity(value)), sparsity);
}

static void store(oc_value *value, int64_t rows, const double *numbers) {
    oc_error error;
    oc_tensor *tensor =
        oc_tensor_new_from_reals(OC_FLOAT, 2, (int64_t[]){rows, 2 / rows}, numbers, &error);
    oc_value_set_initializer(value, tensor);
    oc_tensor_release(tensor);
}

START_TEST(new_elements_keep_only_what_is_true_of_them) {
    oc_model *model = parse_model(MODEL(18, g () => (y) <float[1,2] w = {0, 3}> { y = Neg(w) }));
    oc_value *w = oc_graph_first_initializer(oc_model_graph(model));
    oc_value_set_datatype(w, oc_datatype_from_name("INT4"));
    oc_value_set_layout(w, "NC");
    oc_value_set_sparsity(w, "{1:{0}}");
    store(w, 1, (double[]){0, 6});
    assert_annotations(w, "INT4", "NC", "{1:{0}}");
    store(w, 1, (double[]){1, 12});
    assert_annotations(w, "", "NC", "");
    store(w, 2, (double[]){1, 12});
    assert_annotations(w, "", "", "");
    oc_model_free(model);
}
END_TEST

START_TEST(a_layout_follows_a_rearranged_interface) {
    oc_model *model = parse_model(
        MODEL(18, g (float[1,2,3] x) => (float[1,2,3] y) {
        y = Neg(x)
        t = Transpose(y)
    }));
    const oc_graph *graph = oc_model_graph(model);
    oc_value *x = oc_graph_input(graph, 0), *y = oc_graph_output(graph, 0);
    oc_value_set_layout(x, "NCW");
    oc_value_set_layout(y, "NCW");
    oc_value_set_datatype(y, oc_datatype_from_name("INT4"));
    oc_value_rearrange_input(x, 4, (int64_t[]){0, 1, 2, -1});
    oc_value_rearrange_output(y, oc_graph_find_value(graph, "t"), 3, (int64_t[]){2, 1, 0});
    assert_annotations(oc_graph_find_value(graph, "x"), "", "NCWx", "");
    assert_annotations(oc_graph_find_value(graph, "y"), "INT4", "WCN", "");
    assert_annotations(oc_graph_find_value(graph, "t"), "INT4", "NCW", "");
    oc_model_free(model);
}
END_TEST

START_TEST(an_input_that_is_an_output_is_rearranged_once) {
    oc_model *model = parse_model(MODEL(18, g (float[1,2,3] x) => (float[1,2,3] x) {}));
    oc_value *x = oc_graph_input(oc_model_graph(model), 0);
    oc_value_set_layout(x, "NCW");
    oc_value_rearrange_input(x, 3, (int64_t[]){0, 2, 1});
    oc_value_rearrange_output(x, x, 3, (int64_t[]){0, 2, 1});
    assert_annotations(x, "", "NWC", "");
    ck_assert(oc_dim_equal(oc_type_dims(oc_value_declared_type(x))[1], oc_dim_of(3)));
    oc_model_free(model);
}
END_TEST

START_TEST(a_scaled_minifloat_keeps_its_width_and_is_not_stored) {
    oc_model *model = parse_model(TEXT(
        <ir_version: 10, opset_import: ["" : 18, "qonnx.custom_op.general" : 1]>
        g (float[2,2] x) => (y)
        <float s = {0.5}, float e = {4}, float m = {3}, float bias = {7}, float top = {448}> {
            q = qonnx.custom_op.general.FloatQuant(x, s, e, m, bias, top)
            y = Transpose(q)
        }));
    oc_error error;
    assert_ok(oc_model_infer(model, &error), error);
    oc_datatype types[32];
    ck_assert_uint_le(oc_model_value_ids(model), OC_COUNT(types));
    oc_model_infer_datatypes(model, true, types);
    const oc_value *y = oc_graph_output(oc_model_graph(model), 0);
    ck_assert_int_eq(types[oc_value_id(y)].kind, OC_DATATYPE_SCALED_MINIFLOAT);
    ck_assert_int_eq(types[oc_value_id(y)].bits, 8);
    ck_assert(!oc_value_is_annotated(y));
    oc_model_free(model);
}
END_TEST

SUITE(names_give_widths_and_bounds, other_text_is_no_datatype, the_narrowest_type_spans_a_range,
      annotations_are_stored_in_the_spelling_of_qonnx, only_a_list_of_letters_is_a_layout,
      new_elements_keep_only_what_is_true_of_them, a_layout_follows_a_rearranged_interface,
      an_input_that_is_an_output_is_rearranged_once,
      a_scaled_minifloat_keeps_its_width_and_is_not_stored)
