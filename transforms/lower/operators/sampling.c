/* GridSample and DeformConv as Gathers from a flattened image, and AffineGrid as a MatMul. */
#include "../search/lowering.h"
#include "onnxclean/steps.h"
#include "onnxclean/window.h"

#include <float.h>

enum { MOST_AXES = 3, MOST_TAPS = 4, MOST_POINTS = 1 << 22 };
enum { NEAREST = 1, LINEAR = 2, CUBIC = 4 }; /* the taps along one axis */
typedef enum { ZEROS, BORDER, REFLECTION } padding;

typedef struct {
    oc_steps *steps;
    int taps;
    padding padding;
    bool aligns_corners;

    int axes;
    oc_value *table; /* [channel, every pixel of every image] */
    oc_value *offsets[MOST_AXES][MOST_TAPS], *weights[MOST_AXES][MOST_TAPS];
} sampler;

/* A constant in place of a small value that is one. */
static oc_value *settled(oc_steps *steps, oc_value *value) {
    return value && oc_value_constant(value)
               ? oc_constant(steps->rewriter, "number", oc_value_constant(value))
               : value;
}

static oc_value *size_like(oc_steps *steps, oc_value *value, int axis, oc_value *like) {
    return settled(steps, oc_step_like(steps, oc_step_length(steps, value, axis), like));
}

static oc_value *plus(oc_steps *steps, oc_value *value, int number) {
    return number == 0 ? value
                       : settled(steps, oc_step(steps, OC_OF(value),
                                                "(x) => (y) { y = Add(x, %d) }", number));
}

static oc_value *sum_of(oc_steps *steps, oc_value *a, oc_value *b) {
    return oc_step(steps, OC_OF(a, b), "(a, b) => (y) { y = Add(a, b) }");
}

static oc_value *product_of(oc_steps *steps, oc_value *a, oc_value *b) {
    return settled(steps, oc_step(steps, OC_OF(a, b), "(a, b) => (y) { y = Mul(a, b) }"));
}

static oc_value *period_of(const sampler *s, oc_value *size) {
    return settled(s->steps,
                   oc_step(s->steps, OC_OF(size), "(n) => (y) { y = Max(Mul(Sub(n, %d), 2), 1) }",
                           s->aligns_corners));
}

/* A NaN lies far outside. Whole periods of a reflection are taken off, which Mod does exactly. */
static oc_value *bounded(const sampler *s, oc_value *place, oc_value *size) {
    place = oc_step(s->steps, OC_OF(place),
                    "(x) => (y) { y = Where(Greater(x, -1125899906842624),\n"
                    "    Clip(x, -1125899906842624, 1125899906842624), -1125899906842624) }");
    return s->padding == REFLECTION
               ? oc_step(s->steps, OC_OF(place, period_of(s, size)),
                         "(x, period) => (y) { y = Mod <fmod = 1> (x, period) }")
               : place;
}

static oc_value *reflected(const sampler *s, oc_value *place, oc_value *size) {
    oc_value *period = period_of(s, size);
    return oc_step(s->steps, OC_OF(place, period, plus(s->steps, period, s->aligns_corners - 1)),
                   "(x, period, mirror) => (y) {\n"
                   "    rest = Sub(x, Mul(Floor(Div(x, period)), period))\n"
                   "    y = Min(rest, Sub(mirror, rest))\n"
                   "}");
}

/* The pixel that stands at a whole coordinate. Zeros are a frame around the image. */
static oc_value *pixel_at(const sampler *s, oc_value *first, int tap, oc_value *size) {
    bool is_framed = s->padding == ZEROS;
    oc_value *place = plus(s->steps, first, tap - (s->taps == CUBIC) + is_framed);
    if (s->padding == REFLECTION)
        place = reflected(s, place, size);
    oc_value *last =
        settled(s->steps, oc_step(s->steps, OC_OF(size), "(n) => (y) { y = Max(Add(n, %d), 0) }",
                                  is_framed ? 1 : -1));
    return oc_step(s->steps, OC_OF(place, last), "(x, last) => (y) { y = Clip(x, 0, last) }");
}

