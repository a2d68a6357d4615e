/* The normalizations along axes that the node chooses. */
#include "base/vector.h"
#include "ops/family.h"
#include "ops/math/totals.h"

enum { INPUT, SCALE, BIAS };
enum { OUTPUT, MEAN, INVERSE_DEVIATION };

static bool infer_layer_norm(oc_call *call) {
    int64_t rank = oc_input_rank(call, INPUT);
    const oc_dim *x = oc_input_dims(call, INPUT);
    int64_t axis = 0;
    if (!oc_axis_attr(call, -1, &axis) || !oc_expect_broadcast_to(call, SCALE, rank, x) ||
        !oc_expect_broadcast_to(call, BIAS, rank, x))
        return false;
    oc_set_output_shape(call, OUTPUT, rank, x);
    int64_t stash = oc_call_int(call, "stash_type", OC_FLOAT);
    for (size_t i = MEAN; i <= INVERSE_DEVIATION; i++) {
        if (!oc_has_output(call, i))
            continue;
        if (stash != OC_FLOAT && stash != OC_BFLOAT16)
            return oc_call_fail(call, "stash_type must be float or bfloat16");
        oc_set_output_dtype(call, i, (oc_dtype)stash);
        oc_dim *dims = oc_set_output_shape(call, i, rank, x);
        for (int64_t reduced = axis; reduced < rank; reduced++)
            dims[reduced] = oc_dim_of(1);
    }
    return true;
}

/* A scale or a bias, spread over whole rows. It repeats after `period` elements. */
typedef struct {
    const double *values;
    int64_t period;
} row_parameter;

static bool read_parameter(oc_call *call, size_t index, int64_t axis, row_parameter *parameter) {
    const oc_tensor *x = oc_input(call, INPUT);
    int64_t rank =
        oc_max(x->rank - axis, oc_has_input(call, index) ? oc_input_rank(call, index) : 0);
    const int64_t *dims = x->dims + x->rank - rank;
    *parameter = (row_parameter){oc_input_broadcast(call, index, OC_DOUBLE, rank, dims),
                                 oc_max(oc_product(dims, rank), 1)};
    return parameter->values != NULL;
}

typedef struct {
    const oc_tensor *x;
    bool centers;
    double epsilon;
    int64_t size; /* of a row */
    row_parameter scale, bias;
    oc_tensor *outputs[INVERSE_DEVIATION + 1];
} layer_norm;

OC_VECTORIZED static void normalize_rows(const void *context, int64_t first, int64_t end,
                                         void *room) {
    const layer_norm *n = context;
    int64_t size = n->size;
    double *values = room;
    for (int64_t row = first; row < end; row++) {
        oc_tensor_read(n->x, row * size, size, OC_DOUBLE, values);
        oc_moments moments = n->centers ? oc_moments_of(values, size)
                                        : (oc_moments){0, oc_mean_square(values, size, 0)};
        double inverse = 1 / sqrt(moments.variance + n->epsilon);
        const double *scales = n->scale.values + row * size % n->scale.period;
        const double *biases = n->bias.values + row * size % n->bias.period;
        for (int64_t i = 0; i < size; i++)
            values[i] = (values[i] - moments.mean) * inverse * scales[i] + biases[i];
        oc_write_doubles(n->outputs[OUTPUT], row * size, size, values);
        oc_write_doubles(n->outputs[MEAN], row, 1, &moments.mean);
        oc_write_doubles(n->outputs[INVERSE_DEVIATION], row, 1, &inverse);
    }
}

static bool run_layer_norm(oc_call *call) {
    const oc_tensor *x = oc_input(call, INPUT);
    layer_norm n = {x, oc_node_is(call->node, "LayerNormalization"),
                    oc_call_float(call, "epsilon", 1e-5F)};
    if (!oc_make_outputs_unfilled(call, OC_COUNT(n.outputs), n.outputs))
        return false;
    if (x->count == 0 && !n.outputs[MEAN] && !n.outputs[INVERSE_DEVIATION])
        return true;
    int64_t axis = 0;
    if (!oc_axis_attr(call, -1, &axis) || !read_parameter(call, SCALE, axis, &n.scale) ||
        !read_parameter(call, BIAS, axis, &n.bias))
        return false;
    n.size = oc_product(x->dims + axis, x->rank - axis);
    return oc_call_share_out(
        call, (oc_job){oc_product(x->dims, axis), (double)x->count, normalize_rows, &n}, n.size);
}

