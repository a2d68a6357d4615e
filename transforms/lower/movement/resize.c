/* A Resize of fixed sizes, one axis at a time. It is also the pass ResizeToGathers.
 *
 *     Resize(x[2,4], sizes = [2, 7])   ->   Gather <axis = 1> (x, [0, 0, 1, 1, 2, 3, 3])
 *
 * The operator itself tells what it does to an axis: resized positions are the indices, and a
 * resized unit matrix has the weights. So every rule for coordinates and rounding is kept. */
#include "movement.h"

#include <math.h>

enum { ROI = 1, SCALES, SIZES };
enum { FIRST_IMAGE_AXIS = 2, FIRST_WITH_ROI = 11, MOST_TAPS = 16 };

static bool uses_coordinates(const oc_node *node, const char *mode) {
    return oc_says(node, "coordinate_transformation_mode", mode);
}

static size_t scales_input(const oc_node *node) {
    return oc_node_opset(node) < FIRST_WITH_ROI ? 1 : SCALES;
}

const oc_tensor *oc_resize_list(const oc_node *node, size_t input) {
    const oc_value *value = oc_node_input(node, input);
    const oc_tensor *list = value ? oc_value_constant(value) : NULL;
    return list && oc_tensor_count(list) == oc_value_rank(oc_node_input(node, 0)) ? list : NULL;
}

/* TensorFlow's coordinates can move the elements of an axis that is not scaled. */
bool oc_resizes_axes_apart(const oc_node *node) {
    return !oc_node_attr(node, "axes") && !uses_coordinates(node, "tf_crop_and_resize") &&
           !uses_coordinates(node, "tf_half_pixel_for_nn") &&
           (!oc_node_attr(node, "keep_aspect_ratio_policy") ||
            oc_says(node, "keep_aspect_ratio_policy", "stretch"));
}

bool oc_resize_scales(const oc_node *node, int64_t axis) {
    const oc_tensor *scales = oc_resize_list(node, scales_input(node));
    return scales ? oc_tensor_real(scales, axis) != 1
                  : !oc_dim_equal(oc_value_dim(oc_node_input(node, 0), axis),
                                  oc_value_dim(oc_node_output(node, 0), axis));
}

typedef struct {
    oc_rewriter *rewriter;
    const oc_node *node;
    int64_t axis, from, to;
} stretch;

/* Resizes the first axis of a constant as the node does this one. */
static oc_value *resized(const stretch *s, oc_value *probe) {
    const oc_tensor *scales = oc_resize_list(s->node, scales_input(s->node));
    int64_t rank = oc_value_rank(probe);
    oc_value *inputs[SIZES + 1] = {probe};
    if (scales)
        inputs[scales_input(s->node)] =
            oc_constant_reals(s->rewriter, "scales", OC_FLOAT, 1, &rank,
                              (double[]){oc_tensor_real(scales, s->axis), 1});
    else
        inputs[SIZES] =
            oc_constant_ints(s->rewriter, "sizes", (size_t)rank, (int64_t[]){s->to, s->from});
    return oc_folded(s->rewriter,
                     oc_result(s->rewriter, oc_emit_like(s->rewriter, s->node, inputs, 1)));
}

static oc_value *sources_of(const stretch *s) {
    return resized(s, oc_progression(s->rewriter, 0, 1, s->from));
}

/* [to, from] */
static oc_value *weights_of(const stretch *s) {
    if (s->from > OC_LARGEST_TABLE / s->from || s->to > OC_LARGEST_TABLE / s->from)
        return oc_cannot_lower(s->rewriter, "it scales a very long axis");
    oc_value *positions = oc_progression(s->rewriter, 0, 1, s->from);
    oc_value *is_own =
        OC_APPLY(s->rewriter, "Equal", oc_along_axis(s->rewriter, positions, 0, 2), positions);
    bool is_double = oc_value_dtype(oc_node_input(s->node, 0)) == OC_DOUBLE;
    return resized(s, oc_cast_to(s->rewriter, is_own, is_double ? OC_DOUBLE : OC_FLOAT));
}

static oc_value *by_axes(oc_rewriter *rewriter, const oc_node *node, oc_value *y,
                         oc_value *(*resize)(const stretch *s, oc_value *x)) {
    if (!oc_resizes_axes_apart(node))
        return oc_cannot_lower(rewriter, "its coordinates or its axes have no such form");
    if (!oc_resize_list(node, scales_input(node)) && !oc_resize_list(node, SIZES))
        return oc_cannot_lower(rewriter, "its scales or sizes are not constant");
    for (int64_t axis = 0; y && axis < oc_value_rank(y); axis++) {
        if (!oc_resize_scales(node, axis))
            continue;
        stretch s = {rewriter, node, axis, oc_table_size(y, axis, axis + 1),
                     oc_table_size(oc_node_output(node, 0), axis, axis + 1)};
        if (s.from < 0 || s.to < 0)
            return oc_cannot_lower(rewriter, "it scales an axis that is open, empty or very long");
        /* A Resize of just that axis would keep the shape, and runtimes then copy the input. */
        if (s.from == s.to)
            return oc_cannot_lower(rewriter, "it scales an axis too little to change its size");
        y = resize(&s, y);
    }
    return y;
}

