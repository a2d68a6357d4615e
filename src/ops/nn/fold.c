/* ConvTranspose, Col2Im and MaxUnpool, whose input is the grid and whose output is the image. */
#include "ops/nn/products.h"
#include "ops/nn/tile.h"

static bool expect_sizes(oc_call *call, int64_t rank, const oc_dim *dims) {
    for (int64_t i = 0; i < rank; i++) {
        int64_t size = 0;
        if (oc_dim_is_number(dims[i], &size) ? size < 0 : call->is_running)
            return oc_call_fail(call, "the output cannot have the shape %s",
                                oc_shape_describe(call->arena, rank, dims));
    }
    return true;
}

static oc_dim without_pads(const oc_window_axis *axis, oc_dim padded) {
    return oc_dim_sub(padded, oc_dim_of(axis->pad_begin + axis->pad_end));
}

typedef struct {
    oc_window window;
    const int64_t *output_padding;
    const int64_t *output_shape; /* or NULL */
} transposed_window;

static bool read_transposed(oc_call *call, transposed_window *t) {
    int64_t rank = oc_input_rank(call, 0) - 2;
    if (!oc_window_read(call, rank, oc_input_dims(call, 1) + 2, &t->window))
        return false;
    t->output_padding = oc_window_attr(call, "output_padding", rank, 0);
    t->output_shape = NULL;
    int64_t stated = (int64_t)oc_attr_count(oc_call_attr(call, "output_shape"));
    if (!t->output_padding || stated == 0)
        return t->output_padding != NULL;
    /* Some exporters put the batch and the channels first. */
    int64_t skipped = stated == rank + 2 ? 2 : 0;
    const int64_t *sizes = oc_window_attr(call, "output_shape", skipped + rank, 0);
    t->output_shape = sizes ? sizes + skipped : NULL;
    return sizes != NULL;
}

static oc_dim padded_size(const transposed_window *t, int64_t i, oc_dim grid) {
    return oc_dim_add(oc_window_span(&t->window.axes[i], grid), oc_dim_of(t->output_padding[i]));
}

static oc_dim transposed_size(const oc_call *call, const transposed_window *t, int64_t i,
                              oc_dim grid) {
    const oc_window_axis *axis = &t->window.axes[i];
    oc_dim padded = padded_size(t, i, grid);
    int64_t number = 0;
    if (call->is_running && (!oc_dim_is_number(padded, &number) || number > INT64_MAX / 2))
        return oc_dim_unknown();
    if (t->output_shape)
        return oc_dim_of(t->output_shape[i]);
    if (t->window.padding == OC_PAD_EXPLICIT)
        return without_pads(axis, padded);
    int64_t overlap = t->window.padding == OC_PAD_VALID ? 0 : oc_window_extent(axis) - axis->stride;
    int64_t cut = t->window.padding == OC_PAD_VALID ? 0 : overlap + t->output_padding[i];
    /* ONNX's checker prefers pads to auto_pad, and never cuts off the output padding. */
    int64_t checker_cut =
        oc_call_attr(call, "pads") ? axis->pad_begin + axis->pad_end : oc_max(overlap, 0);
    if (!call->is_running && checker_cut != oc_max(cut, 0))
        return oc_dim_unknown();
    return oc_dim_sub(padded, oc_dim_of(oc_max(cut, 0)));
}

/* ONNX's checker ends the shape at the first stated size that is less than the input's. */
static bool checker_loses_axes(const transposed_window *t, const oc_dim *grid) {
    for (int64_t i = 0; t->output_shape && i < t->window.rank; i++)
        if (oc_dim_less(oc_dim_of(t->output_shape[i]), grid[i]))
            return true;
    return false;
}

static bool infer_conv_transpose(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    transposed_window t;
    if (!oc_expect_rank(call, 0, 3, INT64_MAX) || !oc_expect_rank(call, 1, rank, rank) ||
        !read_transposed(call, &t))
        return false;
    const oc_dim *x = oc_input_dims(call, 0);
    const oc_dim *w = oc_input_dims(call, 1);
    oc_dim channels;
    if (!oc_unify(call, "the channels of the input and the weights", x[1], w[0], &channels) ||
        !oc_split_evenly(call, "channels", channels, "group", &channels))
        return false;
    if (!call->is_running && checker_loses_axes(&t, x + 2))
        return true;
    oc_dim *y = oc_set_output_shape(call, 0, rank, x);
    y[1] = oc_dim_mul(w[1], oc_dim_of(oc_call_int(call, "group", 1)));
    for (int64_t i = 2; i < rank; i++)
        y[i] = transposed_size(call, &t, i - 2, x[i]);
    return expect_sizes(call, rank, y) && oc_expect_shape(call, 2, 1, y + 1);
}

