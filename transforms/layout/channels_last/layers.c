/* Moves Conv, the pools and BatchNormalization to the channels-last domain, in forms that qonnx
 * can run and infer. It has no AveragePool there, and no MaxPool with uneven padding.
 *
 *     AveragePool(x)   ->   Div(depthwise Conv(x, ones), elements in each window)
 *     MaxPool(x)       ->   MaxPool(Pad(x, -inf))                                  */
#include "channels_last.h"
#include "onnxclean/window.h"

#include <math.h>
#include <string.h>

enum {
    FIRST_WITH_CEIL_MODE = 10,
    FIRST_DILATED_AVERAGE = 19,
    LARGEST_SIZE = 1 << 24, /* of an axis, a window or a new constant; floats count this far */
};

typedef struct {
    int64_t count; /* of spatial axes */
    const oc_dim *image;
    int64_t kernel[OC_MOST_SPATIAL_AXES], strides[OC_MOST_SPATIAL_AXES];
    int64_t dilations[OC_MOST_SPATIAL_AXES], pads[2 * OC_MOST_SPATIAL_AXES];
    /* Only where the sizes are fixed. */
    int64_t sizes[OC_MOST_SPATIAL_AXES], results[OC_MOST_SPATIAL_AXES];
    bool has_sizes, has_pads, rounds_up;
} window;

static bool is_global(const oc_node *node) {
    return oc_node_is(node, "GlobalAveragePool") || oc_node_is(node, "GlobalMaxPool");
}

static bool is_modest(int64_t number, int64_t lowest) {
    return number >= lowest && number <= LARGEST_SIZE;
}

static bool read_sizes(const oc_value *value, int64_t count, int64_t *sizes) {
    for (int64_t i = 0; i < count; i++)
        if (!oc_dim_is_number(oc_value_dim(value, 2 + i), &sizes[i]) || !is_modest(sizes[i], 1))
            return false;
    return true;
}

static oc_slide slide_of(const window *w, int64_t i) {
    return (oc_slide){w->image[i], w->kernel[i], w->strides[i], w->dilations[i]};
}

/* The padding at the end that the last window reaches into; negative if it stops short. */
static int64_t reach(const window *w, int64_t i) {
    int64_t span = 0;
    oc_dim_is_number(oc_slide_span(slide_of(w, i), oc_dim_of(w->results[i])), &span);
    return span - w->sizes[i] - w->pads[i];
}

static bool read_window(const oc_node *node, window *w) {
    const oc_value *input = oc_node_input(node, 0);
    *w = (window){oc_value_rank(input) - 2, oc_type_dims(oc_value_type(input)) + 2,
                  .has_pads = true};
    w->has_sizes = read_sizes(input, w->count, w->sizes) &&
                   read_sizes(oc_node_output(node, 0), w->count, w->results);
    for (int64_t i = 0; i < w->count; i++) {
        oc_slide slide = oc_node_slide(node, i);
        if (oc_pads_to_same(node))
            w->has_pads &= oc_same_pads(node, slide, &slide.before, &slide.after);
        w->kernel[i] = is_global(node) && w->has_sizes ? w->sizes[i] : slide.kernel;
        w->strides[i] = slide.stride;
        w->dilations[i] = slide.dilation;
        w->pads[i] = slide.before;
        w->pads[w->count + i] = slide.after;
        if (!is_modest(w->kernel[i], 1) || !is_modest(slide.stride, 1) ||
            !is_modest(slide.dilation, 1) || !is_modest(slide.before, 0) ||
            !is_modest(slide.after, 0))
            return false;
    }
    w->rounds_up = !w->has_sizes && !oc_pads_to_same(node) && oc_node_int(node, "ceil_mode", 0);
    for (int64_t i = 0; w->has_sizes && i < w->count; i++)
        w->rounds_up |= reach(w, i) > w->pads[w->count + i];
    return true;
}

/* Says with padding what ceil_mode said. The sizes must be fixed if it rounds up. */
static void pad_for_rounding(window *w) {
    for (int64_t i = 0; w->rounds_up && i < w->count; i++)
        if (reach(w, i) > w->pads[w->count + i])
            w->pads[w->count + i] = reach(w, i);
    w->rounds_up = false;
}

static bool is_dilated(const window *w) {
    return w->dilations[0] != 1 || w->dilations[w->count - 1] != 1;
}