static void weigh_taps(sampler *s, int axis, oc_value *place, oc_value *first) {
    /* As products, so that a small weight keeps its digits. */
    static const char near[] = "(t, u) => (y) { y = Mul(u, Add(Mul(t, Sub(1, Mul(t, 1.25))), 1)) }";
    static const char far[] = "(t, u) => (y) { y = Mul(Mul(t, -0.75), Mul(u, u)) }";
    oc_value *behind = oc_step(s->steps, OC_OF(place, first), "(x, f) => (y) { y = Sub(x, f) }");
    behind = oc_step_like(s->steps, behind, s->table);
    oc_value *ahead = oc_step(s->steps, OC_OF(behind), "(t) => (y) { y = Sub(1, t) }");
    oc_value **weights = s->weights[axis];
    if (s->taps == LINEAR) {
        weights[0] = ahead;
        weights[1] = behind;
        return;
    }
    weights[0] = oc_step(s->steps, OC_OF(behind, ahead), far);
    weights[1] = oc_step(s->steps, OC_OF(behind, ahead), near);
    weights[2] = oc_step(s->steps, OC_OF(ahead, behind), near);
    weights[3] = oc_step(s->steps, OC_OF(ahead, behind), far);
}

/* An image that may be empty gets one more pixel, so that there is always one to gather. */
static oc_value *framed(const sampler *s, oc_value *image) {
    int64_t pads[2 * (2 + MOST_AXES)] = {0}, rank = 2 + s->axes;
    bool grows = false;
    for (int64_t axis = 2; axis < rank; axis++) {
        pads[axis] = s->padding == ZEROS;
        pads[rank + axis] = pads[axis] || oc_axis_size(image, axis) < 1;
        grows |= pads[rank + axis] != 0;
    }
    return grows ? oc_step(s->steps,
                           OC_OF(image, oc_constant_ints(s->steps->rewriter, "pads",
                                                         2 * (size_t)rank, pads)),
                           "(x, pads) => (y) { y = Pad(x, pads) }")
                 : image;
}

static oc_value *first_axes_swapped(oc_steps *steps, oc_value *value) {
    if (steps->has_declined)
        return NULL;
    oc_ints perm = oc_int_range(steps->rewriter, 0, oc_value_rank(value));
    perm.items[0] = 1;
    perm.items[1] = 0;
    return oc_emit_transpose(steps->rewriter, value, (int64_t)perm.count, perm.items);
}

static oc_value *interpolated(const sampler *s, int axis, oc_value *offset) {
    if (axis == s->axes || axis == MOST_AXES)
        return oc_step(s->steps, OC_OF(s->table, offset),
                       "(x, at) => (y) { y = Gather <axis = 1> (x, Cast <to = 7> (at)) }");
    oc_value *sum = NULL;
    for (int tap = 0; tap < s->taps; tap++) {
        oc_value *term = interpolated(s, axis + 1, sum_of(s->steps, s->offsets[axis][tap], offset));
        sum = sum_of(s->steps, product_of(s->steps, term, s->weights[axis][tap]), sum);
    }
    return sum;
}

/* Where each image of the batch starts in the table, or NULL if there is just one. */
static oc_value *image_starts(oc_steps *steps, oc_value *image, oc_value *pixels, int64_t rank) {
    if (steps->has_declined || oc_axis_size(image, 0) == 1)
        return NULL;
    oc_value *starts =
        product_of(steps, oc_step_like(steps, oc_step_places(steps, image, 0), pixels), pixels);
    return starts ? oc_along_axis(steps->rewriter, starts, 0, rank) : NULL;
}

/* `places` are in pixels, one for each axis of the image, and have the shape [batch, ...]. The
 * result is [batch, channel, ...]. */
