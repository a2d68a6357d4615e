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

/* The products of a batch are the groups of one image or, if there is one group, the images. */
static void multiply_groups(oc_products p, int64_t batch, int64_t groups) {
    int64_t images_at_once = groups == 1 ? batch : 1;
    p.count = groups * images_at_once;
    p.a.step = groups == 1 ? 0 : p.m * p.k;
    p.biases.step = groups == 1 ? 0 : p.m;
    for (int64_t image = 0; image < batch; image += images_at_once) {
        oc_multiply(&p);
        p.b.elements = oc_array_element(p.b.elements, p.dtype, p.count * p.b.step);
        p.c = oc_array_element(p.c, p.dtype, p.count * p.c_step);
    }
}

bool oc_convolve(oc_call *call, const int64_t *y_dims, oc_dtype dtype, const void *x, const void *w,
                 const oc_tensor *bias, void *y) {
    const oc_tensor *input = oc_input(call, 0);
    const int64_t *w_dims = call->inputs[call->op->weights].tensor->dims;
    int64_t groups = oc_call_int(call, "group", 1);
    int64_t channels = w_dims[1], filters = w_dims[0] / groups;
    int64_t planes = y_dims[0] * y_dims[1], grid = oc_product(y_dims + 2, input->rank - 2);
    bool is_depthwise = channels == 1 && filters == 1 && dtype == OC_FLOAT;
    if (input->count == 0 || is_depthwise)
        fill_planes(dtype, y, planes, grid, bias);
    if (input->count == 0)
        return true;
    oc_window window;
    oc_tile tile;
    if (!oc_window_read(call, input->rank - 2, oc_input_dims(call, call->op->weights) + 2, &window))
        return false;
    oc_window_place(&window, input->dims + 2, y_dims + 2);
    if (!oc_tile_begin(call, &window, channels, &tile))
        return false;
    if (is_depthwise)
        return oc_convolve_depthwise(call, &(oc_depthwise){x, w, y, planes, groups}, &tile);
    int64_t depth = channels * tile.tap_count;
    multiply_groups((oc_products){dtype, .m = filters, .n = grid, .k = depth, .a = {w, depth},
                                  .b = {x, tile.image_size, .step = channels * tile.image_size},
                                  .c = y, .c_pitch = grid, .c_step = filters * grid,
                                  .is_unfilled = true, .biases = {bias ? bias->data : NULL},
                                  .unfolding = is_pointwise(&window) ? NULL : &tile},
                    y_dims[0], groups);
    return true;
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
