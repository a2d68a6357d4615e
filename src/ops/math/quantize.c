/* QuantizeLinear, DequantizeLinear and DynamicQuantizeLinear. */
#include "ops/math/loops.h"

enum { SCALE = 1, ZERO_POINT = 2 };

static bool check_blocked_scale(oc_call *call, int64_t block_size) {
    int64_t rank = oc_input_rank(call, 0);
    int64_t axis = 0;
    if (!oc_expect_rank(call, SCALE, rank, rank) || !oc_axis_attr(call, 1, &axis))
        return false;
    for (int64_t i = 0; i < rank; i++) {
        oc_dim size =
            oc_dim_ceil_div(oc_input_dims(call, 0)[i], oc_dim_of(i == axis ? block_size : 1));
        if (!oc_unify(call, "the numbers of blocks and of scales", size,
                      oc_input_dims(call, SCALE)[i], &size))
            return false;
    }
    return true;
}

static bool check_scale(oc_call *call) {
    int64_t block_size = oc_call_int(call, "block_size", 0);
    int64_t rank = oc_input_rank(call, SCALE);
    if (block_size < 0)
        return oc_call_fail(call, "block_size is negative");
    if (rank == OC_UNKNOWN_RANK || oc_input_rank(call, 0) == OC_UNKNOWN_RANK)
        return true;
    oc_dim count = oc_dim_product(oc_input_dims(call, SCALE), rank);
    if (!oc_dim_differs(count, oc_dim_of(1)))
        return true; /* it may be one for the whole tensor */
    if (block_size > 0)
        return check_blocked_scale(call, block_size);
    int64_t axis = 0;
    return oc_expect_rank(call, SCALE, 1, 1) && oc_axis_attr(call, 1, &axis) &&
           oc_unify(call, "the numbers of channels and of scales", oc_input_dims(call, 0)[axis],
                    count, &count);
}

/* Exporters mix the shapes [] and [1], so a single zero point may have any rank. */
static bool check_zero_point(oc_call *call) {
    if (!oc_has_input(call, ZERO_POINT))
        return true;
    const oc_type *scale = call->inputs[SCALE].type;
    const oc_type *zero = call->inputs[ZERO_POINT].type;
    if (scale->rank == OC_UNKNOWN_RANK || zero->rank == OC_UNKNOWN_RANK)
        return true;
    bool differs = oc_dim_differs(oc_dim_product(scale->dims, scale->rank),
                                  oc_dim_product(zero->dims, zero->rank));
    for (int64_t i = 0; scale->rank == zero->rank && i < scale->rank; i++)
        differs |= oc_dim_differs(scale->dims[i], zero->dims[i]);
    return !differs || oc_call_fail(call, "the scale has the shape %s and the zero point %s",
                                    oc_shape_describe(call->arena, scale->rank, scale->dims),
                                    oc_shape_describe(call->arena, zero->rank, zero->dims));
}

static bool infer_linear(oc_call *call, oc_dtype dtype) {
    return check_scale(call) && check_zero_point(call) && oc_set_checked_dtype(call, dtype) &&
           oc_infer_same_shape(call);
}

/* The type that QuantizeLinear divides in. Before opset 23 that is not specified. */
static bool read_precision(oc_call *call, oc_dtype *precision) {
    oc_dtype scale = oc_input_dtype(call, SCALE);
    bool is_half = call->version >= 23 && (scale == OC_FLOAT16 || scale == OC_BFLOAT16);
    oc_dtype usual = scale == OC_INT32 ? OC_DOUBLE : OC_FLOAT;
    if (!oc_call_dtype(call, "precision", is_half ? scale : usual, precision))
        return false;
    return oc_dtype_is_float(*precision) ||
           oc_call_fail(call, "the precision %s is not a float", oc_dtype_name(*precision));
}

