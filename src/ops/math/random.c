/* The operators that draw random numbers. ONNX specifies their distributions, not their streams. */
#include "ops/math/lanes.h"
#include "ops/math/totals.h"

/* The driver's stream, varied by the node's own seed if it has one. */
static oc_random *stream(oc_call *call) {
    if (oc_call_attr(call, "seed")) {
        float seed = oc_call_float(call, "seed", (float)oc_call_int(call, "seed", 0));
        call->random.seed = oc_hash(&seed, sizeof seed, call->random.seed);
    }
    return &call->random;
}

static bool infer_dtype(oc_call *call, oc_dtype fallback) {
    oc_dtype dtype = OC_UNDEFINED;
    return oc_call_dtype(call, "dtype", fallback, &dtype) && oc_set_checked_dtype(call, dtype);
}

static bool infer_shaped(oc_call *call) {
    oc_list shape = oc_call_list(call, OC_NO_INPUT, "shape");
    for (int64_t i = 0; i < shape.count; i++)
        if (!oc_expect_at_least(call, "a size", shape.items[i], 0))
            return false;
    oc_set_output_shape(call, 0, shape.count, shape.items);
    return infer_dtype(call, OC_FLOAT);
}

static bool infer_like(oc_call *call) {
    return infer_dtype(call, oc_input_dtype(call, 0)) && oc_infer_same_shape(call);
}

static bool fill(oc_call *call, double (*draw)(oc_random *), double scale, double offset,
                 oc_tensor *y) {
    oc_random *random = stream(call);
    for (int64_t i = 0; i < y->count; i++)
        oc_tensor_write(y, i, 1, OC_DOUBLE, &(double){draw(random) * scale + offset});
    return true;
}

static bool run_normal(oc_call *call, oc_tensor *y) {
    return fill(call, oc_random_normal, oc_call_float(call, "scale", 1),
                oc_call_float(call, "mean", 0), y);
}

static bool run_uniform(oc_call *call, oc_tensor *y) {
    double low = oc_call_float(call, "low", 0);
    return fill(call, oc_random_uniform, oc_call_float(call, "high", 1) - low, low, y);
}

static bool run_bernoulli(oc_call *call, oc_tensor *y) {
    oc_random *random = stream(call);
    for (int64_t i = 0; i < y->count; i++) {
        uint8_t is_one = oc_random_uniform(random) < oc_tensor_real(oc_input(call, 0), i);
        oc_tensor_write(y, i, 1, OC_BOOL, &is_one);
    }
    return true;
}

static bool infer_multinomial(oc_call *call) {
    if (!oc_expect_rank(call, 0, 2, 2) || !infer_dtype(call, OC_INT32))
        return false;
    oc_dim *dims = oc_set_output_shape(call, 0, 2, oc_input_dims(call, 0));
    oc_dim classes = dims[1];
    dims[1] = oc_dim_of(oc_call_int(call, "sample_size", 1));
    return oc_expect_at_least(call, "the number of classes", classes, 1) &&
           oc_expect_at_least(call, "sample_size", dims[1], 0);
}

static bool run_multinomial(oc_call *call, oc_tensor *y) {
    const oc_tensor *x = oc_input(call, 0);
    oc_lanes lanes;
    if (!oc_lanes_new(call, x, 1, 2, &lanes))
        return false;
    oc_random *random = stream(call);
    double *totals = lanes.elements;
    for (int64_t row = 0; row < lanes.count; row++) {
        oc_lane_read(&lanes, x, row, OC_DOUBLE);
        oc_lane_softmax(totals, lanes.length);
        for (int64_t i = 1; i < lanes.length; i++)
            totals[i] += totals[i - 1];
        for (int64_t i = 0; i < y->dims[1]; i++) {
            double point = oc_random_uniform(random) * totals[lanes.length - 1];
            int64_t drawn = oc_count_reached(totals, lanes.length - 1, point);
            oc_tensor_write(y, row * y->dims[1] + i, 1, OC_INT64, &drawn);
        }
    }
    return true;
}

enum { RATIO = 1, TRAINING_MODE = 2 };

