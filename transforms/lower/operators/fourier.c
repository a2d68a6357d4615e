/* DFT as a MatMul, and STFT as a Conv, with weights that are sines and cosines. */
#include "../search/lowering.h"

#include <math.h>
#include <stdlib.h>

/* A one-sided transform of 4096 samples is the largest. */
enum { MOST_WEIGHTS = 4096 * 4098 };

typedef struct {
    int64_t length;
    int64_t samples, parts;     /* that it reads, and of each: 1 if real, 2 if complex */
    int64_t bins, result_parts; /* that it gives */
    bool is_inverse, is_onesided;
} transform;

/* Of so many turns over `length`. Quarter turns are exact. */
static double cosine(int64_t turns, int64_t length) {
    static const double at_quarters[] = {1, 0, -1, 0};
    turns %= length;
    return 4 * turns % length == 0 ? at_quarters[4 * turns / length]
                                   : cos(2 * acos(-1) * (double)turns / (double)length);
}

/* What a part of a sample adds to a part of a bin. The imaginary part is a quarter turn ahead. */
static double weight(const transform *t, int64_t sample, int64_t part, int64_t bin,
                     int64_t result_part) {
    int64_t turns = sample * bin % t->length;
    turns = t->is_inverse ? turns : t->length - turns;
    double share = cosine(4 * turns + (4 + part - result_part) * t->length, 4 * t->length);
    /* Such a sample stands for its mirror image too. */
    if (t->is_inverse && t->is_onesided && sample > 0 && 2 * sample < t->length)
        share *= 2;
    return t->is_inverse ? share / (double)t->length : share;
}

/* [sample * part, bin * part] for a MatMul, or [bin * part, part, sample] for a Conv. */
static oc_value *weights_of(oc_rewriter *rewriter, const transform *t, oc_dtype dtype,
                            bool is_for_conv) {
    if (t->samples < 1 || t->parts < 1 || t->bins < 1 || t->length < 1)
        return oc_cannot_lower(rewriter, "the length of its transform is not fixed");
    if ((double)t->samples * (double)t->parts * (double)t->bins * (double)t->result_parts >
        MOST_WEIGHTS)
        return oc_cannot_lower(rewriter, "its transform is too long for a table of weights");
    int64_t rows = t->samples * t->parts, columns = t->bins * t->result_parts;
    double *numbers = malloc((size_t)(rows * columns) * sizeof *numbers);
    if (!numbers)
        return oc_cannot_lower(rewriter, "there is no memory for its weights");
    for (int64_t row = 0; row < rows; row++) {
        int64_t sample = row / t->parts, part = row % t->parts;
        for (int64_t column = 0; column < columns; column++)
            numbers[is_for_conv ? column * rows + part * t->samples + sample
                                : row * columns + column] =
                weight(t, sample, part, column / t->result_parts, column % t->result_parts);
    }
    oc_value *weights = oc_constant_reals(rewriter, "fourier", dtype, is_for_conv ? 3 : 2,
                                          is_for_conv ? (int64_t[]){columns, t->parts, t->samples}
                                                      : (int64_t[]){rows, columns},
                                          numbers);
    free(numbers);
    return weights;
}

/* An optional input that is one integer. False unless it is omitted or constant. */
static bool read_number(oc_rewriter *rewriter, const oc_node *node, size_t input, int64_t *number) {
    const oc_value *value = oc_node_input(node, input);
    const oc_tensor *tensor = value ? oc_value_constant(value) : NULL;
    if (tensor && oc_tensor_count(tensor) == 1)
        *number = oc_tensor_int(tensor, 0);
    else if (value)
        return oc_decline(rewriter, "its input '%s' is not constant", oc_value_name(value));
    return true;
}

/* Its own inverse. */
static oc_value *swapped(oc_rewriter *rewriter, oc_value *value, int64_t a, int64_t b) {
    oc_ints perm = oc_int_range(rewriter, 0, oc_value_rank(value));
    perm.items[a] = b;
    perm.items[b] = a;
    return a == b ? value : oc_emit_transpose(rewriter, value, (int64_t)perm.count, perm.items);
}

