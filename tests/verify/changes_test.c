/* A recorded change of the interface is followed, and excuses nothing but itself. Each result is
 * written with the original's interface, and then gets its records. */
#include "comparing.h"

#include "onnxclean/onnxclean.h"

static oc_value *input_of(const oc_model *model) {
    return oc_graph_input(oc_model_graph(model), 0);
}

static oc_value *output_of(const oc_model *model) {
    return oc_graph_output(oc_model_graph(model), 0);
}

typedef void recorder(oc_model *model);
static recorder *record;

static oc_comparison *verify_recorded(const oc_verifier *verifier, oc_model *original,
                                      oc_model *result, oc_error *error) {
    record(result);
    return oc_verify(verifier, original, result, error);
}

static void assert_after(recorder *change, const char *original, const char *result,
                         oc_verdict verdict, const char *part) {
    record = change;
    assert_finds(verify_recorded, oc_verifier_new(), original, result, verdict, part);
}

static void swap_input(oc_model *model) {
    oc_value_rearrange_input(input_of(model), 3, (int64_t[]){0, 2, 1});
}

static void swap_output(oc_model *model) {
    oc_value_rearrange_output(output_of(model), output_of(model), 3, (int64_t[]){0, 2, 1});
}

static void swap_both(oc_model *model) {
    swap_input(model);
    swap_output(model);
}

static void extend_both(oc_model *model) {
    const int64_t axes[] = {0, 1, 2, -1};
    oc_value_rearrange_input(input_of(model), 4, axes);
    oc_value_rearrange_output(output_of(model), output_of(model), 4, axes);
}

static void extend_and_rotate(oc_model *model) {
    const int64_t axes[] = {0, 2, 3, 1};
    extend_both(model);
    oc_value_rearrange_input(input_of(model), 4, axes);
    oc_value_rearrange_output(output_of(model), output_of(model), 4, axes);
}

static void expose_inner_value(oc_model *model) {
    oc_value_rearrange_output(output_of(model), oc_graph_find_value(oc_model_graph(model), "t"), 3,
                              (int64_t[]){0, 2, 1});
}

// clang-format off
START_TEST(rearranged_axes_are_followed) {
    const char *original = MODEL(18,
        g (float[N,3,3] x) => (float[N,3,3] y) { y = Softmax <axis = 1> (x) });
    assert_after(swap_both, original, MODEL(18,
        g (float[N,3,3] x) => (float[N,3,3] y) { y = Softmax <axis = 2> (x) }),
        OC_VERIFIED, "[N=3]");
    assert_after(swap_both, original, original, OC_MISMATCH, "output 'y' differs");
    assert_after(swap_input, original, MODEL(18,
        g (float[N,3,3] x) => (float[N,3,3] y) {
            t = Transpose <perm = [0, 2, 1]> (x)
            y = Softmax <axis = 1> (t)
        }),
        OC_VERIFIED, "");
    assert_after(swap_input, original, original, OC_MISMATCH, "output 'y' differs");
    assert_after(swap_output, original, original, OC_MISMATCH, "output 'y' differs");
    assert_after(expose_inner_value, original, MODEL(18,
        g (float[N,3,3] x) => (float[N,3,3] y) {
            y = Softmax <axis = 1> (x)
            t = Transpose <perm = [0, 2, 1]> (y)
        }),
        OC_VERIFIED, "");
    assert_after(extend_both, original, original, OC_VERIFIED, "");
    assert_after(extend_and_rotate, original, MODEL(18,
        g (float[N,3,3] x) => (float[N,3,3] y) { y = Softmax <axis = 3> (x) }),
        OC_VERIFIED, "");
    assert_after(extend_and_rotate, original, original, OC_MISMATCH, "output 'y' differs");
}
END_TEST

static void drop_middle_axis(oc_model *model) {
    oc_value_rearrange_input(input_of(model), 2, (int64_t[]){0, 2});
    oc_value_rearrange_output(output_of(model), output_of(model), 2, (int64_t[]){0, 2});
}

START_TEST(only_an_axis_of_size_one_can_be_dropped) {
    const char *thin = MODEL(18, g (float[2,1,3] x) => (float[2,1,3] y) { y = Exp(x) });
    const char *thick = MODEL(18, g (float[N,3,3] x) => (float[N,3,3] y) { y = Exp(x) });
    assert_after(drop_middle_axis, thin, thin, OC_VERIFIED, "");
    assert_after(drop_middle_axis, thick, thick, OC_MISMATCH, "input 'x'");
}
END_TEST

