/* Sampling grids, whose coordinates run from -1 to 1 and list the last axis first. */
#include "ops/movement/movement.h"

typedef enum { LINEAR, NEAREST, CUBIC } grid_mode;
typedef enum { ZEROS, BORDER, REFLECTION } grid_padding;

typedef struct {
    int mode, padding;
    bool aligns_corners;
    bool is_float; /* the grid is no wider than that */
} sampler;

static bool read_sampler(oc_call *call, sampler *how) {
    static const char *const planar_modes[] = {"bilinear", "nearest", "bicubic", NULL};
    static const char *const modes[] = {"linear", "nearest", "cubic", NULL};
    static const char *const paddings[] = {"zeros", "border", "reflection", NULL};
    how->aligns_corners = oc_call_int(call, "align_corners", 0);
    how->is_float = oc_input_dtype(call, 1) != OC_DOUBLE;
    return oc_call_choice(call, "mode", call->version < 20 ? planar_modes : modes, &how->mode) &&
           oc_call_choice(call, "padding_mode", paddings, &how->padding);
}

static bool infer_grid_sample(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    if (!read_sampler(call, &(sampler){0}) || !oc_expect_rank(call, 0, 3, INT64_MAX) ||
        !oc_expect_rank(call, 1, rank, rank))
        return false;
    const oc_dim *grid = oc_input_dims(call, 1);
    if (oc_dim_differs(grid[rank - 1], oc_dim_of(rank - 2)))
        return oc_call_fail(call, "a point of the grid needs %" PRId64 " coordinates", rank - 2);
    oc_dim *dims = oc_start_from_input(call, 0);
    for (int64_t i = 2; i < rank; i++)
        dims[i] = grid[i - 1];
    return oc_unify(call, "the batch sizes", dims[0], grid[0], &dims[0]);
}

/* The element that stands at a whole coordinate, or -1 where that is a zero. */
static int64_t element_at(sampler how, double x, int64_t size) {
    double last = (double)(size - 1);
    if (how.padding == REFLECTION && (x < 0 || x > last)) {
        double margin = how.aligns_corners ? 0 : 0.5;
        double extent = last + 2 * margin;
        x = extent > 0 ? extent - fabs(fmod(fabs(x + margin), 2 * extent) - extent) - margin : 0;
    }
    if (how.padding != ZEROS)
        x = fmin(fmax(x, 0), last);
    return x >= 0 && x <= last ? (int64_t)x : -1;
}

/* The elements along one axis that a point is made of. */
typedef struct {
    int64_t count, index[4];
    double weight[4];
} taps;

/* Runtimes round each step to the grid's type, which decides the nearest pixel near a tie. */
static double rounded(sampler how, double x) {
    return how.is_float ? (float)x : x;
}

static taps taps_at(sampler how, double coordinate, int64_t size) {
    double from_edge = rounded(how, coordinate + 1);
    double x = how.aligns_corners ? rounded(how, from_edge / 2 * (double)(size - 1))
                                  : rounded(how, rounded(how, from_edge * (double)size) - 1) / 2;
    x = isnan(x) ? -0x1p50 : fmin(fmax(x, -0x1p50), 0x1p50);
    int width = how.mode == NEAREST ? 1 : how.mode == LINEAR ? 2 : 4;
    double first = how.mode == NEAREST ? nearbyint(x) : floor(x) - (how.mode == CUBIC);
    taps found = {0};
    for (int i = 0; i < width; i++) {
        double distance = how.mode == NEAREST ? 0 : fabs(first + i - x);
        double weight = how.mode == CUBIC ? oc_cubic_weight(distance, -0.75) : 1 - distance;
        int64_t index = element_at(how, first + i, size);
        if (index < 0 || weight == 0)
            continue;
        /* With one tap for each element, a point never has more terms than the image has. */
        int64_t slot = 0;
        while (slot < found.count && found.index[slot] != index)
            slot++;
        found.count = oc_max(found.count, slot + 1);
        found.index[slot] = index;
        found.weight[slot] += weight;
    }
    return found;
}

typedef struct {
    sampler how;
    int64_t axis_count, channels, plane, points;
    const int64_t *sizes;
    taps *along;
    int64_t *tap_counts, *position;
} sampling;

/* Adds up one point in all the channels of one image. */
static void sample_point(const sampling *s, const double *point, const double *x, double *y) {
    for (int64_t a = 0; a < s->axis_count; a++) {
        s->along[a] = taps_at(s->how, point[s->axis_count - 1 - a], s->sizes[a]);
        if ((s->tap_counts[a] = s->along[a].count) == 0)
            return;
    }
    do {
        int64_t offset = 0;
        double weight = 1;
        for (int64_t a = 0; a < s->axis_count; a++) {
            offset = offset * s->sizes[a] + s->along[a].index[s->position[a]];
            weight *= s->along[a].weight[s->position[a]];
        }
        for (int64_t c = 0; c < s->channels; c++)
            y[c * s->points] += weight * x[c * s->plane + offset];
    } while (oc_next_position(s->position, s->axis_count, s->tap_counts));
}