static bool infer_quantize(oc_call *call) {
    bool has_zero = oc_has_input(call, ZERO_POINT);
    oc_dtype implied = has_zero ? oc_input_dtype(call, ZERO_POINT) : OC_UINT8;
    oc_dtype dtype = OC_UNDEFINED;
    oc_dtype precision = OC_UNDEFINED;
    if (!oc_call_dtype(call, "output_dtype", implied, &dtype) || !read_precision(call, &precision))
        return false;
    if (has_zero && implied != OC_UNDEFINED && implied != dtype)
        return oc_call_fail(call, "output_dtype is %s but the zero point is %s",
                            oc_dtype_name(dtype), oc_dtype_name(implied));
    return infer_linear(call, dtype);
}

static bool infer_dequantize(oc_call *call) {
    oc_dtype dtype = OC_UNDEFINED;
    return oc_call_dtype(call, "output_dtype", oc_input_dtype(call, SCALE), &dtype) &&
           infer_linear(call, dtype);
}

/* Steps through the input as [outer, length, inner], and finds each element's parameters. */
typedef struct {
    const double *scales, *zeros;
    int64_t length, inner, block_size;
    int64_t outer_stride, axis_stride, inner_stride; /* in the parameters */
    int64_t outer_index, axis_index, inner_index;
} cursor;

static bool start_cursor(oc_call *call, cursor *c) {
    const oc_tensor *x = oc_input(call, 0);
    const oc_tensor *scale = oc_input(call, SCALE);
    *c = (cursor){.length = 1, .inner = x->count, .block_size = 1};
    c->scales = oc_input_as(call, SCALE, OC_DOUBLE);
    c->zeros = oc_has_input(call, ZERO_POINT) ? oc_input_as(call, ZERO_POINT, OC_DOUBLE)
                                              : oc_call_scratch(call, scale->count, sizeof(double));
    if (!c->scales || !c->zeros)
        return false;
    if (scale->count == 1)
        return true;
    int64_t axis = 0;
    if (!oc_axis_attr(call, 1, &axis))
        return false;
    c->length = x->dims[axis];
    c->inner = oc_product(x->dims + axis + 1, x->rank - axis - 1);
    c->axis_stride = 1;
    if (oc_call_int(call, "block_size", 0) > 0) {
        c->block_size = oc_call_int(call, "block_size", 0);
        c->inner_stride = 1;
        c->axis_stride = c->inner;
        c->outer_stride = c->inner * scale->dims[axis];
    }
    return true;
}

typedef struct {
    int64_t count;
    double values[OC_BLOCK], scales[OC_BLOCK], zeros[OC_BLOCK];
} batch;

static void take_parameters(cursor *c, batch *b) {
    for (int64_t done = 0; done < b->count;) {
        int64_t run = oc_min(b->count - done, c->inner - c->inner_index);
        int64_t row =
            c->outer_index * c->outer_stride + c->axis_index / c->block_size * c->axis_stride;
        for (int64_t i = 0; i < run; i++) {
            int64_t index = row + (c->inner_index + i) * c->inner_stride;
            b->scales[done + i] = c->scales[index];
            b->zeros[done + i] = c->zeros[index];
        }
        done += run;
        c->inner_index += run;
        if (c->inner_index < c->inner)
            continue;
        c->inner_index = 0;
        if (++c->axis_index == c->length) {
            c->axis_index = 0;
            c->outer_index++;
        }
    }
}

static void round_to(oc_dtype dtype, double *values, int64_t count) {
    double narrow[OC_BLOCK];
    oc_convert(dtype, narrow, OC_DOUBLE, values, count);
    oc_convert(OC_DOUBLE, values, dtype, narrow, count);
}

/* NaN becomes the lowest. */
static double saturated(double value, double lowest, double highest) {
    return value > highest ? highest : value > lowest ? value : lowest;
}

static void divide(batch *b, oc_dtype precision) {
    round_to(precision, b->values, b->count);
    round_to(precision, b->scales, b->count);
    for (int64_t i = 0; i < b->count; i++)
        b->values[i] /= b->scales[i];
    round_to(precision, b->values, b->count);
}