static oc_value *gather_sources(const stretch *s, oc_value *x) {
    oc_value *sources = sources_of(s);
    return sources ? oc_gathered(s->rewriter, x, s->axis, sources) : NULL;
}

static bool repeats_elements(const stretch *s) {
    const oc_value *sources = s->to % s->from == 0 ? sources_of(s) : NULL;
    for (int64_t i = 0; sources && i < s->to; i++)
        if (oc_tensor_int(oc_value_constant(sources), i) != i / (s->to / s->from))
            return false;
    return sources;
}

static oc_value *tile_elements(const stretch *s, oc_value *x) {
    if (!repeats_elements(s))
        return NULL;
    oc_rewriter *rewriter = s->rewriter;
    int64_t rank = oc_value_rank(x) + 1, *repeats = oc_repeated_int(rewriter, rank, 1);
    repeats[s->axis + 1] = s->to / s->from;
    x = oc_with_axes_as(rewriter, x, s->axis, s->axis + 1, 2,
                        (oc_dim[]){oc_dim_of(s->from), oc_dim_of(1)});
    if (!x)
        return NULL;
    x = OC_APPLY(rewriter, "Tile", x, oc_constant_ints(rewriter, "repeats", (size_t)rank, repeats));
    return oc_with_one_axis_for(rewriter, x, s->axis, s->axis + 2);
}

static oc_value *if_image_repeats(const stretch *s, oc_value *x) {
    return s->axis >= FIRST_IMAGE_AXIS && repeats_elements(s) ? x : NULL;
}

static oc_value *nearest_by_gathers(oc_rewriter *rewriter, oc_node *node) {
    return by_axes(rewriter, node, oc_node_input(node, 0), gather_sources);
}

static oc_value *nearest_by_tiles(oc_rewriter *rewriter, oc_node *node) {
    return by_axes(rewriter, node, oc_node_input(node, 0), tile_elements);
}

static oc_value *nearest_by_conv_transpose(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = by_axes(rewriter, node, oc_node_input(node, 0), if_image_repeats);
    int64_t rank = x ? oc_value_rank(x) : 0;
    if (rank <= FIRST_IMAGE_AXIS || oc_table_size(oc_node_output(node, 0), 1, rank) < 0)
        return NULL;
    int64_t *dims = oc_repeated_int(rewriter, rank, 1);
    dims[0] = oc_axis_size(x, 1);
    for (int64_t axis = FIRST_IMAGE_AXIS; axis < rank; axis++)
        dims[axis] = oc_axis_size(oc_node_output(node, 0), axis) / oc_axis_size(x, axis);
    oc_node *spread =
        OC_EMIT(rewriter, "ConvTranspose", x,
                oc_constant_filled(rewriter, "ones", oc_value_dtype(x), rank, dims, 1));
    size_t axes = (size_t)rank - FIRST_IMAGE_AXIS;
    oc_node_set_ints(spread, "kernel_shape", axes, dims + FIRST_IMAGE_AXIS);
    oc_node_set_ints(spread, "strides", axes, dims + FIRST_IMAGE_AXIS);
    oc_node_set_int(spread, "group", dims[0]);
    return oc_result(rewriter, spread);
}

/* The weights other than 0 of each element of the result: [tap][element]. */
typedef struct {
    int64_t count, *sources[MOST_TAPS];
    double *weights[MOST_TAPS];
} taps;

/* An element with fewer taps than the others shares out its last, as 0 times an infinity is NaN. */
static bool read_taps(const stretch *s, const oc_tensor *matrix, taps *t) {
    int64_t *counts = oc_repeated_int(s->rewriter, s->to, 0);
    for (int64_t i = 0; i < s->to * s->from; i++) {
        int64_t row = i / s->from, tap = counts[row];
        if (oc_tensor_real(matrix, i) == 0)
            continue;
        if (tap == MOST_TAPS)
            return oc_decline(s->rewriter, "it mixes too many elements");
        if (tap == t->count) {
            t->sources[tap] = oc_repeated_int(s->rewriter, s->to, 0);
            t->weights[t->count++] = oc_scratch(s->rewriter, (size_t)s->to, sizeof(double));
        }
        t->sources[tap][row] = i % s->from;
        t->weights[tap][row] = oc_tensor_real(matrix, i);
        counts[row]++;
    }
    for (int64_t row = 0; row < s->to; row++) {
        for (int64_t tap = 1; counts[row] > 0 && tap < t->count; tap++) {
            if (tap < counts[row])
                continue;
            t->sources[tap][row] = t->sources[tap - 1][row];
            t->weights[tap][row] = t->weights[tap - 1][row] /= 2;
        }
    }
    return true;
}

