/* Im2Col and QuantAvgPool2d, which slide a window over two axes of an image of rank 4. */
#include "ops/movement/movement.h"
#include "ops/nn/window.h"

enum { RANK = 4, SPATIAL = 2 };

/* The shape of the input, with the number of windows along the two axes from `first` on. */
static oc_dim *infer_windows(oc_call *call, oc_window_axis *axes, int64_t first) {
    if (!oc_expect_rank(call, 0, RANK, RANK))
        return NULL;
    const oc_dim *x = oc_input_dims(call, 0);
    oc_dim *y = oc_set_output_shape(call, 0, RANK, x);
    if (oc_window_infer_grid(call, &(oc_window){SPATIAL, axes}, x + first, y + first))
        return y;
    if (first == 1) /* the error counts the axes that way */
        oc_fail_within(call->error, "with the channels first");
    return NULL;
}

static bool read_patch(oc_call *call, oc_window_axis *axes) {
    const int64_t *taps = oc_window_attr(call, "kernel_size", SPATIAL, 1);
    const int64_t *strides = taps ? oc_window_attr(call, "stride", SPATIAL, 1) : NULL;
    const int64_t *dilations = strides ? oc_window_attr(call, "dilations", SPATIAL, 1) : NULL;
    const int64_t *pads = dilations ? oc_window_attr(call, "pad_amount", RANK, 0) : NULL;
    for (int64_t i = 0; pads && i < SPATIAL; i++)
        axes[i] = (oc_window_axis){taps[i], strides[i], dilations[i], pads[i], pads[SPATIAL + i]};
    return pads != NULL;
}

/* The attribute input_shape is not read: the input knows better, and may have any batch. */
static bool infer_im2col(oc_call *call) {
    oc_window_axis axes[SPATIAL];
    oc_dim *y = read_patch(call, axes) ? infer_windows(call, axes, 1) : NULL;
    if (y)
        y[3] = oc_dim_mul(y[3], oc_dim_of(axes[0].taps * axes[1].taps));
    return y != NULL;
}

static int64_t tap_position(const oc_window_axis *axis, int64_t place, int64_t tap) {
    return place * axis->stride + tap * axis->dilation - axis->pad_begin;
}

static bool run_im2col(oc_call *call, oc_tensor *y) {
    oc_window_axis axes[SPATIAL];
    const oc_tensor *x = oc_input(call, 0);
    if (!read_patch(call, axes))
        return false;
    int64_t pad_value = oc_call_int(call, "pad_value", 0);
    max_align_t padding;
    oc_convert(y->dtype, &padding, OC_INT64, &pad_value, 1);
    if (pad_value != 0)
        oc_fill(y, &padding);
    enum { IMAGE, ROW, COLUMN, TAP_ROW, TAP_COLUMN, LOOPS };
    int64_t counts[LOOPS] = {y->dims[0], y->dims[1], y->dims[2], axes[0].taps, axes[1].taps};
    int64_t at[LOOPS] = {0}, height = x->dims[1], width = x->dims[2];
    size_t pixel_size = (size_t)x->dims[3] * oc_dtype_size(x->dtype);
    char *target = y->data;
    do {
        int64_t row = tap_position(&axes[0], at[ROW], at[TAP_ROW]);
        int64_t column = tap_position(&axes[1], at[COLUMN], at[TAP_COLUMN]);
        if (row >= 0 && row < height && column >= 0 && column < width)
            memcpy(target,
                   oc_element_at(x, ((at[IMAGE] * height + row) * width + column) * x->dims[3]),
                   pixel_size);
        target += pixel_size;
    } while (oc_next_position(at, LOOPS, counts));
    return true;
}

typedef struct {
    oc_window_axis axes[SPATIAL];
    int64_t first_axis;
    int shift; /* the low bits of a sum that are dropped, for the largest to fit obits */
} shifting_pool;

static bool read_pool(oc_call *call, shifting_pool *pool) {
    static const char *const layouts[] = {"NCHW", "NHWC", NULL};
    int is_nhwc = 0;
    const int64_t *taps = oc_window_attr(call, "kernel", 1, 1);
    const int64_t *stride = taps ? oc_window_attr(call, "stride", 1, 1) : NULL;
    if (!stride || !oc_call_choice(call, "data_layout", layouts, &is_nhwc))
        return false;
    int64_t input_bits = oc_call_int(call, "ibits", 0), output_bits = oc_call_int(call, "obits", 0);
    int64_t largest_sum = 0;
    if (input_bits < 1 || output_bits < 1 || input_bits > 62 ||
        !oc_checked_mul((INT64_C(1) << input_bits) - 1, *taps * *taps, &largest_sum)) {
        oc_call_fail(call, "ibits and obits must be positive, and a window's sum must fit 63 bits");
        return false;
    }
    int64_t sum_bits = 64 - __builtin_clzll((unsigned long long)largest_sum);
    oc_window_axis axis = {*taps, *stride, 1};
    *pool = (shifting_pool){{axis, axis}, is_nhwc ? 1 : 2, (int)oc_max(sum_bits - output_bits, 0)};
    return true;
}

static bool infer_shifting_pool(oc_call *call) {
    shifting_pool pool;
    return read_pool(call, &pool) && infer_windows(call, pool.axes, pool.first_axis);
}

static double window_sum(const double *corner, int64_t taps, const int64_t *strides) {
    double sum = 0;
    for (int64_t row = 0; row < taps; row++)
        for (int64_t column = 0; column < taps; column++)
            sum += corner[row * strides[0] + column * strides[1]];
    return sum;
}

static bool run_shifting_pool(oc_call *call, oc_tensor *y) {
    shifting_pool pool;
    const double *x = read_pool(call, &pool) ? oc_input_as(call, 0, OC_DOUBLE) : NULL;
    double *results = x ? oc_call_scratch(call, y->count, sizeof *results) : NULL;
    if (!results)
        return false;
    const int64_t *strides = oc_strides(call->arena, RANK, oc_input(call, 0)->dims);
    int64_t at[RANK] = {0};
    for (int64_t i = 0; i < y->count; i++, oc_next_position(at, RANK, y->dims)) {
        const double *corner = x;
        for (int64_t axis = 0; axis < RANK; axis++) {
            bool slides = axis == pool.first_axis || axis == pool.first_axis + 1;
            corner += at[axis] * (slides ? pool.axes->stride : 1) * strides[axis];
        }
        double sum = rint(window_sum(corner, pool.axes->taps, strides + pool.first_axis));
        results[i] = floor(ldexp(sum, -pool.shift)) + 0.0; /* an integer has no negative zero */
    }
    oc_tensor_write(y, 0, y->count, OC_DOUBLE, results);
    return true;
}

static double work_of_shifting_pool(const oc_call *call) {
    return oc_result_count(call) * pow((double)oc_call_int(call, "kernel", 1), 2);
}

const oc_operator oc_qonnx_window_ops[] = {
    OC_OP("Im2Col", OC_MOVEMENT, infer_im2col, run_im2col, 0, .range = oc_derive_im2col,
          .datatype = oc_typing_im2col, .map_axes = oc_map_blocks),
    OC_OP("QuantAvgPool2d", OC_POOL, infer_shifting_pool, run_shifting_pool,
          OC_JUMPS | OC_QUANTIZES, .work = work_of_shifting_pool, .range = oc_derive_quant_pool,
          .datatype = oc_typing_quant_pool, .map_axes = oc_map_quant_pool),
    {0},
};