static oc_node *emit_layer(oc_conversion *conversion, const oc_node *node, const char *op_type,
                           const window *w, size_t input_count, oc_value **inputs) {
    oc_node *layer =
        oc_emit_in(conversion->rewriter, OC_CHANNELS_LAST, op_type, input_count, inputs, 1);
    size_t count = (size_t)w->count;
    bool is_conv = strcmp(op_type, "Conv") == 0;
    bool is_max = strcmp(op_type, "MaxPool") == 0;
    int64_t opset = oc_node_opset(node);
    if (!w->has_pads)
        oc_node_copy_attr(layer, "auto_pad", oc_node_attr(node, "auto_pad"));
    if (!is_conv && opset >= FIRST_WITH_CEIL_MODE)
        oc_node_set_int(layer, "ceil_mode", w->rounds_up);
    if (is_conv || opset >= (is_max ? FIRST_WITH_CEIL_MODE : FIRST_DILATED_AVERAGE))
        oc_node_set_ints(layer, "dilations", count, w->dilations);
    oc_node_set_ints(layer, "kernel_shape", count, w->kernel);
    if (w->has_pads)
        oc_node_set_ints(layer, "pads", 2 * count, w->pads);
    oc_node_set_ints(layer, "strides", count, w->strides);
    return layer;
}

static const char *type_obstacle(const oc_node *node) {
    OC_FOR_INPUTS(input, node)
        if (oc_value_dtype(input) != OC_FLOAT)
            return "qonnx's channels-last operators take only float32";
    for (size_t i = 1; i < oc_node_output_count(node); i++)
        if (oc_node_output(node, i) &&
            (!oc_node_is(node, "MaxPool") || oc_value_use_count(oc_node_output(node, i)) > 0))
            return "qonnx's channels-last operators have only one output";
    return NULL;
}

static const char *window_obstacle(const oc_conversion *conversion, const oc_node *node) {
    (void)conversion;
    window w;
    if (!read_window(node, &w))
        return "its window is not known";
    for (int64_t i = 0; i < w.count; i++) {
        const char *dispute = oc_padding_dispute(node, slide_of(&w, i));
        if (dispute)
            return dispute;
    }
    return type_obstacle(node);
}

static oc_node *emit_conv(oc_conversion *conversion, const oc_node *node, oc_value **inputs) {
    window w;
    read_window(node, &w);
    oc_node *conv =
        emit_layer(conversion, node, "Conv", &w, oc_node_input(node, 2) ? 3 : 2, inputs);
    oc_node_set_int(conv, "group", oc_node_int(node, "group", 1));
    return conv;
}

static const char *normalization_obstacle(const oc_conversion *conversion, const oc_node *node) {
    (void)conversion;
    if (oc_node_int(node, "training_mode", 0) || !oc_node_int(node, "spatial", 1))
        return "it trains, or has statistics for each position";
    return type_obstacle(node);
}

static oc_node *emit_normalization(oc_conversion *conversion, const oc_node *node,
                                   oc_value **inputs) {
    oc_node *moved = oc_emit_in(conversion->rewriter, OC_CHANNELS_LAST, "BatchNormalization",
                                oc_node_input_count(node), inputs, 1);
    oc_node_set_float(moved, "epsilon", oc_node_float(node, "epsilon", 0));
    oc_node_set_float(moved, "momentum", oc_node_float(node, "momentum", 0));
    return moved;
}

/* Moves the padding into a Pad, with a number that is never the maximum. */
static oc_value *pad_apart(oc_rewriter *rewriter, oc_value *input, window *w) {
    int64_t rank = w->count + 2;
    int64_t pads[2 * OC_IMAGE_RANK] = {0};
    for (int64_t i = 0; i < w->count; i++) {
        pads[1 + i] = w->pads[i];
        pads[rank + 1 + i] = w->pads[w->count + i];
    }
    /* Integers stay such, if every window has one. */
    double filler = -INFINITY;
    bool has_data = oc_datatype_is_integer(oc_value_datatype(input));
    for (int64_t i = 0; i < 2 * w->count; i++)
        has_data &= w->pads[i] < w->kernel[i % w->count] && w->dilations[i % w->count] == 1;
    if (has_data)
        oc_datatype_bounds(oc_value_datatype(input), &filler, &(double){0});
    memset(w->pads, 0, sizeof w->pads);
    oc_note(rewriter, "moved a MaxPool's uneven padding into a Pad, which qonnx needs and hls4ml "
                      "refuses; keep_pools leaves it in the pool");
    oc_node *pad = OC_EMIT(rewriter, "Pad", input);
    oc_node_set_string(pad, "mode", "constant");
    oc_give_ints(rewriter, pad, 1, "pads", &(oc_ints){true, 2 * (size_t)rank, pads});
    oc_give_number(rewriter, pad, 2, "value", filler);
    return oc_result(rewriter, pad);
}

