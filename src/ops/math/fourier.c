/* DFT and STFT. The last axis of a signal holds its one real or two complex parts. */
#include "ops/math/fft.h"
#include "ops/math/lanes.h"

static oc_dim onesided_bins(oc_dim length) {
    return oc_dim_add(oc_dim_floor_div(length, oc_dim_of(2)), oc_dim_of(1));
}

static bool check_parts(oc_call *call, oc_dim parts, bool is_onesided, bool is_inverse) {
    if (oc_dim_differs(parts, oc_dim_of(1)) && oc_dim_differs(parts, oc_dim_of(2)))
        return oc_call_fail(
            call, "the last size is %s, and must be 1 for a real or 2 for a complex signal",
            oc_dim_describe(call->arena, parts));
    if (is_onesided && oc_dim_is(parts, is_inverse ? 1 : 2))
        return oc_call_fail(call, "a one-sided %s",
                            is_inverse ? "inverse needs a complex input"
                                       : "transform needs a real input");
    return true;
}

static double complex sample_at(const double *x, int64_t index, int64_t parts) {
    double complex sample = 0;
    memcpy(&sample, x + index * parts, (size_t)parts * sizeof *x);
    return sample;
}

enum { DFT_LENGTH = 1, DFT_AXIS = 2 };

typedef struct {
    bool is_inverse, is_onesided;
    int64_t axis; /* -1 while it is not known */
    oc_dim length;
} dft;

static bool read_dft(oc_call *call, dft *d) {
    *d = (dft){oc_call_int(call, "inverse", 0) != 0, oc_call_int(call, "onesided", 0) != 0, -1};
    int64_t rank = oc_input_rank(call, 0);
    int64_t axis = oc_call_int(call, "axis", -2);
    if (oc_has_input(call, DFT_AXIS) && !oc_dim_is_number(oc_scalar_dim(call, DFT_AXIS), &axis))
        return true;
    if (!oc_call_axis(call, axis, rank, &d->axis))
        return false;
    if (d->axis == rank - 1)
        return oc_call_fail(call,
                            "the last axis holds the parts of a number, and cannot be transformed");
    d->length = oc_input_dims(call, 0)[d->axis];
    if (oc_has_input(call, DFT_LENGTH))
        d->length = oc_scalar_dim(call, DFT_LENGTH);
    else if (d->is_inverse && d->is_onesided)
        d->length = oc_dim_mul(oc_dim_sub(d->length, oc_dim_of(1)), oc_dim_of(2));
    return oc_expect_at_least(call, "the length of the transform", d->length, 1);
}

static bool infer_dft(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    const oc_dim *given = oc_input_dims(call, 0);
    dft d;
    if (!oc_expect_rank(call, 0, 2, INT64_MAX) || !oc_expect_scalar(call, DFT_LENGTH) ||
        !oc_expect_scalar(call, DFT_AXIS) || !read_dft(call, &d) ||
        !check_parts(call, given[rank - 1], d.is_onesided, d.is_inverse))
        return false;
    bool resizes = d.is_onesided || oc_has_input(call, DFT_LENGTH);
    oc_dim *dims = oc_set_output_shape(call, 0, rank, d.axis < 0 && resizes ? NULL : given);
    if (d.axis >= 0)
        dims[d.axis] = d.is_onesided && !d.is_inverse ? onesided_bins(d.length) : d.length;
    dims[rank - 1] = oc_dim_of(d.is_onesided && d.is_inverse ? 1 : 2);
    return true;
}

/* The first and the middle bin of a real signal are real, without any noise. */
static void clear_imaginary(const oc_fft *fft, int64_t parts) {
    if (parts == 1)
        fft->signal[0] = creal(fft->signal[0]);
    if (parts == 1 && fft->length % 2 == 0)
        fft->signal[fft->length / 2] = creal(fft->signal[fft->length / 2]);
}

static void transform(const dft *d, const oc_fft *fft) {
    for (int64_t i = fft->length / 2 + 1; d->is_inverse && d->is_onesided && i < fft->length; i++)
        fft->signal[i] = conj(fft->signal[fft->length - i]);
    if (d->is_inverse)
        oc_fft_inverse(fft);
    else
        oc_fft_forward(fft);
}