static oc_value *sampled(sampler *s, oc_value *image, oc_value *const *places) {
    oc_steps *steps = s->steps;
    oc_value *whole = steps->has_declined ? NULL : framed(s, image);
    s->table = oc_step(steps, OC_OF(first_axes_swapped(steps, whole)),
                       "(x) => (y) { y = Flatten <axis = 1> (x) }");
    if (!s->table)
        return NULL;
    /* More importers have arithmetic on floats than on integers. */
    int64_t count = oc_axis_size(s->table, 1);
    oc_value *unit =
        oc_scalar(steps->rewriter, "one",
                  count >= 0 && count <= 1 << FLT_MANT_DIG ? oc_value_dtype(*places) : OC_INT64, 1);
    oc_value *pitch = NULL;
    for (int axis = s->axes - 1; axis >= 0; axis--) {
        oc_value *size = size_like(steps, image, 2 + axis, places[axis]);
        oc_value *place = bounded(s, places[axis], size);
        oc_value *first = oc_step(steps, OC_OF(place), "(x) => (y) { y = %s(x) }",
                                  s->taps == NEAREST ? "Round" : "Floor");
        for (int tap = 0; tap < s->taps; tap++)
            s->offsets[axis][tap] =
                product_of(steps, oc_step_like(steps, pixel_at(s, first, tap, size), unit), pitch);
        if (s->taps != NEAREST)
            weigh_taps(s, axis, place, first);
        pitch = product_of(steps, size_like(steps, whole, 2 + axis, unit), pitch);
    }
    return first_axes_swapped(
        steps, interpolated(s, 0, image_starts(steps, whole, pitch, oc_value_rank(*places))));
}

static bool has_few_axes(oc_rewriter *rewriter, const oc_node *node) {
    int64_t rank = oc_value_rank(oc_node_input(node, 0));
    if (rank < 3 || rank > 2 + MOST_AXES || oc_node_always_fails(node))
        return oc_decline(rewriter, "its image is not known to have one to three axes");
    OC_FOR_INPUTS(input, node)
        if (oc_value_rank(input) == OC_UNKNOWN_RANK || !oc_dtype_is_float(oc_value_dtype(input)))
            return oc_decline(rewriter,
                              "an input is not known to hold floats, or its rank is open");
    return true;
}

static oc_value *grid_sample(oc_rewriter *rewriter, oc_node *node) {
    if (!has_few_axes(rewriter, node))
        return NULL;
    oc_steps steps = {rewriter, node};
    oc_value *image = oc_node_input(node, 0), *places[MOST_AXES] = {0};
    oc_value *grid = oc_step_wide(&steps, oc_node_input(node, 1));
    bool is_cubic = oc_says(node, "mode", "cubic") || oc_says(node, "mode", "bicubic");
    sampler s = {&steps,
                 oc_says(node, "mode", "nearest") ? NEAREST
                 : is_cubic                       ? CUBIC
                                                  : LINEAR,
                 oc_says(node, "padding_mode", "zeros")    ? ZEROS
                 : oc_says(node, "padding_mode", "border") ? BORDER
                                                           : REFLECTION,
                 oc_node_int(node, "align_corners", 0), (int)oc_value_rank(image) - 2};
    for (int axis = 0; axis < s.axes; axis++) {
        oc_value *coordinate = oc_step_part(&steps, grid, s.axes - 1 - axis, 1);
        oc_value *span = plus(&steps, size_like(&steps, image, 2 + axis, grid), -s.aligns_corners);
        places[axis] = oc_step(&steps, OC_OF(coordinate, span),
                               "(x, span) => (y) {\n"
                               "    from_edge = Add(Squeeze <axes = [%d]> (x), 1)\n"
                               "    y = if(is(@align_corners, 0),\n"
                               "           Mul(Sub(Mul(from_edge, span), 1), 0.5),\n"
                               "           Mul(Mul(from_edge, 0.5), span))\n"
                               "}",
                               s.axes + 1);
    }
    return oc_step_like(&steps, sampled(&s, oc_step_wide(&steps, image), places), image);
}

enum { IMAGE, WEIGHTS, OFFSETS, BIAS, MASK };

typedef struct {
    int axes;
    int64_t groups, channels; /* that share offsets, and in each of those */
    int64_t taps, points;
    int64_t kernel[MOST_AXES], grid[MOST_AXES];
} deformation;

static int64_t place_along(int64_t index, const int64_t *sizes, int axes, int axis) {
    for (int i = axes - 1; i > axis; i--)
        index /= sizes[i];
    return index % sizes[axis];
}