static bool counts_padding(const oc_node *node) {
    return oc_node_int(node, "count_include_pad", 0) != 0;
}

static oc_node *emit_on_rows(oc_rewriter *rewriter, const char *op_type, oc_value *input) {
    oc_node *node = OC_EMIT(rewriter, op_type, input);
    oc_give_axes(rewriter, node, &(oc_ints){true, 1, (int64_t[]){1}});
    return node;
}

/* The same window along one axis, on an image of one row. */
static window as_row(const window *w) {
    return (window){.count = 2,
                    .kernel = {1, w->kernel[0]},
                    .strides = {1, w->strides[0]},
                    .dilations = {1, w->dilations[0]},
                    .pads = {0, w->pads[0], 0, w->pads[1]},
                    .has_pads = w->has_pads,
                    .rounds_up = w->rounds_up};
}

static oc_node *emit_pool(oc_conversion *conversion, const oc_node *node, const char *op_type,
                          window w, oc_value *input) {
    oc_rewriter *rewriter = conversion->rewriter;
    bool widens = conversion->widens_pools && w.count == 1;
    if (widens) {
        input = oc_result(rewriter, emit_on_rows(rewriter, "Unsqueeze", input));
        w = as_row(&w);
    }
    oc_node *pool = emit_layer(conversion, node, op_type, &w, 1, &input);
    if (strcmp(op_type, "AveragePool") == 0)
        oc_node_set_int(pool, "count_include_pad", !is_global(node) && counts_padding(node));
    return widens ? emit_on_rows(rewriter, "Squeeze", oc_result(rewriter, pool)) : pool;
}

static oc_node *emit_max_pool(oc_conversion *conversion, const oc_node *node, oc_value **inputs) {
    window w;
    read_window(node, &w);
    if (w.has_sizes && !conversion->keeps_pools) {
        pad_for_rounding(&w);
        if (memcmp(w.pads, w.pads + w.count, (size_t)w.count * sizeof *w.pads) != 0)
            inputs[0] = pad_apart(conversion->rewriter, inputs[0], &w);
    }
    if (is_dilated(&w))
        oc_note(conversion->rewriter,
                "qonnx runs a dilated channels-last MaxPool, but infers a wrong "
                "shape for it; keep the shapes that are saved");
    return emit_pool(conversion, node, "MaxPool", w, inputs[0]);
}

static bool has_one_divisor(const oc_node *node, const window *w) {
    bool is_padded = false;
    for (int64_t i = 0; i < 2 * w->count; i++)
        is_padded |= w->pads[i] > 0;
    return w->has_pads && !w->rounds_up && (!is_padded || counts_padding(node));
}

static int64_t product(const int64_t *numbers, int64_t count) {
    return count == 1 ? numbers[0] : numbers[0] * numbers[1];
}

/* How many elements along axis `i` count towards the average at `position`. */
static int64_t counted(const oc_node *node, const window *w, int64_t i, int64_t position) {
    int64_t start = position * w->strides[i] - w->pads[i];
    int64_t end = w->sizes[i] + (counts_padding(node) ? w->pads[w->count + i] : 0);
    int64_t step = w->dilations[i];
    int64_t first = start >= 0 || counts_padding(node) ? 0 : (step - 1 - start) / step;
    int64_t past = (end - start + step - 1) / step;
    return (past < w->kernel[i] ? past : w->kernel[i]) - first;
}

static const char *average_obstacle(const oc_conversion *conversion, const oc_node *node) {
    const char *obstacle = window_obstacle(conversion, node);
    window w;
    if (obstacle || conversion->keeps_pools || !read_window(node, &w))
        return obstacle;
    int64_t channels = oc_axis_size(oc_node_input(node, 0), 1);
    if (channels < 1 || product(w.kernel, w.count) > LARGEST_SIZE / channels)
        return "as a Conv it needs a fixed, modest number of weights; try keep_pools";
    if (has_one_divisor(node, &w))
        return NULL;
    if (!w.has_sizes || product(w.results, w.count) > LARGEST_SIZE)
        return "as a Conv it needs fixed sizes for its divisors; try keep_pools";
    for (int64_t i = 0; i < w.count; i++)
        if (oc_dim_at_most(oc_slide_extent(slide_of(&w, i)), oc_dim_of(w.pads[i])) ||
            w.sizes[i] < w.dilations[i] || counted(node, &w, i, w.results[i] - 1) < 1)
            return "a window may hold nothing but padding";
    return NULL;
}