static void rebatch(oc_model *model, oc_dim size) {
    oc_value_rebatch_input(input_of(model), size);
    oc_value_declare(output_of(model), oc_tensor_type(model, OC_FLOAT, -1, NULL));
}

static void to_batch_of_5(oc_model *model) {
    rebatch(model, oc_dim_of(5));
}

static void to_open_batch(oc_model *model) {
    rebatch(model, oc_dim_named(model, "B"));
}

static void rebatch_and_swap(oc_model *model) {
    swap_both(model);
    to_batch_of_5(model);
}

START_TEST(a_batch_is_held_against_its_slices) {
    const char *by_row = MODEL(18,
        g (float[1,3,3] x) => (float[1,3,3] y) { y = Softmax <axis = 1> (x) });
    const char *in_pairs = MODEL(18,
        g (float[2,3,3] x) => (float[2,3,3] y) { y = Softmax <axis = 1> (x) });
    assert_after(to_batch_of_5, by_row, by_row, OC_VERIFIED, "");
    assert_after(to_open_batch, by_row, by_row, OC_VERIFIED, "[B=3]");
    assert_after(to_batch_of_5, in_pairs, in_pairs, OC_VERIFIED, "");
    assert_after(rebatch_and_swap, by_row, MODEL(18,
        g (float[1,3,3] x) => (float[1,3,3] y) { y = Softmax <axis = 2> (x) }),
        OC_VERIFIED, "");

    const char *across = MODEL(18,
        g (float[1,3,3] x) => (float[1,3,3] y) { y = Softmax <axis = 0> (x) });
    const char *baked = MODEL(18,
        g (float[1,3,3] x) => (float[1,3,3] y)
        <int64[3] s = {1, 3, 3}> { y = Reshape(x, s) });
    const char *random = MODEL(18,
        g (float[1,3,3] x) => (float[1,3,3] y) { y = RandomUniformLike(x) });
    assert_after(to_batch_of_5, across, across, OC_MISMATCH, "output 'y' differs");
    assert_after(to_open_batch, baked, baked, OC_MISMATCH, "the result fails at B=2");
    assert_after(to_batch_of_5, random, random, OC_NOT_VERIFIED,
                 "cannot be compared with its slices");
}
END_TEST

START_TEST(steps_stay_together_across_slices) {
    assert_after(to_batch_of_5, MODEL(18,
        g (float[1,3,3] x) => (float[1,3,3] y)
        <float s = {0.3}> {
            q = QuantizeLinear(x, s)
            y = DequantizeLinear(q, s)
        }),
        MODEL(18,
        g (float[1,3,3] x) => (float[1,3,3] y)
        <float s = {0.3}, float k = {1.000001}> {
            t = Mul(x, k)
            q = QuantizeLinear(t, s)
            y = DequantizeLinear(q, s)
        }),
        OC_VERIFIED, "");
}
END_TEST

static void to_single(oc_model *model) {
    oc_value_retype_input(input_of(model),
                          oc_tensor_type(model, OC_FLOAT, 1, (oc_dim[]){oc_dim_of(64)}));
    oc_value_convert_output(output_of(model), OC_FLOAT);
}

static void convert_output(oc_model *model) {
    oc_value_convert_output(output_of(model), OC_FLOAT);
}

static void note_single(oc_model *model) {
    oc_model_record_precision(model, OC_FLOAT, -1, -1);
}

static void note_coarse_single(oc_model *model) {
    oc_model_record_precision(model, OC_FLOAT, 0.01, -1);
}