static oc_value *dft(oc_rewriter *rewriter, oc_node *node) {
    enum { LENGTH = 1, AXIS, FIRST_WITH_AXIS_INPUT = 20 };
    oc_value *x = oc_node_input(node, 0);
    const oc_value *result = oc_node_output(node, 0);
    int64_t rank = oc_value_rank(x);
    int64_t axis =
        oc_node_version(node) < FIRST_WITH_AXIS_INPUT ? oc_node_int(node, "axis", 1) : -2;
    if (oc_node_always_fails(node) || !read_number(rewriter, node, AXIS, &axis))
        return NULL;
    axis = oc_axis_from_start(axis, rank);
    int64_t given = oc_axis_size(x, axis);
    transform t = {given,
                   .parts = oc_axis_size(x, -1),
                   .bins = oc_axis_size(result, axis),
                   .result_parts = oc_axis_size(result, -1),
                   .is_inverse = oc_node_int(node, "inverse", 0),
                   .is_onesided = oc_node_int(node, "onesided", 0)};
    bool is_half = t.is_inverse && t.is_onesided;
    if (!read_number(rewriter, node, LENGTH, &t.length))
        return NULL;
    t.length = is_half ? t.bins : t.length;
    int64_t most = is_half ? t.length / 2 + 1 : t.length;
    t.samples = given < most ? given : most;
    x = oc_widened(rewriter, x);
    oc_value *weights = weights_of(rewriter, &t, oc_value_dtype(x), false);
    if (!weights)
        return NULL;
    x = swapped(rewriter, oc_sliced(rewriter, x, axis, 0, t.samples), axis, rank - 2);
    int64_t *shape = oc_repeated_int(rewriter, rank, 0);
    shape[rank - 2] = t.samples * t.parts;
    x = OC_APPLY(rewriter, "MatMul", oc_emit_reshape(rewriter, x, rank - 1, shape), weights);
    shape[rank - 2] = t.bins;
    shape[rank - 1] = t.result_parts;
    x = swapped(rewriter, oc_emit_reshape(rewriter, x, rank, shape), axis, rank - 2);
    return oc_cast_to(rewriter, x, oc_value_dtype(result));
}

static oc_value *stft(oc_rewriter *rewriter, oc_node *node) {
    enum { STEP = 1, WINDOW, LENGTH };
    oc_value *x = oc_node_input(node, 0), *window = oc_node_input(node, WINDOW);
    const oc_value *result = oc_node_output(node, 0);
    if (oc_value_dtype(x) == OC_DOUBLE)
        return oc_cannot_lower(rewriter, "runtimes have no Conv of doubles");
    bool has_parts = oc_value_rank(x) == 3;
    int64_t step = 0, length = window ? oc_axis_size(window, 0) : oc_axis_size(x, 1);
    if (oc_node_always_fails(node) || !read_number(rewriter, node, STEP, &step) ||
        (!(window && length > 0) && !read_number(rewriter, node, LENGTH, &length)))
        return NULL;
    transform t = {length, length, has_parts ? oc_axis_size(x, 2) : 1,
                   oc_node_int(node, "onesided", 1) ? length / 2 + 1 : length, 2};
    x = oc_widened(rewriter, x);
    oc_value *weights = weights_of(rewriter, &t, oc_value_dtype(x), true);
    if (!weights)
        return NULL;
    if (window)
        weights = OC_APPLY(rewriter, "Mul", weights, oc_widened(rewriter, window));
    x = has_parts ? swapped(rewriter, x, 1, 2)
                  : oc_over_axes(rewriter, "Unsqueeze", x, &(oc_ints){true, 1, (int64_t[]){1}});
    oc_node *conv = OC_EMIT(rewriter, "Conv", x, weights);
    oc_node_set_ints(conv, "kernel_shape", 1, &length);
    oc_node_set_ints(conv, "strides", 1, &step);
    x = swapped(rewriter, oc_result(rewriter, conv), 1, 2);
    return oc_cast_to(rewriter, oc_emit_reshape(rewriter, x, 4, (int64_t[]){0, 0, t.bins, 2}),
                      oc_value_dtype(result));
}

enum { SUMS_ANEW = OC_LAST_BITS | OC_SIGN_OF_ZERO | OC_NON_FINITE };

const oc_decomposition oc_fourier_lowerings[] = {
    {"DFT", dft, .needs = OC_NEEDS_FLOATS | OC_NEEDS_SHAPE, .changes = SUMS_ANEW},
    {"STFT", stft, .needs = OC_NEEDS_FLOATS | OC_NEEDS_SHAPE, .changes = SUMS_ANEW},
    {0},
};
