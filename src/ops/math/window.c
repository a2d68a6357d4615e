/* The weights that go with Fourier transforms: cosine windows and the mel filter bank. */
#include "ops/family.h"

/* The window is alpha - beta cos(t) + gamma cos(2t). */
typedef struct {
    double alpha, beta, gamma;
} cosines;

static bool infer_datatype(oc_call *call) {
    oc_dtype dtype = OC_UNDEFINED;
    for (size_t i = 0; i < call->input_count; i++)
        if (!oc_expect_scalar(call, i))
            return false;
    return oc_call_dtype(call, "output_datatype", OC_FLOAT, &dtype) &&
           oc_set_checked_dtype(call, dtype);
}

static bool infer_window(oc_call *call) {
    oc_dim size = oc_scalar_dim(call, 0);
    oc_set_output_shape(call, 0, 1, &size);
    return infer_datatype(call) && oc_expect_at_least(call, "the size", size, 0);
}

static bool run_window(oc_call *call, oc_tensor *y) {
    cosines c = *(const cosines *)call->op->data;
    if (oc_call_attr(call, "alpha") && oc_call_attr(call, "beta"))
        c = (cosines){oc_call_float(call, "alpha", 0), oc_call_float(call, "beta", 0)};
    double period = (double)(y->count - !oc_call_int(call, "periodic", 1));
    for (int64_t i = 0; i < y->count; i++) {
        double angle = 2 * M_PI * (double)i / period;
        double weight = c.alpha - c.beta * cos(angle) + c.gamma * cos(2 * angle);
        oc_tensor_write(y, i, 1, OC_DOUBLE, &weight);
    }
    return true;
}

enum { BANDS, DFT_LENGTH, SAMPLE_RATE, LOWER_EDGE, UPPER_EDGE };

static bool infer_mel(oc_call *call) {
    oc_dim length = oc_scalar_dim(call, DFT_LENGTH);
    oc_dim dims[] = {oc_dim_add(oc_dim_floor_div(length, oc_dim_of(2)), oc_dim_of(1)),
                     oc_scalar_dim(call, BANDS)};
    oc_set_output_shape(call, 0, OC_COUNT(dims), dims);
    return infer_datatype(call) && oc_expect_at_least(call, "the number of bands", dims[1], 0) &&
           oc_expect_at_least(call, "the length of the transform", length, 0) &&
           oc_expect_at_least(call, "the sample rate", oc_scalar_dim(call, SAMPLE_RATE), 1);
}

static double scalar(const oc_call *call, size_t index) {
    return oc_tensor_real(oc_input(call, index), 0);
}

/* The bin of one of the points that divide the range evenly on the mel scale. Band k rises from
 * point k to k + 1, and falls to k + 2. As in ONNX's tests, the last is a step short of the edge.
 */
static double bin_of_point(const oc_call *call, int64_t point) {
    const double knee = 700; /* mels are proportional to log(1 + hertz / knee) */
    double low = log1p(scalar(call, LOWER_EDGE) / knee);
    double step = (log1p(scalar(call, UPPER_EDGE) / knee) - low) / (scalar(call, BANDS) + 2);
    double hertz = knee * expm1(low + (double)point * step);
    return floor((scalar(call, DFT_LENGTH) + 1) * hertz / scalar(call, SAMPLE_RATE));
}

static bool run_mel(oc_call *call, oc_tensor *y) {
    for (int64_t band = 0; band < y->dims[1]; band++) {
        double start = bin_of_point(call, band);
        double peak = bin_of_point(call, band + 1);
        double end = bin_of_point(call, band + 2);
        if (!(start >= 0 && start <= peak && peak <= end && end < (double)y->dims[0]))
            return oc_call_fail(call,
                                "the edges must ascend, from 0 to half the sample rate at most");
        for (int64_t bin = (int64_t)start; bin <= (int64_t)end; bin++) {
            double foot = (double)bin < peak ? start : end;
            double weight = (double)bin == peak ? 1 : fabs(((double)bin - foot) / (peak - foot));
            oc_tensor_write(y, bin * y->dims[1] + band, 1, OC_DOUBLE, &weight);
        }
    }
    return true;
}

#define WINDOW(name, ...)                                                                          \
    OC_OP(name, OC_GENERATOR, infer_window, run_window, OC_ANY_RANK,                               \
          .data = &(const cosines){__VA_ARGS__})

const oc_operator oc_window_ops[] = {
    WINDOW("BlackmanWindow", 0.42, 0.5, 0.08),
    WINDOW("HammingWindow", 25.0 / 46, 21.0 / 46),
    WINDOW("HannWindow", 0.5, 0.5),
    OC_OP("MelWeightMatrix", OC_GENERATOR, infer_mel, run_mel, OC_ANY_RANK),
    {0},
};
