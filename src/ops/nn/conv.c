/* Conv: the weights times the unfolded image, with direct paths where unfolding would not pay. */
#include "base/vector.h"
#include "ops/nn/products.h"
#include "ops/nn/tile.h"

#include <math.h>

bool oc_infer_conv(oc_call *call, size_t bias_index) {
    size_t w_index = call->op->weights;
    int64_t rank = oc_input_rank(call, 0);
    if (!oc_expect_rank(call, 0, 3, INT64_MAX) || !oc_expect_rank(call, w_index, rank, rank))
        return false;
    const oc_dim *x = oc_input_dims(call, 0);
    const oc_dim *w = oc_input_dims(call, w_index);
    oc_dim *y = oc_set_output_shape(call, 0, rank, x);
    y[1] = w[0];
    oc_window window;
    oc_dim part;
    return oc_split_evenly(call, "filters", w[0], "group", &part) &&
           oc_split_evenly(call, "channels", x[1], "group", &part) &&
           oc_unify(call, "the channels per group of the input and the weights", part, w[1],
                    &part) &&
           oc_expect_shape(call, bias_index, 1, w) &&
           oc_window_read(call, rank - 2, w + 2, &window) &&
           oc_window_infer_grid(call, &window, x + 2, y + 2);
}

/* Whether unfolding would leave the image as it is. */
static bool is_pointwise(const oc_window *window) {
    for (int64_t i = 0; i < window->rank; i++) {
        const oc_window_axis *axis = &window->axes[i];
        if (axis->taps != 1 || axis->stride != 1 || axis->grid != axis->image)
            return false;
    }
    return true;
}

/* A plane is one channel of one image. */
static void fill_planes(oc_dtype dtype, void *y, int64_t planes, int64_t size,
                        const oc_tensor *bias) {
    for (int64_t plane = 0; plane < planes; plane++) {
        double value = bias ? oc_tensor_real(bias, plane % bias->count) : 0;
        void *elements = oc_array_element(y, dtype, plane * size);
        if (dtype == OC_FLOAT)
            for (int64_t i = 0; i < size; i++)
                ((float *)elements)[i] = (float)value;
        else
            for (int64_t i = 0; i < size; i++)
                ((double *)elements)[i] = value;
    }
}

typedef struct {
    oc_dtype dtype;
    const void *x, *w;
    const oc_tensor *bias;
    void *y;
    int64_t batch, groups;
    int64_t channels, filters; /* per group */
    oc_window window;
} convolution;

/* The products of a batch are the groups of one image or, if there is one group, the images. */
static bool multiply_unfolded(oc_call *call, const convolution *conv) {
    oc_tile tile;
    if (!oc_tile_begin(call, &conv->window, conv->channels, &tile))
        return false;
    int64_t images_at_once = conv->groups == 1 ? conv->batch : 1;
    int64_t filter_step = conv->groups == 1 ? 0 : conv->filters;
    int64_t depth = conv->channels * tile.tap_count;
    oc_products p = {conv->dtype,
                     conv->groups * images_at_once,
                     conv->filters,
                     tile.grid_size,
                     depth,
                     .a = {conv->w, depth, .step = filter_step * depth},
                     .b = {conv->x, tile.image_size, .step = conv->channels * tile.image_size},
                     .c = conv->y,
                     .c_pitch = tile.grid_size,
                     .c_step = conv->filters * tile.grid_size,
                     .is_unfilled = true,
                     .biases = {conv->bias ? conv->bias->data : NULL, .step = filter_step},
                     .unfolding = is_pointwise(&conv->window) ? NULL : &tile};
    for (int64_t image = 0; image < conv->batch; image += images_at_once) {
        oc_multiply(&p);
        p.b.elements = oc_array_element(p.b.elements, p.dtype, p.count * p.b.step);
        p.c = oc_array_element(p.c, p.dtype, p.count * p.c_step);
    }
    return true;
}

/* [outer, inner, size] becomes [inner, outer, size]. */
static void swap_outer_axes(oc_call *call, oc_dtype dtype, void *target, const void *source,
                            int64_t outer, int64_t inner, int64_t size) {
    oc_copy_strided(call->arena, oc_dtype_size(dtype), 3, (int64_t[]){outer, inner, size}, target,
                    (int64_t[]){size, outer * size, 1}, source, (int64_t[]){inner * size, size, 1});
}

/* Small images would each read all the weights for a few columns. So the batch becomes one image
 * with a further axis, along which the window has one tap. */