START_TEST(a_lower_precision_needs_its_record) {
    const char *original = MODEL(18,
        g (double[64] x) => (double[64] y)
        <double k = {0.1}> { y = Mul(x, k) });
    const char *cast_last = MODEL(18,
        g (double[64] x) => (double[64] y)
        <double k = {0.1}> {
            m = Mul(x, k)
            y = Cast <to = 1> (m)
        });
    assert_after(convert_output, original, cast_last, OC_VERIFIED, "");
    assert_after(note_single, original, cast_last, OC_MISMATCH, "float[64] in place of double[64]");
    assert_after(to_single, original, MODEL(18,
        g (double[64] x) => (double[64] y)
        <float k = {0.1}> { y = Mul(x, k) }),
        OC_VERIFIED, "computes in float");
    assert_after(to_single, original, MODEL(18,
        g (double[64] x) => (double[64] y)
        <float k = {0.1001}> { y = Mul(x, k) }),
        OC_MISMATCH, "");

    const char *in_single = MODEL(18,
        g (double[64] x) => (double[64] y)
        <float k = {0.1}> {
            f = Cast <to = 1> (x)
            m = Mul(f, k)
            y = Cast <to = 11> (m)
        });
    const char *off_in_single = MODEL(18,
        g (double[64] x) => (double[64] y)
        <float k = {0.1001}> {
            f = Cast <to = 1> (x)
            m = Mul(f, k)
            y = Cast <to = 11> (m)
        });
    assert_finds(oc_verify, oc_verifier_new(), original, in_single, OC_MISMATCH,
                 "output 'y' differs");
    assert_after(note_single, original, in_single, OC_VERIFIED, "at rtol 0.0001 and atol 1e-06");
    assert_after(note_single, original, off_in_single, OC_MISMATCH, "");
    assert_after(note_coarse_single, original, off_in_single, OC_VERIFIED, "at rtol 0.01 ");
}
END_TEST

static void fix_at_two(oc_model *model) {
    oc_tensor *two = oc_tensor_new(OC_FLOAT, 0, NULL, (float[]){2}, &(oc_error){0});
    oc_value_fix_input(input_of(model), two);
    oc_tensor_release(two);
}

START_TEST(a_fixed_input_has_its_value_in_the_original) {
    const char *original = MODEL(18, g (float k, float[N] x) => (float[N] y) { y = Mul(x, k) });
    assert_after(fix_at_two, original, MODEL(18,
        g (float k, float[N] x) => (float[N] y) { y = Add(x, x) }),
        OC_VERIFIED, "");
    assert_after(fix_at_two, original, MODEL(18,
        g (float k, float[N] x) => (float[N] y) { y = Sum(x, x, x) }),
        OC_MISMATCH, "");
}
END_TEST

START_TEST(the_original_does_inference_too) {
    const char *original = MODEL(18,
        g (float[4,2] x) => (float[4,2] y) <float[2] m = {3, 4}, float[2] v = {5, 6}> {
            y, a, b = BatchNormalization <training_mode = 1> (x, v, m, m, v)
        });
    assert_after(oc_model_record_inference_mode, original, MODEL(18,
        g (float[4,2] x) => (float[4,2] y) <float[2] m = {3, 4}, float[2] v = {5, 6}> {
            y = BatchNormalization(x, v, m, m, v)
        }),
        OC_VERIFIED, "");
    assert_after(oc_model_record_inference_mode, original, MODEL(18,
        g (float[4,2] x) => (float[4,2] y) <float[2] m = {3, 4}, float[2] v = {5, 6}> {
            y = BatchNormalization(x, v, m, v, m)
        }),
        OC_MISMATCH, "");
    assert_after(oc_model_record_inference_mode, original, original, OC_MISMATCH, "still trains");
}
END_TEST

/* What an earlier pipeline recorded is part of the original by now. */
START_TEST(a_record_counts_once) {
    oc_model *original = parse_model(MODEL(18,
        g (float[N,3,3] x) => (float[N,3,3] y) { y = Softmax <axis = 1> (x) }));
    swap_input(original);
    note_coarse_single(original);
    oc_model *result = oc_model_clone(original);
    oc_verifier *verifier = oc_verifier_new();
    oc_comparison *comparison = oc_verify(verifier, original, result, &(oc_error){0});
    ck_assert_int_eq(oc_comparison_verdict(comparison), OC_VERIFIED);
    ck_assert_str_eq(oc_comparison_reason(comparison), "");
    oc_comparison_free(comparison);
    oc_verifier_free(verifier);
    oc_model_free(result);
    oc_model_free(original);
}
END_TEST
// clang-format on

SUITE(rearranged_axes_are_followed, only_an_axis_of_size_one_can_be_dropped,
      a_batch_is_held_against_its_slices, steps_stay_together_across_slices,
      a_lower_precision_needs_its_record, a_fixed_input_has_its_value_in_the_original,
      the_original_does_inference_too, a_record_counts_once)