static void place_transposed(transposed_window *t, const int64_t *image, const int64_t *grid) {
    bool pads_are_stated = t->window.padding == OC_PAD_EXPLICIT && !t->output_shape;
    for (int64_t i = 0; i < t->window.rank; i++) {
        oc_window_axis *axis = &t->window.axes[i];
        int64_t padded = 0;
        oc_dim_is_number(padded_size(t, i, oc_dim_of(grid[i])), &padded);
        int64_t total = oc_max(padded - image[i], 0);
        if (!pads_are_stated)
            axis->pad_begin = (total + (t->window.padding != OC_PAD_SAME_UPPER)) / 2;
        axis->image = image[i];
        axis->grid = grid[i];
    }
}

static bool run_conv_transpose(oc_call *call) {
    const oc_tensor *x = oc_input(call, 0);
    const oc_tensor *w = oc_input(call, 1);
    oc_tensor *y = oc_biased_output(call, 2);
    if (!y || y->count == 0 || x->count == 0)
        return y != NULL;
    int64_t groups = oc_call_int(call, "group", 1);
    int64_t channels = x->dims[1] / groups;
    int64_t filters = w->dims[1];
    transposed_window t;
    oc_tile tile;
    if (!read_transposed(call, &t))
        return false;
    place_transposed(&t, y->dims + 2, x->dims + 2);
    if (!oc_tile_begin(call, &t.window, filters, &tile))
        return false;
    oc_dtype dtype = y->dtype;
    int64_t rows = filters * tile.tap_count;
    void *columns = oc_scratch_matrix(call, dtype, rows, tile.most_width);
    while (columns && oc_tile_next(&tile)) {
        for (int64_t slice = 0; slice < x->dims[0] * groups; slice++) {
            const void *weights =
                oc_array_element(w->data, dtype, slice % groups * channels * rows);
            const void *grid =
                oc_array_element(x->data, dtype, slice * channels * tile.grid_size + tile.first);
            memset(columns, 0, (size_t)(rows * tile.width) * oc_dtype_size(dtype));
            oc_add_product(dtype, rows, tile.width, channels, (oc_matrix){weights, rows, true},
                           (oc_matrix){grid, tile.grid_size}, columns, tile.width);
            oc_tile_fold(&tile, dtype, filters, columns, tile.width,
                         oc_array_element(y->data, dtype, slice * filters * tile.image_size));
        }
    }
    return columns != NULL;
}

static bool infer_col2im(oc_call *call) {
    if (!oc_expect_rank(call, 0, 3, 3) || !oc_expect_rank(call, 1, 1, 1) ||
        !oc_expect_shape(call, 2, 1, oc_input_dims(call, 1)))
        return false;
    oc_list image = oc_call_list(call, 1, NULL);
    oc_list block = oc_call_list(call, 2, NULL);
    if (image.count < 0 || block.count < 0)
        return true;
    if (image.count == 0)
        return oc_call_fail(call, "image_shape is empty");
    const oc_dim *x = oc_input_dims(call, 0);
    oc_dim *y = oc_set_output_shape(call, 0, image.count + 2, NULL);
    oc_dim *grid = OC_NEW_ARRAY(call->arena, oc_dim, image.count);
    oc_dim taps = oc_dim_product(block.items, block.count);
    y[0] = x[0];
    y[1] = oc_dim_floor_div(x[1], taps);
    memcpy(y + 2, image.items, (size_t)image.count * sizeof *y);
    oc_window window;
    if (!oc_window_read(call, block.count, block.items, &window) ||
        !expect_sizes(call, image.count + 2, y) ||
        !oc_window_infer_grid(call, &window, image.items, grid))
        return false;
    oc_dim blocks = oc_dim_product(grid, image.count);
    if (call->is_running && oc_dim_is_unknown(blocks))
        return oc_call_fail(call, "the image holds too many blocks");
    return oc_expect_shape(call, 0, OC_DIMS(x[0], oc_dim_mul(y[1], taps), blocks));
}