static bool multiply_as_one_image(oc_call *call, const convolution *conv, int64_t image_size,
                                  int64_t grid_size) {
    int64_t channels = conv->groups * conv->channels, filters = conv->groups * conv->filters;
    void *x = oc_scratch_matrix(call, conv->dtype, conv->batch * channels, image_size);
    void *y = x ? oc_scratch_matrix(call, conv->dtype, conv->batch * filters, grid_size) : NULL;
    if (!y)
        return false;
    oc_window_axis *axes = OC_NEW_ARRAY(call->arena, oc_window_axis, conv->window.rank + 1);
    axes[0] = (oc_window_axis){1, 1, 1, .image = conv->batch, .grid = conv->batch};
    memcpy(axes + 1, conv->window.axes, (size_t)conv->window.rank * sizeof *axes);
    swap_outer_axes(call, conv->dtype, x, conv->x, conv->batch, channels, image_size);
    if (!multiply_unfolded(call, &(convolution){conv->dtype,
                                                x,
                                                conv->w,
                                                conv->bias,
                                                y,
                                                1,
                                                conv->groups,
                                                conv->channels,
                                                conv->filters,
                                                {conv->window.rank + 1, axes}}))
        return false;
    swap_outer_axes(call, conv->dtype, conv->y, y, filters, conv->batch, grid_size);
    return true;
}

static bool are_finite(const void *floats, int64_t count) {
    typedef float number OC_UNALIGNED;
    bool holds = true;
    for (int64_t i = 0; i < count; i++)
        holds &= fabsf(((const number *)floats)[i]) < INFINITY;
    return holds;
}

bool oc_convolve(oc_call *call, const int64_t *y_dims, oc_dtype dtype, const void *x, const void *w,
                 const oc_tensor *bias, void *y) {
    enum { SMALL_GRID = 32 };
    const oc_tensor *input = oc_input(call, 0);
    const int64_t *w_dims = call->inputs[call->op->weights].tensor->dims;
    int64_t groups = oc_call_int(call, "group", 1), rank = input->rank - 2;
    convolution conv = {dtype, x, w, bias, y, y_dims[0], groups, w_dims[1], w_dims[0] / groups};
    int64_t planes = y_dims[0] * y_dims[1], grid_size = oc_product(y_dims + 2, rank);
    /* That path skips the padding, whose zeros would make a NaN of an infinite weight. */
    bool is_depthwise = conv.channels == 1 && conv.filters == 1 && dtype == OC_FLOAT &&
                        are_finite(w, oc_product(w_dims, rank + 2));
    if (input->count == 0 || is_depthwise)
        fill_planes(dtype, y, planes, grid_size, bias);
    if (input->count == 0)
        return true;
    if (!oc_window_read(call, rank, oc_input_dims(call, call->op->weights) + 2, &conv.window))
        return false;
    oc_window_place(&conv.window, input->dims + 2, y_dims + 2);
    oc_tile tile;
    if (is_depthwise)
        return oc_tile_begin(call, &conv.window, 1, &tile) &&
               oc_convolve_depthwise(call, &(oc_depthwise){x, w, y, planes, groups}, &tile);
    return conv.batch > 1 && grid_size <= SMALL_GRID
               ? multiply_as_one_image(call, &conv, oc_product(input->dims + 2, rank), grid_size)
               : multiply_unfolded(call, &conv);
}

oc_tensor *oc_biased_output(oc_call *call, size_t bias_index) {
    oc_tensor *y = oc_output_unfilled(call, 0);
    if (y && y->count > 0)
        fill_planes(y->dtype, y->data, y->dims[0] * y->dims[1], y->count / y->dims[0] / y->dims[1],
                    oc_input(call, bias_index));
    return y;
}

static bool infer_conv(oc_call *call) {
    return oc_infer_conv(call, 2);
}

static bool run_conv(oc_call *call) {
    oc_tensor *y = oc_output_unfilled(call, 0);
    if (!y || y->count == 0)
        return y != NULL;
    return oc_convolve(call, y->dims, y->dtype, oc_input(call, 0)->data, oc_weights_of(call),
                       oc_input(call, 2), y->data);
}

const oc_operator oc_conv_ops[] = {
    OC_OP("Conv", OC_LAYER, infer_conv, run_conv,
          OC_WIDENS | OC_READS_UNALIGNED | OC_BLURS | OC_FLOAT16_SAFE | OC_SLIDES,
          OC_PRODUCTS(oc_terms_of_conv), .work = oc_work_of_conv, .range = oc_derive_conv,
          .map_axes = oc_map_conv),
    {0},
};
