/* Matrix products and convolutions of quantized numbers. Their sums are exact in doubles. */
#include "ops/nn/products.h"

static const oc_signature integer = {OC_NO_INPUT, 2,           1,           OC_NO_INPUT,
                                     3,           OC_NO_INPUT, OC_NO_INPUT, OC_NO_INPUT};
static const oc_signature qlinear = {1, 2, 3, 4, 5, 6, 7, 8};

/* Doubles in a shape, and the axis along which a vector of parameters lies in it. */
typedef struct {
    double *values;
    int64_t rank;
    const int64_t *dims;
    int64_t axis;
} array;

static bool may_be_scalar(const oc_call *call, size_t index) {
    return !oc_has_input(call, index) ||
           !oc_dim_differs(oc_dim_product(oc_input_dims(call, index), oc_input_rank(call, index)),
                           oc_dim_of(1));
}

/* One number, or one for each row of the first matrix or each column of the second. */
static bool expect_matrix_parameter(oc_call *call, size_t index, size_t operand) {
    int64_t rank = oc_input_rank(call, operand);
    if (may_be_scalar(call, index))
        return true;
    if (rank == 1)
        return oc_expect_scalar(call, index);
    oc_dim *dims = OC_COPY_ARRAY(call->arena, oc_dim, oc_input_dims(call, operand), rank);
    dims[operand == 0 ? rank - 1 : rank - 2] = oc_dim_of(1);
    if (oc_input_rank(call, index) == 1)
        return oc_expect_shape(call, index, 1, &dims[operand == 0 ? rank - 2 : rank - 1]);
    return oc_expect_broadcast_to(call, index, rank, dims);
}

static bool infer_matmul(oc_call *call) {
    const oc_signature *in = call->op->data;
    return oc_infer_matmul(call) && expect_matrix_parameter(call, in->a_scale, 0) &&
           expect_matrix_parameter(call, in->a_zero, 0) &&
           expect_matrix_parameter(call, in->b_scale, in->b) &&
           expect_matrix_parameter(call, in->b_zero, in->b) &&
           oc_expect_scalar(call, in->y_scale) && oc_expect_scalar(call, in->y_zero);
}

static bool expect_filter_parameter(oc_call *call, size_t index, size_t weights) {
    return may_be_scalar(call, index) ||
           oc_expect_shape(call, index, 1, oc_input_dims(call, weights));
}

static bool infer_conv(oc_call *call) {
    const oc_signature *in = call->op->data;
    return oc_infer_conv(call, in->bias) && oc_expect_scalar(call, in->a_scale) &&
           oc_expect_scalar(call, in->a_zero) &&
           expect_filter_parameter(call, in->b_scale, in->b) &&
           expect_filter_parameter(call, in->b_zero, in->b) &&
           oc_expect_scalar(call, in->y_scale) && oc_expect_scalar(call, in->y_zero);
}

typedef enum { SUBTRACT, ADD, MULTIPLY } operation;

/* Broadcasts a parameter over an array, unless it is omitted. */
static bool apply(oc_call *call, operation op, size_t index, array target) {
    const oc_tensor *parameter = oc_input(call, index);
    if (!parameter)
        return true;
    const double *numbers = oc_input_as(call, index, OC_DOUBLE);
    if (!numbers)
        return false;
    int64_t spread_rank = parameter->count == 1 || parameter->rank == 1 ? 0 : parameter->rank;
    int64_t *steps = oc_broadcast_strides(call->arena, spread_rank, parameter->dims, target.rank);
    if (parameter->rank == 1 && parameter->count != 1)
        steps[target.axis] = 1;
    const int64_t *strides[] = {oc_strides(call->arena, target.rank, target.dims), steps};
    for (oc_walk w = oc_walk_new(call->arena, target.rank, target.dims, 2, strides);
         oc_walk_next(&w);) {
        for (int64_t i = 0; i < w.length; i++) {
            double *value = &target.values[w.offset[0] + i * w.step[0]];
            double number = numbers[w.offset[1] + i * w.step[1]];
            if (op == MULTIPLY)
                *value *= number;
            else
                *value += op == ADD ? number : -number;
        }
    }
    return true;
}

static double *read_centered(oc_call *call, size_t index, size_t zero_index, int64_t axis) {
    const oc_tensor *input = oc_input(call, index);
    array centered = {oc_scratch_copy(call, input, OC_DOUBLE), input->rank, input->dims, axis};
    return centered.values && apply(call, SUBTRACT, zero_index, centered) ? centered.values : NULL;
}