static bool place_col2im(oc_call *call, const oc_tensor *y, oc_window *window) {
    int64_t rank = y->rank - 2;
    oc_dim *grid = OC_NEW_ARRAY(call->arena, oc_dim, rank);
    if (!oc_window_read(call, rank, oc_call_list(call, 2, NULL).items, window) ||
        !oc_window_infer_grid(call, window, oc_call_list(call, 1, NULL).items, grid))
        return false;
    oc_window_place(window, y->dims + 2, oc_numbers(call->arena, rank, grid));
    return true;
}

static bool run_col2im(oc_call *call, oc_tensor *y) {
    const oc_tensor *x = oc_input(call, 0);
    if (x->dtype == OC_STRING)
        return oc_call_unsupported(call, "strings cannot be summed");
    if (x->count == 0)
        return true;
    oc_window window;
    oc_tile tile;
    if (!place_col2im(call, y, &window) || !oc_tile_begin(call, &window, 1, &tile))
        return false;
    bool is_numeric = oc_dtype_is_numeric(y->dtype);
    oc_dtype dtype = y->dtype == OC_BOOL ? OC_INT64 : y->dtype;
    const void *columns = is_numeric ? oc_input_as(call, 0, dtype) : x->data;
    void *sums = dtype == y->dtype ? y->data : oc_scratch_matrix(call, dtype, 1, y->count);
    if (!columns || !sums)
        return false;
    while (oc_tile_next(&tile))
        oc_tile_fold(&tile, dtype, y->dims[0] * y->dims[1],
                     oc_array_element(columns, dtype, tile.first), tile.grid_size, sums);
    if (dtype != y->dtype)
        oc_tensor_write(y, 0, y->count, dtype, sums);
    return true;
}

static bool infer_max_unpool(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    const oc_dim *x = oc_input_dims(call, 0);
    oc_window window;
    if (!oc_expect_rank(call, 0, 3, INT64_MAX) || !oc_expect_shape(call, 1, rank, x) ||
        !oc_expect_shape(call, 2, OC_DIMS(oc_dim_of(rank))) ||
        !oc_window_read(call, rank - 2, NULL, &window))
        return false;
    oc_list stated = oc_call_list(call, 2, NULL);
    if (stated.is_given) {
        const oc_dim *sizes = stated.count == rank ? stated.items : NULL;
        return expect_sizes(call, rank, oc_set_output_shape(call, 0, rank, sizes));
    }
    oc_dim *y = oc_set_output_shape(call, 0, rank, x);
    for (int64_t i = 2; i < rank; i++)
        y[i] = without_pads(&window.axes[i - 2], oc_window_span(&window.axes[i - 2], x[i]));
    return expect_sizes(call, rank, y);
}

static bool run_max_unpool(oc_call *call) {
    const oc_tensor *x = oc_input(call, 0);
    const int64_t *indices = oc_input(call, 1)->data;
    oc_tensor *y = oc_output(call, 0);
    for (int64_t i = 0; y && i < x->count; i++) {
        if (indices[i] < 0 || indices[i] >= y->count)
            return oc_call_fail(call, "the index %" PRId64 " is outside the %" PRId64 " elements",
                                indices[i], y->count);
        oc_tensor_read(x, i, 1, y->dtype, oc_array_element(y->data, y->dtype, indices[i]));
    }
    return y != NULL;
}

static double work_of_conv_transpose(const oc_call *call) {
    double channels = oc_size_of(call, 1, 0);
    double groups = fmax((double)oc_call_int(call, "group", 1), 1);
    return oc_count_of(call, 0) * oc_count_of(call, 1) / channels *
           (OC_MULTIPLY_ADD_WORK + groups / channels);
}

const oc_operator oc_fold_ops[] = {
    OC_OP("Col2Im", OC_OTHER, infer_col2im, run_col2im, OC_WIDENS),
    OC_OP("ConvTranspose", OC_LAYER, infer_conv_transpose, run_conv_transpose,
          OC_WIDENS | OC_BLURS | OC_FLOAT16_SAFE | OC_SLIDES, .weights = 1,
          .multiply_adds = oc_terms_of_conv, .work = work_of_conv_transpose,
          .range = oc_derive_conv, OC_FORGETS(OC_SIGN_OF_ZERO), .weigh_constants = oc_weigh_factors,
          .map_axes = oc_map_conv),
    OC_OP("MaxUnpool", OC_MOVEMENT, infer_max_unpool, run_max_unpool, OC_SLIDES,
          .map_axes = oc_map_mixing_image),
    {0},
};
