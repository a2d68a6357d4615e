/* Conv: the weights times the unfolded image, with direct paths where unfolding would not pay. */
#include "ops/nn/products.h"
#include "ops/nn/tile.h"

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

typedef struct {
    oc_dtype dtype;
    const void *x, *w;
    void *y;
    int64_t batch, groups;
    int64_t channels, filters; /* per group */
    oc_tile tile;
} convolution;

/* A slice is one group of one image of the batch. */
static const void *slice_input(const convolution *conv, int64_t slice) {
    return oc_array_element(conv->x, conv->dtype, slice * conv->channels * conv->tile.image_size);
}

static void multiply_slice(const convolution *conv, int64_t slice, const void *columns,
                           int64_t width) {
    const oc_tile *tile = &conv->tile;
    int64_t depth = conv->channels * tile->tap_count;
    const void *w =
        oc_array_element(conv->w, conv->dtype, slice % conv->groups * conv->filters * depth);
    void *y = oc_array_element(conv->y, conv->dtype,
                               slice * conv->filters * tile->grid_size + tile->first);
    oc_add_product(conv->dtype, conv->filters, width, depth, (oc_matrix){w, depth},
                   (oc_matrix){columns, width}, y, tile->grid_size);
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

static bool convolve_unfolded(oc_call *call, convolution *conv) {
    oc_tile *tile = &conv->tile;
    int64_t depth = conv->channels * tile->tap_count;
    void *columns = oc_scratch_matrix(call, conv->dtype, depth, tile->most_width);
    while (columns && oc_tile_next(tile)) {
        memset(columns, 0, (size_t)(depth * tile->width) * oc_dtype_size(conv->dtype));
        for (int64_t slice = 0; slice < conv->batch * conv->groups; slice++) {
            oc_tile_unfold(tile, conv->dtype, conv->channels, slice_input(conv, slice), columns);
            multiply_slice(conv, slice, columns, tile->width);
        }
    }
    return columns != NULL;
}

bool oc_convolve(oc_call *call, const int64_t *y_dims, oc_dtype dtype, const void *x, const void *w,
                 void *y) {
    const oc_tensor *input = oc_input(call, 0);
    const int64_t *w_dims = call->inputs[call->op->weights].tensor->dims;
    if (input->count == 0)
        return true;
    int64_t groups = oc_call_int(call, "group", 1);
    convolution conv = {dtype, x, w, y, y_dims[0], groups, w_dims[1], w_dims[0] / groups};
    oc_window window;
    if (!oc_window_read(call, input->rank - 2, oc_input_dims(call, call->op->weights) + 2, &window))
        return false;
    oc_window_place(&window, input->dims + 2, y_dims + 2);
    if (!oc_tile_begin(call, &window, conv.channels, &conv.tile))
        return false;
    if (conv.channels == 1 && conv.filters == 1 && dtype == OC_FLOAT)
        return oc_convolve_depthwise(call, &(oc_depthwise){x, w, y, conv.batch * groups, groups},
                                     &conv.tile);
    if (!is_pointwise(&window))
        return convolve_unfolded(call, &conv);
    for (int64_t slice = 0; slice < conv.batch * groups; slice++)
        multiply_slice(&conv, slice, slice_input(&conv, slice), conv.tile.grid_size);
    return true;
}

oc_tensor *oc_biased_output(oc_call *call, size_t bias_index) {
    const oc_tensor *bias = oc_input(call, bias_index);
    oc_tensor *y = bias ? oc_output_unfilled(call, 0) : oc_output(call, 0);
    if (!y || !bias || y->count == 0)
        return y;
    int64_t size = oc_product(y->dims + 2, y->rank - 2);
    for (int64_t plane = 0; plane < y->count / size; plane++) {
        double value = oc_tensor_real(bias, plane % bias->count);
        void *elements = oc_array_element(y->data, y->dtype, plane * size);
        if (y->dtype == OC_FLOAT)
            for (int64_t i = 0; i < size; i++)
                ((float *)elements)[i] = (float)value;
        else
            for (int64_t i = 0; i < size; i++)
                ((double *)elements)[i] = value;
    }
    return y;
}

static bool infer_conv(oc_call *call) {
    return oc_infer_conv(call, 2);
}

static bool run_conv(oc_call *call) {
    oc_tensor *y = oc_biased_output(call, 2);
    if (!y || y->count == 0)
        return y != NULL;
    return oc_convolve(call, y->dims, y->dtype, oc_input(call, 0)->data, oc_input(call, 1)->data,
                       y->data);
}

const oc_operator oc_conv_ops[] = {
    OC_OP("Conv", OC_LAYER, infer_conv, run_conv,
          OC_WIDENS | OC_BLURS | OC_FLOAT16_SAFE | OC_SLIDES, OC_PRODUCTS(oc_terms_of_conv),
          .work = oc_work_of_conv, .range = oc_derive_conv, .map_axes = oc_map_conv),
    {0},
};