/* [tap, point]: where an ordinary convolution reads along this axis. */
static oc_value *regular_places(oc_steps *steps, const deformation *d, int axis, oc_dtype dtype) {
    oc_slide slide = oc_node_slide(steps->node, axis);
    double *places = oc_scratch(steps->rewriter, (size_t)(d->taps * d->points), sizeof *places);
    for (int64_t i = 0; i < d->taps * d->points; i++) {
        int64_t tap = place_along(i / d->points, d->kernel, d->axes, axis);
        int64_t point = place_along(i % d->points, d->grid, d->axes, axis);
        places[i] = (double)point * (double)slide.stride + (double)tap * (double)slide.dilation -
                    (double)slide.before;
    }
    return oc_constant_reals(steps->rewriter, "places", dtype, 2, (int64_t[]){d->taps, d->points},
                             places);
}

/* [batch, channel, tap, point] of one group. */
static oc_value *deformed_patches(oc_steps *steps, const deformation *d, int64_t group,
                                  oc_value *const *regular) {
    oc_rewriter *rewriter = steps->rewriter;
    oc_value *mask = oc_node_input(steps->node, MASK), *places[MOST_AXES] = {0};
    oc_value *offsets = oc_sliced(rewriter, oc_node_input(steps->node, OFFSETS), 1,
                                  group * d->taps * d->axes, (group + 1) * d->taps * d->axes);
    offsets = oc_emit_reshape(rewriter, offsets, 3, (int64_t[]){0, d->taps, d->axes * d->points});
    offsets = oc_step_wide(steps, offsets);
    for (int axis = 0; axis < d->axes; axis++)
        places[axis] =
            sum_of(steps, oc_step_part(steps, offsets, axis * d->points, d->points), regular[axis]);
    oc_value *image = oc_sliced(rewriter, oc_node_input(steps->node, IMAGE), 1, group * d->channels,
                                (group + 1) * d->channels);
    oc_value *patches = sampled(&(sampler){steps, LINEAR, ZEROS, .axes = d->axes},
                                oc_step_wide(steps, image), places);
    if (mask)
        mask = oc_emit_reshape(rewriter,
                               oc_sliced(rewriter, mask, 1, group * d->taps, (group + 1) * d->taps),
                               4, (int64_t[]){0, 1, d->taps, d->points});
    return product_of(steps, patches, oc_step_wide(steps, mask));
}

static bool read_deformation(oc_steps *steps, deformation *d) {
    enum { MOST_GROUPS = 64 };
    const oc_node *node = steps->node;
    const oc_value *image = oc_node_input(node, IMAGE);
    *d = (deformation){(int)oc_value_rank(image) - 2,
                       oc_node_int(node, "offset_group", 1),
                       .taps = 1,
                       .points = 1,
                       .kernel = {1, 1, 1},
                       .grid = {1, 1, 1}};
    if (d->groups < 1 || d->groups > MOST_GROUPS)
        return oc_decline(steps->rewriter, "it has too many groups of offsets");
    d->channels = oc_step_size(steps, "the number of channels", oc_value_dim(image, 1)) / d->groups;
    for (int i = 0; i < d->axes; i++) {
        d->kernel[i] = oc_step_size(steps, "the size of its kernel",
                                    oc_value_dim(oc_node_input(node, WEIGHTS), 2 + i));
        d->grid[i] = oc_step_size(steps, "the size of its result",
                                  oc_value_dim(oc_node_output(node, 0), 2 + i));
        if ((double)(d->taps * d->points) * (double)d->kernel[i] * (double)d->grid[i] > MOST_POINTS)
            return oc_decline(steps->rewriter, "the table of its taps would be too large");
        d->taps *= d->kernel[i];
        d->points *= d->grid[i];
    }
    return !steps->has_declined;
}