static bool is_constant_zero(const oc_value *value) {
    const oc_tensor *tensor = value ? oc_value_constant(value) : NULL;
    return tensor && tensor->count == 1 && oc_dtype_is_numeric(tensor->dtype) &&
           oc_tensor_real(tensor, 0) == 0;
}

/* Old exporters leave `is_test` out of models for inference, so only a stated 0 means training. */
static bool dropout_may_train(const oc_node *node) {
    if (node->graph->model->never_trains)
        return false;
    if (node->schema->version < 7)
        return oc_node_attr(node, "is_test") &&
               (oc_node_has_reference(node) || !oc_node_int(node, "is_test", 0));
    const oc_value *mode = oc_node_input(node, TRAINING_MODE);
    return mode && !is_constant_zero(mode) && !is_constant_zero(oc_node_input(node, RATIO));
}

static bool infer_dropout(oc_call *call) {
    return oc_expect_scalar(call, RATIO) && oc_expect_scalar(call, TRAINING_MODE) &&
           oc_infer_same_shape(call);
}

/* The share of elements to drop, which is 0 unless it trains. */
static double dropout_ratio(const oc_call *call) {
    if (call->node->graph->model->never_trains)
        return 0;
    if (call->version < 7)
        return dropout_may_train(call->node) && !oc_call_int(call, "is_test", 0)
                   ? oc_call_float(call, "ratio", 0)
                   : 0;
    if (!oc_has_input(call, TRAINING_MODE) || !oc_tensor_int(oc_input(call, TRAINING_MODE), 0))
        return 0;
    return oc_has_input(call, RATIO) ? oc_tensor_real(oc_input(call, RATIO), 0) : 0.5;
}

static bool run_dropout(oc_call *call) {
    const oc_tensor *x = oc_input(call, 0);
    double ratio = dropout_ratio(call);
    if (!(ratio >= 0 && ratio < 1))
        return oc_call_fail(call, "the ratio is %g, and must be from 0 to below 1", ratio);
    oc_tensor *mask = NULL;
    oc_tensor *y = NULL;
    if (oc_has_output(call, 1) && !(mask = oc_output(call, 1)))
        return false;
    if (ratio == 0 ? !oc_output_view(call, 0, x, 0) : !(y = oc_output(call, 0)))
        return false;
    oc_random *random = stream(call);
    for (int64_t i = 0; (y || mask) && i < x->count; i++) {
        uint8_t is_kept = !y || oc_random_uniform(random) >= ratio;
        if (y)
            oc_tensor_write(y, i, 1, OC_DOUBLE,
                            &(double){oc_tensor_real(x, i) * is_kept / (1 - ratio)});
        if (mask)
            oc_tensor_write(mask, i, 1, OC_BOOL, &is_kept);
    }
    return true;
}

enum { RANDOM = OC_RANDOM | OC_ANY_RANK };

static unsigned dropout_lacks(const oc_node *node) {
    return dropout_may_train(node) ? 0 : OC_RANDOM;
}

const oc_operator oc_random_ops[] = {
    OC_OP("RandomNormal", OC_GENERATOR, infer_shaped, run_normal, RANDOM),
    OC_OP("RandomNormalLike", OC_GENERATOR, infer_like, run_normal, RANDOM,
          .map_axes = oc_map_first_operand),
    OC_OP("RandomUniform", OC_GENERATOR, infer_shaped, run_uniform, RANDOM),
    OC_OP("RandomUniformLike", OC_GENERATOR, infer_like, run_uniform, RANDOM,
          .map_axes = oc_map_first_operand),
    OC_OP("Bernoulli", OC_GENERATOR, infer_like, run_bernoulli, RANDOM | OC_JUMPS,
          .map_axes = oc_map_first_operand),
    OC_OP("Multinomial", OC_GENERATOR, infer_multinomial, run_multinomial, OC_RANDOM | OC_JUMPS),
    OC_OP("Dropout", OC_UNARY, infer_dropout, run_dropout, RANDOM, .lacks = dropout_lacks,
          .range = oc_derive_dropout, .map_axes = oc_map_first_operand),
    {0},
};