static bool run_dft(oc_call *call, oc_tensor *y) {
    const oc_tensor *x = oc_input(call, 0);
    const double *samples = oc_input_as(call, 0, OC_DOUBLE);
    dft d;
    oc_fft fft;
    int64_t length = 0;
    if (!samples || !read_dft(call, &d) || !oc_dim_is_number(d.length, &length) ||
        !oc_fft_new(call, length, &fft))
        return false;
    int64_t last = x->rank - 1;
    int64_t stride = oc_product(x->dims + d.axis + 1, last - d.axis - 1);
    oc_lanes in = {.length = x->dims[d.axis], .stride = stride};
    oc_lanes out = {.length = y->dims[d.axis], .stride = stride};
    for (int64_t lane = 0; lane < y->count / y->dims[last] / out.length; lane++) {
        int64_t from = oc_lane_start(&in, lane);
        int64_t to = oc_lane_start(&out, lane);
        for (int64_t i = 0; i < length; i++)
            fft.signal[i] =
                i < in.length ? sample_at(samples, from + i * stride, x->dims[last]) : 0;
        transform(&d, &fft);
        clear_imaginary(&fft, x->dims[last]);
        for (int64_t i = 0; i < out.length; i++)
            oc_tensor_write(y, (to + i * stride) * y->dims[last], y->dims[last], OC_DOUBLE,
                            &fft.signal[i]);
    }
    return true;
}

enum { FRAME_STEP = 1, WINDOW = 2, FRAME_LENGTH = 3 };

static bool read_frame_length(oc_call *call, oc_dim *length) {
    *length =
        oc_has_input(call, FRAME_LENGTH) ? oc_scalar_dim(call, FRAME_LENGTH) : oc_dim_unknown();
    if (oc_has_input(call, WINDOW)) {
        if (!oc_expect_rank(call, WINDOW, 1, 1) ||
            !oc_unify(call, "the lengths of the window and of a frame",
                      oc_input_dims(call, WINDOW)[0], *length, length))
            return false;
    } else if (!oc_has_input(call, FRAME_LENGTH)) {
        *length = oc_input_dims(call, 0)[1];
    }
    return oc_expect_at_least(call, "the length of a frame", *length, 1);
}

/* PyTorch exports a real signal without its last axis, and onnxruntime accepts that. */
static bool infer_stft(oc_call *call) {
    const oc_dim *signal = oc_input_dims(call, 0);
    bool is_onesided = oc_call_int(call, "onesided", 1) != 0;
    oc_dim step = oc_scalar_dim(call, FRAME_STEP);
    oc_dim length;
    if (!oc_expect_rank(call, 0, 2, 3) || !oc_expect_scalar(call, FRAME_STEP) ||
        !oc_expect_scalar(call, FRAME_LENGTH) || !read_frame_length(call, &length) ||
        !oc_expect_at_least(call, "the step between frames", step, 1) ||
        (oc_input_rank(call, 0) == 3 && !check_parts(call, signal[2], is_onesided, false)))
        return false;
    if (oc_dim_less(signal[1], length))
        return oc_call_fail(call, "the signal is shorter than a frame");
    oc_dim frames = oc_dim_add(oc_dim_floor_div(oc_dim_sub(signal[1], length), step), oc_dim_of(1));
    oc_dim dims[] = {signal[0], frames, is_onesided ? onesided_bins(length) : length, oc_dim_of(2)};
    oc_set_output_shape(call, 0, OC_COUNT(dims), dims);
    return true;
}

static bool run_stft(oc_call *call, oc_tensor *y) {
    const oc_tensor *x = oc_input(call, 0);
    const double *samples = oc_input_as(call, 0, OC_DOUBLE);
    const double *window = NULL;
    if (!samples ||
        (oc_has_input(call, WINDOW) && !(window = oc_input_as(call, WINDOW, OC_DOUBLE))))
        return false;
    oc_dim frame_length;
    oc_fft fft;
    int64_t length = 0;
    if (!read_frame_length(call, &frame_length) || !oc_dim_is_number(frame_length, &length) ||
        !oc_fft_new(call, length, &fft))
        return false;
    int64_t step = oc_tensor_int(oc_input(call, FRAME_STEP), 0);
    int64_t parts = x->rank == 3 ? x->dims[2] : 1;
    int64_t frames = y->dims[1];
    for (int64_t frame = 0; frame < y->dims[0] * frames; frame++) {
        int64_t first = frame / frames * x->dims[1] + frame % frames * step;
        for (int64_t i = 0; i < length; i++)
            fft.signal[i] = sample_at(samples, first + i, parts) * (window ? window[i] : 1);
        oc_fft_forward(&fft);
        clear_imaginary(&fft, parts);
        oc_tensor_write(y, frame * y->dims[2] * 2, y->dims[2] * 2, OC_DOUBLE, fft.signal);
    }
    return true;
}

static double work_of_spectrum(const oc_call *call) {
    double count = fmax(oc_result_count(call), oc_count_of(call, 0));
    return count * log2(count + 2);
}

const oc_operator oc_fourier_ops[] = {
    OC_OP("DFT", OC_OTHER, infer_dft, run_dft, OC_BLURS, .work = work_of_spectrum,
          OC_FORGETS(OC_SIGN_OF_ZERO), .map_axes = oc_map_mixing),
    OC_OP("STFT", OC_OTHER, infer_stft, run_stft, OC_BLURS, .work = work_of_spectrum,
          OC_FORGETS(OC_SIGN_OF_ZERO)),
    {0},
};
