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

SUITE(names_give_widths_and_bounds, other_text_is_no_datatype, the_narrowest_type_spans_a_range,
      annotations_are_stored_in_the_spelling_of_qonnx, only_a_list_of_letters_is_a_layout)