static oc_value *sum_taps(const stretch *s, oc_value *x) {
    oc_rewriter *rewriter = s->rewriter;
    const oc_value *matrix = weights_of(s);
    taps t = {0};
    if (!matrix || !read_taps(s, oc_value_constant(matrix), &t))
        return NULL;
    int64_t rank = oc_value_rank(x) - s->axis, *dims = oc_repeated_int(rewriter, rank, 1);
    dims[0] = s->to;
    oc_value *sum = NULL;
    for (int64_t tap = 0; tap < t.count; tap++) {
        oc_value *term =
            oc_gathered(rewriter, x, s->axis,
                        oc_constant_ints(rewriter, "indices", (size_t)s->to, t.sources[tap]));
        term = OC_APPLY(
            rewriter, "Mul", term,
            oc_constant_reals(rewriter, "weights", oc_value_dtype(x), rank, dims, t.weights[tap]));
        sum = sum ? OC_APPLY(rewriter, "Add", sum, term) : term;
    }
    return sum;
}

static oc_value *multiply(const stretch *s, oc_value *x) {
    oc_rewriter *rewriter = s->rewriter;
    oc_value *matrix = weights_of(s);
    int64_t rank = oc_value_rank(x), later = rank - s->axis - 1;
    if (matrix && later == 0)
        return OC_APPLY(rewriter, "MatMul", x,
                        oc_transposed(rewriter, matrix, 2, (int64_t[]){1, 0}));
    oc_value *columns = matrix ? oc_with_one_axis_for(rewriter, x, s->axis + 1, rank) : NULL;
    return columns ? oc_with_axes_as(rewriter, OC_APPLY(rewriter, "MatMul", matrix, columns),
                                     s->axis + 1, s->axis + 2, later, oc_dims_of(x) + s->axis + 1)
                   : NULL;
}

static oc_value *interpolated(oc_rewriter *rewriter, const oc_node *node,
                              oc_value *(*resize)(const stretch *s, oc_value *x)) {
    oc_value *x = oc_node_input(node, 0);
    oc_value *y = by_axes(rewriter, node, oc_widened(rewriter, x), resize);
    return y ? oc_cast_to(rewriter, y, oc_value_dtype(x)) : NULL;
}

/* At an edge, a cubic's weights of both signs fall on one element, and are added up ahead. */
static oc_value *by_sums(oc_rewriter *rewriter, oc_node *node) {
    return !oc_says(node, "mode", "cubic") ||
                   oc_may_round(rewriter, oc_node_output(node, 0), OC_NON_FINITE)
               ? interpolated(rewriter, node, sum_taps)
               : NULL;
}

static oc_value *by_products(oc_rewriter *rewriter, oc_node *node) {
    return interpolated(rewriter, node, multiply);
}

static bool is_nearest(const oc_node *node) {
    return oc_says(node, "mode", "nearest");
}

static bool interpolates(const oc_node *node) {
    return !is_nearest(node);
}

enum { FLOATS = OC_NEEDS_SHAPE | OC_NEEDS_FLOATS, ROUNDS = OC_LAST_BITS | OC_SIGN_OF_ZERO };

const oc_decomposition oc_resize_lowerings[] = {
    {"Resize", nearest_by_gathers, 10, OC_NEEDS_SHAPE, is_nearest},
    {"Resize", nearest_by_conv_transpose, 10, FLOATS, is_nearest, .changes = OC_SIGN_OF_ZERO},
    {"Resize", nearest_by_tiles, 10, OC_NEEDS_SHAPE, is_nearest},
    {"Resize", by_sums, 10, FLOATS, interpolates, .changes = ROUNDS},
    {"Resize", by_products, 10, FLOATS, interpolates, .changes = ROUNDS | OC_SPREADS_NON_FINITE},
    {0},
};

static bool repeats_pixels(const oc_node *node) {
    const oc_tensor *scales = oc_resize_list(node, SCALES);
    bool repeats =
        scales && uses_coordinates(node, "asymmetric") && oc_says(node, "nearest_mode", "floor");
    for (int64_t axis = 0; repeats && axis < oc_tensor_count(scales); axis++) {
        double scale = oc_tensor_real(scales, axis);
        repeats = scale == (axis < FIRST_IMAGE_AXIS ? 1 : floor(scale));
    }
    return repeats;
}

static bool gather_nearest(oc_rewriter *rewriter, oc_node *node) {
    return is_nearest(node) && !oc_value_constant(oc_node_input(node, 0)) &&
           !(oc_option_bool(rewriter, "keep_repeats") && repeats_pixels(node)) &&
           oc_replace_result(rewriter, node, nearest_by_gathers(rewriter, node));
}

const oc_pass oc_resize_to_gathers = {
    OC_PASS_ABI,
    "ResizeToGathers",
    "Replace each Resize in nearest mode with Gather nodes, where the scaled sizes are fixed",
    (const oc_option[]){
        {"keep_repeats", OC_OPTION_BOOL, "false",
         "leave one that has whole scales on its spatial axes, asymmetric coordinates and floor"},
        {0},
    },
    .rules = (const oc_rule[]){{"Resize", gather_nearest}, {0}},
};