static void encode(batch *b, oc_dtype dtype, bool saturates) {
    double lowest = oc_dtype_lowest(dtype);
    double highest = oc_dtype_highest(dtype);
    bool is_integer = oc_dtype_is_integer(dtype);
    for (int64_t i = 0; i < b->count; i++) {
        double code = (is_integer ? rint(b->values[i]) : b->values[i]) + b->zeros[i];
        bool is_clamped = is_integer || (saturates && !isnan(code));
        b->values[i] = is_clamped ? saturated(code, lowest, highest) : code;
    }
}

static void decode(batch *b) {
    for (int64_t i = 0; i < b->count; i++)
        b->values[i] = (float)(b->values[i] - b->zeros[i]) * (float)b->scales[i];
}

static bool run_linear(oc_call *call, oc_tensor *y) {
    bool quantizes = oc_node_is(call->node, "QuantizeLinear");
    oc_dtype precision = OC_UNDEFINED;
    cursor c;
    if (!start_cursor(call, &c) || !read_precision(call, &precision))
        return false;
    bool saturates = oc_call_int(call, "saturate", 1) != 0;
    batch *b = OC_NEW(call->arena, batch);
    for (int64_t first = 0; first < y->count; first += OC_BLOCK) {
        b->count = oc_min(OC_BLOCK, y->count - first);
        oc_tensor_read(oc_input(call, 0), first, b->count, OC_DOUBLE, b->values);
        take_parameters(&c, b);
        if (quantizes) {
            divide(b, precision);
            encode(b, y->dtype, saturates);
        } else {
            decode(b);
        }
        oc_tensor_write(y, first, b->count, OC_DOUBLE, b->values);
    }
    return true;
}

static bool infer_dynamic(oc_call *call) {
    oc_set_output_shape(call, SCALE, 0, NULL);
    oc_set_output_shape(call, ZERO_POINT, 0, NULL);
    oc_start_from_input(call, 0);
    return true;
}

static bool put_scalar(oc_call *call, size_t index, double value) {
    oc_tensor *scalar = oc_output_shaped(call, index, 0, NULL);
    if (scalar)
        oc_tensor_write(scalar, 0, 1, OC_DOUBLE, &value);
    return scalar != NULL;
}

static bool run_dynamic(oc_call *call) {
    const float *x = oc_input(call, 0)->data;
    oc_tensor *y = oc_output(call, 0);
    if (!y)
        return false;
    float low = 0;
    float high = 0;
    for (int64_t i = 0; i < y->count; i++) {
        low = x[i] < low ? x[i] : low;
        high = x[i] > high ? x[i] : high;
    }
    float scale = high > low ? (high - low) / UINT8_MAX : 1;
    double zero = rint(saturated(-low / scale, 0, UINT8_MAX));
    uint8_t *codes = y->data;
    for (int64_t i = 0; i < y->count; i++)
        codes[i] = (uint8_t)saturated(rintf(x[i] / scale) + zero, 0, UINT8_MAX);
    return put_scalar(call, SCALE, scale) && put_scalar(call, ZERO_POINT, zero);
}

enum { QUANTIZER = OC_ANY_RANK | OC_QUANTIZES };

const oc_operator oc_quantize_ops[] = {
    OC_OP("QuantizeLinear", OC_POINTWISE, infer_quantize, run_linear,
          QUANTIZER | OC_JUMPS | OC_NO_COST, .range = oc_derive_linear_quant,
          .datatype = oc_typing_quantize, OC_OPEN(oc_open_nan, oc_open_scale),
          .map_axes = oc_map_linear_quantizer),
    OC_OP("DequantizeLinear", OC_POINTWISE, infer_dequantize, run_linear,
          QUANTIZER | OC_ROUNDS_ONCE | OC_NO_COST, .range = oc_derive_linear_quant,
          .datatype = oc_typing_dequantize, .map_axes = oc_map_linear_quantizer),
    OC_OP("DynamicQuantizeLinear", OC_NORMALIZATION, infer_dynamic, run_dynamic,
          QUANTIZER | OC_JUMPS, OC_OPEN(oc_open_nan)),
    {0},
};