static oc_value *divisors(oc_rewriter *rewriter, const oc_node *node, const window *w) {
    if (has_one_divisor(node, w))
        return oc_scalar(rewriter, "count", OC_FLOAT, (double)product(w->kernel, w->count));
    int64_t dims[OC_IMAGE_RANK] = {1, 1, 1, 1};
    memcpy(dims + 1, w->results, (size_t)w->count * sizeof *dims);
    double *counts = oc_scratch(rewriter, (size_t)(dims[1] * dims[2]), sizeof *counts);
    for (int64_t row = 0; row < dims[1]; row++)
        for (int64_t column = 0; column < dims[2]; column++)
            counts[row * dims[2] + column] =
                (double)(counted(node, w, 0, row) *
                         (w->count == 1 ? 1 : counted(node, w, 1, column)));
    return oc_constant_reals(rewriter, "counts", OC_FLOAT, w->count + 2, dims, counts);
}

/* Weights of 1/n are exact only for a power of two. No weight is 0, so no infinity turns to NaN. */
static oc_node *emit_average_as_conv(oc_conversion *conversion, const oc_node *node,
                                     oc_value *input, window *w) {
    oc_rewriter *rewriter = conversion->rewriter;
    int64_t area = product(w->kernel, w->count);
    bool needs_division = !has_one_divisor(node, w) || (area & (area - 1)) != 0;
    oc_value *divisor = needs_division ? divisors(rewriter, node, w) : NULL;
    int64_t dims[OC_IMAGE_RANK] = {oc_axis_size(oc_node_input(node, 0), 1), 1, 1, 1};
    memcpy(dims + 1, w->kernel, (size_t)w->count * sizeof *dims);
    double weight = needs_division ? 1 : 1 / (double)area;
    oc_value *inputs[] = {
        input, oc_constant_filled(rewriter, "weights", OC_FLOAT, w->count + 2, dims, weight)};
    pad_for_rounding(w);
    oc_node *conv = emit_layer(conversion, node, "Conv", w, 2, inputs);
    oc_node_set_int(conv, "group", dims[0]);
    return divisor ? OC_EMIT(rewriter, "Div", oc_result(rewriter, conv), divisor) : conv;
}

static oc_node *emit_average_pool(oc_conversion *conversion, const oc_node *node,
                                  oc_value **inputs) {
    window w;
    read_window(node, &w);
    if (!conversion->keeps_pools) {
        oc_note(conversion->rewriter,
                "wrote average pools as depthwise Convs, since qonnx has no "
                "channels-last AveragePool; keep_pools keeps them for hls4ml");
        return emit_average_as_conv(conversion, node, inputs[0], &w);
    }
    return emit_pool(conversion, node, "AveragePool", w, inputs[0]);
}

/* A pool over the whole image where that is possible, as hls4ml has no reductions. */
static oc_node *emit_global_pool(oc_conversion *conversion, const oc_node *node,
                                 oc_value **inputs) {
    bool is_max = oc_node_is(node, "GlobalMaxPool");
    if (!(is_max ? window_obstacle : average_obstacle)(conversion, node))
        return (is_max ? emit_max_pool : emit_average_pool)(conversion, node, inputs);
    oc_node *reduce = OC_EMIT(conversion->rewriter, is_max ? "ReduceMax" : "ReduceMean", inputs[0]);
    size_t count = (size_t)oc_value_rank(oc_node_input(node, 0)) - 2;
    oc_give_axes(conversion->rewriter, reduce, &(oc_ints){true, count, (int64_t[]){1, 2}});
    return reduce;
}

const oc_converter oc_layer_converters[] = {
    {"Conv", window_obstacle, emit_conv},
    {"MaxPool", window_obstacle, emit_max_pool},
    {"AveragePool", average_obstacle, emit_average_pool},
    {"BatchNormalization", normalization_obstacle, emit_normalization},
    {0},
};

const oc_converter oc_global_pool_converters[] = {
    {"GlobalAveragePool", NULL, emit_global_pool},
    {"GlobalMaxPool", NULL, emit_global_pool},
    {0},
};