static bool infer_lp_norm(oc_call *call) {
    int64_t order = oc_call_int(call, "p", 2);
    int64_t axis = 0;
    if (order != 1 && order != 2)
        return oc_call_fail(call, "p must be 1 or 2");
    return oc_axis_attr(call, -1, &axis) && oc_infer_same_shape(call);
}

static bool infer_mean_variance_norm(oc_call *call) {
    oc_list axes = oc_call_list(call, OC_NO_INPUT, "axes");
    for (int64_t i = 0, axis = 0; i < axes.count; i++)
        if (!oc_call_axis(call, axes.numbers[i], oc_input_rank(call, INPUT), &axis))
            return false;
    return oc_infer_same_shape(call);
}

/* Narrow floats are normalized in float, and the variance is taken of the centred values, which
 * does not cancel. */
static const char layer_norm_body[] =
    "(input, scale, bias) => (y, stashed_mean, stashed_inverse) {\n"
    "    x = wide(input)\n"
    "    mean = ReduceMean <axes = [@axis, ...]> (x)\n"
    "    centred = Sub(x, mean)\n"
    "    variance = ReduceMean <axes = [@axis, ...]> (Mul(centred, centred))\n"
    "    deviation = Sqrt(Add(variance, @epsilon))\n"
    "    y = Add(Mul(CastLike(Div(centred, deviation), input), scale), bias)\n"
    "    stashed_mean = Cast <to = @stash_type> (mean)\n"
    "    stashed_inverse = Cast <to = @stash_type> (Reciprocal(deviation))\n"
    "}";
static const char rms_norm_body[] =
    "(input, scale) => (y) {\n"
    "    x = wide(input)\n"
    "    power = ReduceMean <axes = [@axis, ...]> (Mul(x, x))\n"
    "    y = Mul(CastLike(Div(x, Sqrt(Add(power, @epsilon))), scale), scale)\n"
    "}";
static const char mean_variance_norm_body[] =
    "<epsilon = 1e-9> (input) => (y) {\n"
    "    x = wide(input)\n"
    "    centred = Sub(x, ReduceMean <axes = @axes> (x))\n"
    "    deviation = Sqrt(ReduceMean <axes = @axes> (Mul(centred, centred)))\n"
    "    y = CastLike(Div(centred, Add(deviation, @epsilon)), input)\n"
    "}";
/* A vector of zeros stays as it is. */
static const char lp_norm_body[] =
    "(input) => (y) {\n"
    "    x = wide(input)\n"
    "    norm = if(is(@p, 1), ReduceL1 <axes = [@axis]> (x), ReduceL2 <axes = [@axis]> (x))\n"
    "    y = CastLike(Div(x, Add(norm, CastLike(Equal(norm, 0), x))), input)\n"
    "}";

const oc_operator oc_axis_norm_ops[] = {
    OC_OP("LayerNormalization", OC_NORMALIZATION, infer_layer_norm, run_layer_norm,
          OC_BLURS | OC_FLOAT16_SAFE, .weights = 1, OC_FORGETS(OC_NEAR_ZERO),
          .body = layer_norm_body, .map_axes = oc_map_layer_norm),
    OC_OP("LpNormalization", OC_NORMALIZATION, infer_lp_norm, oc_run_body, OC_BLURS,
          OC_READS(OC_TINY_VALUES), .body = lp_norm_body, .map_axes = oc_map_along_axis),
    OC_OP("MeanVarianceNormalization", OC_NORMALIZATION, infer_mean_variance_norm, oc_run_body,
          OC_BLURS, OC_READS(OC_TINY_VALUES), .body = mean_variance_norm_body),
    OC_OP("RMSNormalization", OC_NORMALIZATION, infer_layer_norm, run_layer_norm, OC_BLURS,
          .weights = 1, .body = rms_norm_body, .map_axes = oc_map_layer_norm),
    {0},
};