static bool run_grid_sample(oc_call *call, oc_tensor *y) {
    const oc_tensor *x = oc_input(call, 0);
    if (!oc_dtype_is_numeric(x->dtype))
        return oc_call_unsupported(call, "%s cannot be interpolated", oc_dtype_name(x->dtype));
    if (x->count == 0)
        return true;
    int64_t axes = x->rank - 2;
    sampling s = {.axis_count = axes,
                  .channels = x->dims[1],
                  .plane = oc_product(x->dims + 2, axes),
                  .points = oc_product(y->dims + 2, axes),
                  .sizes = x->dims + 2,
                  .along = OC_NEW_ARRAY(call->arena, taps, axes),
                  .tap_counts = OC_NEW_ARRAY(call->arena, int64_t, axes),
                  .position = OC_NEW_ARRAY(call->arena, int64_t, axes)};
    const double *images = read_sampler(call, &s.how) ? oc_input_as(call, 0, OC_DOUBLE) : NULL;
    const double *grid = images ? oc_input_as(call, 1, OC_DOUBLE) : NULL;
    double *sums = grid ? oc_call_scratch(call, y->count, sizeof *sums) : NULL;
    if (!sums)
        return false;
    for (int64_t n = 0; n < x->dims[0]; n++)
        for (int64_t p = 0; p < s.points; p++)
            sample_point(&s, grid + (n * s.points + p) * axes, images + n * s.channels * s.plane,
                         sums + n * s.channels * s.points + p);
    oc_tensor_write(y, 0, y->count, OC_DOUBLE, sums);
    return true;
}

static bool infer_affine_grid(oc_call *call) {
    oc_list size = oc_call_list(call, 1, NULL);
    if (!oc_expect_rank(call, 0, 3, 3) || !oc_expect_sizes(call, "size", size))
        return false;
    if (size.count < 0)
        return true;
    if (size.count != 4 && size.count != 5)
        return oc_call_fail(call, "'size' has %" PRId64 " elements, but needs 4 or 5", size.count);
    int64_t axes = size.count - 2;
    const oc_dim *theta = oc_input_dims(call, 0);
    if (oc_dim_differs(theta[1], oc_dim_of(axes)) || oc_dim_differs(theta[2], oc_dim_of(axes + 1)))
        return oc_call_fail(call, "'theta' must hold matrices of %" PRId64 " by %" PRId64, axes,
                            axes + 1);
    oc_dim *dims = oc_set_output_shape(call, 0, size.count, NULL);
    for (int64_t i = 0; i < axes; i++)
        dims[1 + i] = size.items[2 + i];
    dims[1 + axes] = oc_dim_of(axes);
    return oc_unify(call, "the batch sizes", size.items[0], theta[0], &dims[0]);
}

static double grid_coordinate(int64_t index, int64_t size, bool aligns_corners) {
    if (!aligns_corners)
        return (double)(2 * index + 1) / (double)size - 1;
    return size > 1 ? (double)(2 * index) / (double)(size - 1) - 1 : -1;
}

static bool run_affine_grid(oc_call *call, oc_tensor *y) {
    const double *theta = oc_input_as(call, 0, OC_DOUBLE);
    if (!theta)
        return false;
    bool aligns_corners = oc_call_int(call, "align_corners", 0);
    int64_t axes = y->rank - 2;
    int64_t *position = OC_NEW_ARRAY(call->arena, int64_t, y->rank);
    for (int64_t i = 0; i < y->count; i++, oc_next_position(position, y->rank, y->dims)) {
        const double *row = theta + (position[0] * axes + position[axes + 1]) * (axes + 1);
        double sum = row[axes];
        for (int64_t a = 0; a < axes; a++)
            sum += row[a] * grid_coordinate(position[axes - a], y->dims[axes - a], aligns_corners);
        oc_tensor_write(y, i, 1, OC_DOUBLE, &sum);
    }
    return true;
}

static double work_of_grid_sample(const oc_call *call) {
    bool is_cubic = strstr(oc_call_string(call, "mode", ""), "cubic");
    return oc_result_count(call) * pow(is_cubic ? 4 : 2, (double)oc_input_rank(call, 0) - 2);
}

const oc_operator oc_grid_ops[] = {
    OC_OP("AffineGrid", OC_GENERATOR, infer_affine_grid, run_affine_grid, 0),
    OC_OP("GridSample", OC_OTHER, infer_grid_sample, run_grid_sample, 0,
          .work = work_of_grid_sample, OC_READS(0, OC_LAST_BITS), .map_axes = oc_map_mixing_image),
    {0},
};
