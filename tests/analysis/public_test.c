/* Ranges, diffs and diagnoses, as a caller of the library reads them. */
#include "onnxclean/onnxclean.h"
#include "support.h"

#include <string.h>

// clang-format off
static const char dequantized[] = MODEL(18,
    g (int8[N, 2] x) => (float[N, 2] y) <float scale = {0.5}, float[2] gain = {2, 0}> {
        d = DequantizeLinear(x, scale)
        [gate] y = Mul(d, gain)
    });
static const char shifted[] = MODEL(19,
    g (int8[N, 2] x) => (float[N, 2] y) <float scale = {0.5}, float[2] gain = {2, 0}> {
        d = DequantizeLinear(x, scale)
        [gate] y = Add(d, gain)
    });
static const char split[] = MODEL(18,
    g (float[N, 4] x) => (float[N, 2] y, float[N, 2] z) {
        [halve] y, z = Split<axis = 1, num_outputs = 2>(x)
    });
// clang-format on

START_TEST(ranges_outlive_their_model) {
    oc_error error;
    oc_model *model = parse_model(dequantized);
    oc_range_analysis *analysis =
        oc_range_analysis_new(model, 1, &(oc_input_bounds){"x", -3, 5}, &error);
    assert_ok(analysis, error);
    oc_model_free(model);
    ck_assert_str_eq(oc_range_analysis_value(analysis, 0), "x");
    ck_assert_ptr_null(oc_range_analysis_value(analysis, 5));
    oc_value_range r;
    ck_assert(oc_range_analysis_read(analysis, "d", OC_ALL_CHANNELS, &r));
    ck_assert(r.low == -1.5 && r.high == 2.5 && r.scale == 0.5 && r.bias == 0 && !r.is_whole);
    ck_assert(oc_range_analysis_read(analysis, "y", 0, &r));
    ck_assert(r.low == -3 && r.high == 5 && r.is_whole && r.channel_axis == 1);
    ck_assert(oc_range_analysis_read(analysis, "y", 1, &r) && r.low == 0 && r.high == 0);
    ck_assert(!oc_range_analysis_read(analysis, "y", 2, &r));
    ck_assert(!oc_range_analysis_read(analysis, "y", -2, &r));
    ck_assert(!oc_range_analysis_read(analysis, "none", OC_ALL_CHANNELS, &r));
    oc_range_analysis_free(analysis);
}

START_TEST(a_diff_lists_nodes_and_the_interface) {
    oc_model *first = parse_model(dequantized), *second = parse_model(shifted);
    oc_diff *diff = oc_diff_new(first, second);
    ck_assert_str_eq(oc_diff_interface(diff, 0), "opset of ai.onnx: 18 -> 19");
    ck_assert_ptr_null(oc_diff_interface(diff, 1));
    const oc_node_change *gone = oc_diff_node(diff, 0), *added = oc_diff_node(diff, 1);
    ck_assert(gone->fate == OC_NODE_REMOVED && oc_node_is(gone->nodes[0], "Mul"));
    ck_assert(added->fate == OC_NODE_ADDED && oc_node_is(added->nodes[1], "Add"));
    ck_assert_ptr_null(oc_diff_node(diff, 2));
    oc_diff_free(diff);
    oc_model_free(second);
    oc_model_free(first);
}

START_TEST(a_diagnosis_gives_each_finding_its_cure) {
    oc_error error;
    oc_model *model = parse_model(split);
    oc_profile *profile = oc_profile_open("burn", &error);
    oc_diagnosis *diagnosis = oc_diagnosis_new(model, profile, 0, NULL);
    oc_model_free(model);
    ck_assert(!oc_diagnosis_accepts(diagnosis) && !oc_diagnosis_defect(diagnosis, 0));
    oc_effect effect = OC_EFFECT_COUNT;
    oc_cure cure = OC_CURE_NONE;
    ck_assert(strstr(oc_diagnosis_finding(diagnosis, 0, &effect), "fails on Split node 'halve'"));
    ck_assert_str_eq(oc_diagnosis_cure(diagnosis, 0, &cure), "-p burn");
    ck_assert(effect == OC_EFFECT_REFUSED && cure == OC_CURE_PIPELINE);
    ck_assert_str_eq(oc_diagnosis_place(diagnosis, 0, 0), "halve");
    ck_assert(!oc_diagnosis_place(diagnosis, 0, 1) && !oc_diagnosis_place(diagnosis, 99, 0));
    ck_assert(!oc_diagnosis_finding(diagnosis, 99, &effect));
    ck_assert(!oc_diagnosis_cure(diagnosis, 99, &cure) && cure == OC_CURE_NONE);
    oc_diagnosis_free(diagnosis);
    oc_profile_free(profile);
}

START_TEST(a_diagnosis_needs_no_importer) {
    oc_model *model = parse_model(split);
    oc_node_set_int(oc_model_first_node(model), "depth", 1);
    oc_diagnosis *diagnosis = oc_diagnosis_new(model, NULL, 0, NULL);
    ck_assert(!oc_diagnosis_accepts(diagnosis));
    ck_assert(strstr(oc_diagnosis_defect(diagnosis, 0), "depth"));
    oc_diagnosis_free(diagnosis);
    oc_model_free(model);
}

SUITE(ranges_outlive_their_model, a_diff_lists_nodes_and_the_interface,
      a_diagnosis_gives_each_finding_its_cure, a_diagnosis_needs_no_importer)