/* The taps become channels, over which a Conv of size 1 sums. */
static oc_value *deform_conv(oc_rewriter *rewriter, oc_node *node) {
    oc_steps steps = {rewriter, node};
    deformation d;
    if (oc_value_dtype(oc_node_input(node, IMAGE)) == OC_DOUBLE)
        return oc_cannot_lower(rewriter, "runtimes have no Conv of doubles");
    if (!has_few_axes(rewriter, node) || !read_deformation(&steps, &d))
        return NULL;
    oc_value *image = oc_node_input(node, IMAGE), *regular[MOST_AXES] = {0};
    oc_dtype dtype = oc_is_wide_float(image) ? oc_value_dtype(image) : OC_FLOAT;
    int64_t shape[2 + MOST_AXES] = {0, d.groups * d.channels * d.taps};
    int64_t filter[2 + MOST_AXES] = {0, shape[1] / oc_node_int(node, "group", 1)};
    for (int axis = 0; axis < d.axes; axis++) {
        regular[axis] = regular_places(&steps, &d, axis, dtype);
        shape[2 + axis] = d.grid[axis];
        filter[2 + axis] = 1;
    }
    oc_value **patches = oc_scratch(rewriter, (size_t)d.groups, sizeof(oc_value *));
    for (int64_t group = 0; group < d.groups; group++)
        patches[group] = deformed_patches(&steps, &d, group, regular);
    if (steps.has_declined)
        return NULL;
    oc_value *x = oc_concatenated(rewriter, 1, (size_t)d.groups, patches);
    x = oc_emit_reshape(rewriter, x, 2 + d.axes, shape);
    oc_value *w = oc_emit_reshape(rewriter, oc_node_input(node, WEIGHTS), 2 + d.axes, filter);
    return oc_step(
        &steps, OC_OF(x, w, oc_node_input(node, BIAS)),
        "(x, w, b) => (y) { y = CastLike(Conv <group = @group> (x, wide(w), wide(b)), w) }");
}

static double grid_coordinate(int64_t index, int64_t size, bool aligns_corners) {
    if (!aligns_corners)
        return (double)(2 * index + 1) / (double)size - 1;
    return size > 1 ? (double)(2 * index) / (double)(size - 1) - 1 : -1;
}

static oc_value *affine_grid(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *grid = oc_node_output(node, 0);
    int64_t axes = oc_value_rank(grid) - 2, points = 0;
    const oc_dim *dims = oc_type_dims(oc_value_type(grid));
    if (axes < 2 || axes > MOST_AXES ||
        !oc_dim_is_number(oc_dim_product(dims + 1, axes), &points) || points < 1 ||
        points > MOST_POINTS)
        return oc_cannot_lower(rewriter, "its grid is not of a fixed, moderate size");
    int64_t shape[2 + MOST_AXES] = {0};
    for (int64_t i = 1; i < axes + 2; i++)
        shape[i] = oc_axis_size(grid, i);
    double *rows = oc_scratch(rewriter, (size_t)(points * (axes + 1)), sizeof *rows);
    bool aligns_corners = oc_node_int(node, "align_corners", 0);
    for (int64_t point = 0; point < points; point++) {
        double *row = rows + point * (axes + 1);
        for (int i = 0; i < axes; i++)
            row[axes - 1 - i] = grid_coordinate(place_along(point, shape + 1, (int)axes, i),
                                                shape[1 + i], aligns_corners);
        row[axes] = 1;
    }
    oc_value *theta = oc_widened(rewriter, oc_node_input(node, 0));
    oc_value *regular = oc_constant_reals(rewriter, "grid", oc_value_dtype(theta), 2,
                                          (int64_t[]){points, axes + 1}, rows);
    oc_value *moved = OC_APPLY(rewriter, "MatMul", regular,
                               oc_emit_transpose(rewriter, theta, 3, (int64_t[]){0, 2, 1}));
    return oc_cast_to(rewriter, oc_emit_reshape(rewriter, moved, axes + 2, shape),
                      oc_value_dtype(grid));
}

/* A tap of weight 0 is multiplied like any other. */
enum { INTERPOLATES = OC_LAST_BITS | OC_SIGN_OF_ZERO | OC_NON_FINITE };

const oc_decomposition oc_sampling_lowerings[] = {
    {"AffineGrid", affine_grid, .needs = OC_NEEDS_FLOATS, .changes = OC_LAST_BITS},
    {"DeformConv", deform_conv, .changes = INTERPOLATES},
    {"GridSample", grid_sample, .changes = INTERPOLATES},
    {0},
};
