/* The normalizations of [batch, channel, ...] that treat each channel in its own way. */
#include "base/vector.h"
#include "ops/family.h"
#include "ops/math/totals.h"

enum { INPUT, SCALE, BIAS, MEAN, VARIANCE };

/* Standardizes `count` values, and applies the scale and the bias at `index`. */
OC_VECTORIZED static void normalize(const oc_call *call, double *values, int64_t count,
                                    oc_moments moments, double epsilon, int64_t index) {
    double factor = oc_tensor_real(oc_input(call, SCALE), index) / sqrt(moments.variance + epsilon);
    double bias = oc_tensor_real(oc_input(call, BIAS), index);
    for (int64_t i = 0; i < count; i++)
        values[i] = (values[i] - moments.mean) * factor + bias;
}

static bool has_statistics_output(const oc_call *call) {
    for (size_t i = 1; i < call->output_count; i++)
        if (oc_has_output(call, i))
            return true;
    return false;
}

/* Before opset 14, a single output means test mode, whatever is_test says. */
static bool is_training(const oc_call *call) {
    if (call->version < 14)
        return has_statistics_output(call) && oc_call_int(call, "is_test", 0) == 0;
    return oc_call_int(call, "training_mode", 0) != 0;
}

static bool infer_batch_norm(oc_call *call) {
    if (!oc_expect_rank(call, INPUT, 1, INT64_MAX))
        return false;
    if (call->version >= 14 && has_statistics_output(call) && !is_training(call))
        return oc_call_fail(call, "only training gives more than one output");
    int64_t rank = oc_input_rank(call, INPUT);
    const oc_dim *x = oc_input_dims(call, INPUT);
    /* With spatial=0, each element of an image has parameters of its own. */
    bool is_per_element = oc_call_int(call, "spatial", 1) == 0 && oc_input_rank(call, SCALE) > 1;
    int64_t feature_rank = is_per_element && rank > 1 ? rank - 1 : 1;
    oc_dim one = oc_dim_of(1);
    const oc_dim *features = rank > 1 ? x + 1 : &one;
    oc_set_output_shape(call, 0, rank, x);
    for (size_t i = SCALE; i <= VARIANCE; i++) {
        if (!oc_expect_shape(call, i, feature_rank, features))
            return false;
        oc_set_output_shape(call, i, feature_rank, oc_input_dims(call, SCALE));
    }
    return true;
}

/* The running mean and variance, then those of the batch. Any may be NULL. */
enum { STATISTICS = 4 };

typedef struct {
    const oc_call *call; /* for its inputs alone */
    double epsilon, momentum;
    bool trains;
    int64_t batch, features, size; /* the last, of a feature in one image */
    oc_tensor *outputs[1 + STATISTICS];
} batch_norm;

static oc_moments stored_moments(const batch_norm *b, int64_t feature) {
    return (oc_moments){oc_tensor_real(oc_input(b->call, MEAN), feature),
                        oc_tensor_real(oc_input(b->call, VARIANCE), feature)};
}

static void record(const batch_norm *b, int64_t feature, oc_moments seen) {
    oc_moments stored = stored_moments(b, feature);
    double values[STATISTICS] = {stored.mean * b->momentum + seen.mean * (1 - b->momentum),
                                 stored.variance * b->momentum + seen.variance * (1 - b->momentum),
                                 seen.mean, seen.variance};
    for (size_t i = 0; i < STATISTICS; i++)
        oc_write_doubles(b->outputs[1 + i], feature, 1, &values[i]);
}

static void normalize_features(const void *context, int64_t first, int64_t end, void *room) {
    const batch_norm *b = context;
    double *values = room;
    int64_t size = b->size;
    for (int64_t f = first; f < end; f++) {
        for (int64_t n = 0; n < b->batch; n++)
            oc_tensor_read(oc_input(b->call, INPUT), (n * b->features + f) * size, size, OC_DOUBLE,
                           values + n * size);
        oc_moments moments =
            b->trains ? oc_moments_of(values, b->batch * size) : stored_moments(b, f);
        record(b, f, moments);
        normalize(b->call, values, b->batch * size, moments, b->epsilon, f);
        for (int64_t n = 0; n < b->batch; n++)
            oc_write_doubles(b->outputs[0], (n * b->features + f) * size, size, values + n * size);
    }
}

typedef struct {
    double mean, factor, bias;
} feature_scaling;

typedef struct {
    const float *x;
    float *y;
    const feature_scaling *scalings;
    int64_t features, size;
} float_planes;