/* Scales in single precision, as runtimes do, since that decides which way near ties fall. */
static void requantize(const oc_call *call, double *sums, const double *scales, oc_tensor *y) {
    const oc_signature *in = call->op->data;
    float y_scale = (float)oc_tensor_real(oc_input(call, in->y_scale), 0);
    double zero = oc_tensor_real(oc_input(call, in->y_zero), 0);
    double lowest = oc_dtype_lowest(y->dtype);
    double highest = oc_dtype_highest(y->dtype);
    bool rounds = oc_dtype_is_integer(y->dtype);
    for (int64_t i = 0; i < y->count; i++) {
        float scaled = (float)sums[i] * ((float)scales[i] / y_scale);
        double result = (rounds ? nearbyintf(scaled) : scaled) + zero;
        /* As in QuantizeLinear, NaN becomes the lowest integer. */
        sums[i] = isnan(result) && !rounds ? result : fmin(fmax(result, lowest), highest);
    }
    oc_tensor_write(y, 0, y->count, OC_DOUBLE, sums);
}

/* The scales of the operands lie along `a_axis` and the axis of `sums`. */
static bool write_result(oc_call *call, array sums, int64_t a_axis, oc_tensor *y) {
    const oc_signature *in = call->op->data;
    if (!oc_has_input(call, in->y_scale)) {
        for (int64_t i = 0; i < y->count; i++)
            ((uint32_t *)y->data)[i] = (uint32_t)(int64_t)sums.values[i];
        return true;
    }
    double *scales = oc_call_scratch(call, y->count, sizeof *scales);
    if (!scales || !apply(call, ADD, in->bias, sums) ||
        !apply(call, ADD, in->a_scale, (array){scales, sums.rank, sums.dims, a_axis}) ||
        !apply(call, MULTIPLY, in->b_scale, (array){scales, sums.rank, sums.dims, sums.axis}))
        return false;
    requantize(call, sums.values, scales, y);
    return true;
}

static bool run_matmul(oc_call *call, oc_tensor *y) {
    const oc_signature *in = call->op->data;
    const oc_tensor *a = oc_input(call, 0);
    const oc_tensor *b = oc_input(call, in->b);
    const double *left = read_centered(call, 0, in->a_zero, a->rank - 2);
    const double *right = left ? read_centered(call, in->b, in->b_zero, b->rank - 1) : NULL;
    double *sums = right ? oc_call_scratch(call, y->count, sizeof *sums) : NULL;
    if (!sums)
        return false;
    oc_matmul(call, OC_DOUBLE, left, right, sums);
    /* The result with the axes that a vector operand drops put back. */
    int64_t rank = oc_max(oc_max(a->rank, b->rank), 2);
    int64_t *dims = OC_NEW_ARRAY(call->arena, int64_t, rank);
    for (int64_t i = 0; i < rank - 2; i++)
        dims[i] = y->dims[i];
    dims[rank - 2] = a->rank > 1 ? a->dims[a->rank - 2] : 1;
    dims[rank - 1] = b->rank > 1 ? b->dims[b->rank - 1] : 1;
    return write_result(call, (array){sums, rank, dims, rank - 1}, rank - 2, y);
}

static bool run_conv(oc_call *call, oc_tensor *y) {
    const oc_signature *in = call->op->data;
    const double *x = read_centered(call, 0, in->a_zero, 0);
    const double *w = x ? read_centered(call, in->b, in->b_zero, 0) : NULL;
    double *sums = w ? oc_call_scratch(call, y->count, sizeof *sums) : NULL;
    return sums && oc_convolve(call, y->dims, OC_DOUBLE, x, w, NULL, sums) &&
           write_result(call, (array){sums, y->rank, y->dims, 1}, 0, y);
}

const oc_operator oc_quantized_product_ops[] = {
    OC_OP("ConvInteger", OC_LAYER, infer_conv, run_conv, OC_QUANTIZES | OC_SLIDES, .data = &integer,
          .weights = 1, .work = oc_work_of_conv, .multiply_adds = oc_terms_of_conv,
          .range = oc_derive_conv, .map_axes = oc_map_conv),
    OC_OP("MatMulInteger", OC_LAYER, infer_matmul, run_matmul, OC_QUANTIZES, .data = &integer,
          .weights = 1, .work = oc_work_of_product, .multiply_adds = oc_terms_of_product,
          .range = oc_derive_matmul, .map_axes = oc_map_mixing),
    OC_OP("QLinearConv", OC_LAYER, infer_conv, run_conv, OC_QUANTIZES | OC_JUMPS | OC_SLIDES,
          .data = &qlinear, .weights = 3, .work = oc_work_of_conv,
          .multiply_adds = oc_terms_of_conv, .range = oc_derive_conv, OC_OPEN(oc_open_scale),
          .map_axes = oc_map_conv),
    OC_OP("QLinearMatMul", OC_LAYER, infer_matmul, run_matmul, OC_QUANTIZES | OC_JUMPS,
          .data = &qlinear, .weights = 3, .work = oc_work_of_product,
          .multiply_adds = oc_terms_of_product, .range = oc_derive_matmul, OC_OPEN(oc_open_scale),
          .map_axes = oc_map_mixing),
    {0},
};