OC_VECTORIZED static void scale_planes(const void *context, int64_t first, int64_t end,
                                       void *room) {
    (void)room;
    const float_planes p = *(const float_planes *)context;
    for (int64_t plane = first; plane < end; plane++) {
        feature_scaling s = p.scalings[plane % p.features];
        for (int64_t i = plane * p.size; i < (plane + 1) * p.size; i++)
            p.y[i] = (float)((p.x[i] - s.mean) * s.factor + s.bias);
    }
}

/* The same numbers as normalize_features gives for inference, with no copy of the input. */
static bool scale_floats(oc_call *call, const batch_norm *b) {
    oc_tensor *y = oc_output_in_place(call, 0);
    const double *parameters[VARIANCE + 1];
    feature_scaling *scalings = y ? oc_call_scratch(call, b->features, sizeof *scalings) : NULL;
    for (size_t i = SCALE; i <= VARIANCE; i++)
        if (!scalings || !oc_read_doubles(call, i, &parameters[i]))
            return false;
    for (int64_t f = 0; f < b->features; f++)
        scalings[f] = (feature_scaling){
            parameters[MEAN][f], parameters[SCALE][f] / sqrt(parameters[VARIANCE][f] + b->epsilon),
            parameters[BIAS][f]};
    oc_share_out(&(oc_job){
        b->batch * b->features, (double)y->count / 2, scale_planes,
        &(float_planes){oc_input(call, INPUT)->data, y->data, scalings, b->features, b->size}});
    return true;
}

static bool run_batch_norm(oc_call *call) {
    const oc_tensor *x = oc_input(call, INPUT);
    batch_norm b = {call,
                    oc_call_float(call, "epsilon", 1e-5F),
                    oc_call_float(call, "momentum", 0.9F),
                    .trains = is_training(call) && !call->node->graph->model->never_trains,
                    .batch = x->count > 0 ? x->dims[0] : 0,
                    .features = oc_input(call, SCALE)->count};
    b.size = x->count > 0 ? x->count / b.batch / b.features : 0;
    if (x->dtype == OC_FLOAT && !b.trains && oc_has_output(call, 0) && !has_statistics_output(call))
        return scale_floats(call, &b);
    return oc_make_outputs_unfilled(call, OC_COUNT(b.outputs), b.outputs) &&
           oc_call_share_out(call, (oc_job){b.features, (double)x->count, normalize_features, &b},
                             b.batch * b.size);
}

static bool expect_parameters(oc_call *call, oc_dim count) {
    return oc_expect_shape(call, SCALE, 1, &count) && oc_expect_shape(call, BIAS, 1, &count);
}

static bool infer_instance_norm(oc_call *call) {
    return oc_expect_rank(call, INPUT, 2, INT64_MAX) &&
           expect_parameters(call, oc_input_dims(call, INPUT)[1]) && oc_infer_same_shape(call);
}

static bool infer_group_norm(oc_call *call) {
    if (!oc_expect_rank(call, INPUT, 2, INT64_MAX))
        return false;
    oc_dim channels = oc_input_dims(call, INPUT)[1];
    oc_dim groups = oc_dim_of(oc_call_int(call, "num_groups", 0));
    oc_dim part;
    return oc_split_evenly(call, "channels", channels, "num_groups", &part) &&
           expect_parameters(call, call->version < 21 ? groups : channels) &&
           oc_infer_same_shape(call);
}

/* From version 21, doubles too are standardized in float, unless `stash_type` says otherwise. Each
 * step of ONNX's formula then rounds far more than the result's type would hide. */
static bool standardizes_in_float(const oc_call *call) {
    return oc_input(call, INPUT)->dtype == OC_DOUBLE && oc_node_takes(call->node, "stash_type") &&
           oc_call_int(call, "stash_type", OC_FLOAT) != OC_DOUBLE;
}

static void standardize_in_float(double *values, int64_t count, float epsilon) {
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < count; i++) {
        float x = (float)values[i];
        sum += x;
        squares += (double)(x * x);
    }
    float mean = (float)(sum / (double)count), square_of_mean = mean * mean;
    float deviation = sqrtf((float)(squares / (double)count) - square_of_mean + epsilon);
    for (int64_t i = 0; i < count; i++)
        values[i] = ((float)values[i] - mean) / deviation;
}

/* InstanceNormalization has a group for each channel. */
static bool run_group_norm(oc_call *call, oc_tensor *y) {
    const oc_tensor *x = oc_input(call, INPUT);
    int64_t image_size = x->count / x->dims[0];
    int64_t group_size = image_size / oc_call_int(call, "num_groups", x->dims[1]);
    int64_t parameters = oc_input(call, SCALE)->count;
    int64_t share = image_size / parameters;
    double epsilon = oc_call_float(call, "epsilon", 1e-5F);
    bool in_float = standardizes_in_float(call);
    double *values = oc_call_scratch(call, group_size, sizeof *values);
    for (int64_t first = 0; values && first < x->count; first += group_size) {
        oc_tensor_read(x, first, group_size, OC_DOUBLE, values);
        if (in_float)
            standardize_in_float(values, group_size, (float)epsilon);
        oc_moments moments =
            in_float ? (oc_moments){.variance = 1} : oc_moments_of(values, group_size);
        for (int64_t i = 0; i < group_size; i += share)
            normalize(call, values + i, share, moments, in_float ? 0 : epsilon,
                      (first + i) / share % parameters);
        oc_tensor_write(y, first, group_size, OC_DOUBLE, values);
    }
    return values != NULL;
}

static const char instance_norm_body[] =
    "(input, scale, bias) => (y) {\n"
    "    x = wide(input)\n"
    "    centred = Sub(x, ReduceMean <axes = [2, ...]> (x))\n"
    "    variance = ReduceMean <axes = [2, ...]> (Mul(centred, centred))\n"
    "    standard = CastLike(Div(centred, Sqrt(Add(variance, @epsilon))), input)\n"
    "    y = Add(Mul(standard, along(scale, x, 1)), along(bias, x, 1))\n"
    "}";

static bool infer_lrn(oc_call *call) {
    if (oc_call_int(call, "size", 0) < 1)
        return oc_call_fail(call, "size must be at least 1");
    return oc_expect_rank(call, INPUT, 2, INT64_MAX) && oc_infer_same_shape(call);
}

static bool run_lrn(oc_call *call, oc_tensor *y) {
    int64_t channels = y->dims[1];
    int64_t size = oc_product(y->dims + 2, y->rank - 2);
    int64_t width = oc_call_int(call, "size", 1);
    double alpha = oc_call_float(call, "alpha", 1e-4F) / (double)width;
    double beta = oc_call_float(call, "beta", 0.75F);
    double bias = oc_call_float(call, "bias", 1);
    const double *x = oc_input_as(call, INPUT, OC_DOUBLE);
    double *values = x ? oc_call_scratch(call, size, sizeof *values) : NULL;
    for (int64_t plane = 0; values && plane < y->count / size; plane++) {
        int64_t first = plane - oc_min(plane % channels, (width - 1) / 2);
        int64_t last = plane + oc_min(channels - 1 - plane % channels, width / 2);
        for (int64_t i = 0; i < size; i++) {
            double squares = 0;
            for (int64_t other = first; other <= last; other++)
                squares += x[other * size + i] * x[other * size + i];
            values[i] = x[plane * size + i] / pow(bias + alpha * squares, beta);
        }
        oc_tensor_write(y, plane * size, size, OC_DOUBLE, values);
    }
    return values != NULL;
}

static double work_of_lrn(const oc_call *call) {
    double width = fmin((double)oc_call_int(call, "size", 1), oc_size_of(call, 0, 1));
    return oc_count_of(call, 0) * fmax(width, 1);
}

const oc_operator oc_channel_norm_ops[] = {
    OC_OP("BatchNormalization", OC_POINTWISE, infer_batch_norm, run_batch_norm,
          OC_BLURS | OC_FLOAT16_SAFE | OC_NO_COST, .weights = 1, .range = oc_derive_batch_norm,
          OC_FORGETS(OC_NEAR_ZERO), .map_axes = oc_map_batch_norm),
    OC_OP("GroupNormalization", OC_NORMALIZATION, infer_group_norm, run_group_norm, OC_BLURS,
          .weights = 1, OC_FORGETS(OC_NEAR_ZERO), .map_axes = oc_map_across_channels),
    OC_OP("InstanceNormalization", OC_NORMALIZATION, infer_instance_norm, run_group_norm, OC_BLURS,
          .weights = 1, OC_FORGETS(OC_NEAR_ZERO), .body = instance_norm_body,
          .map_axes = oc_map_instance_norm),
    OC_OP("LRN", OC_NORMALIZATION, infer_lrn, run_lrn, OC_BLURS, .work = work_of_lrn,
          .map_axes = oc_map_across_channels),
    {0},
};
