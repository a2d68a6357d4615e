/* The pools. A maximum or a sum over a box can be taken one axis after another, and so it is. */
#include "base/vector.h"
#include "ops/math/totals.h"
#include "ops/nn/window.h"

typedef enum { MAXIMUM, AVERAGE, NORM } pool_kind;

typedef struct {
    pool_kind kind;
    bool is_global;
} pool_traits;

/* One channel of one image. `origins` tell where each maximum came from, or are NULL. */
typedef struct {
    double *values;
    int64_t *origins;
} plane;

/* Neighbouring places on an axis whose windows have the same taps inside the image. */
typedef struct {
    int64_t place, length;
    oc_interval taps;
    int64_t divisor; /* of their sums */
} stretch;

typedef struct {
    pool_kind kind;
    oc_window window;
    bool counts_padding;
    double power;
    double lowest;       /* the maximum of a window that lies wholly in the padding */
    stretch **stretches; /* by axis, each list ending in an empty one */
    int64_t largest_plane;
    const oc_tensor *x;
    oc_tensor *y, *indices;
    bool is_column_major;
    plane current, spare; /* each thread has its own */
} pooling;

/* It was a float at opset 1. */
static double norm_order(const oc_call *call) {
    return call->version < 2 ? oc_call_float(call, "p", 2) : (double)oc_call_int(call, "p", 2);
}

static bool infer_pool(oc_call *call) {
    const pool_traits *traits = call->op->data;
    if (!oc_expect_rank(call, 0, traits->is_global ? 2 : 3, INT64_MAX))
        return false;
    if (traits->kind == NORM && !(norm_order(call) > 0))
        return oc_call_fail(call, "p must be positive");
    int64_t rank = oc_input_rank(call, 0);
    const oc_dim *x = oc_input_dims(call, 0);
    oc_dim *y = oc_set_output_shape(call, 0, rank, x);
    for (int64_t i = 2; i < rank; i++)
        y[i] = oc_dim_of(1);
    if (traits->is_global)
        return true;
    oc_window window;
    if (!oc_window_read(call, rank - 2, NULL, &window) ||
        !oc_window_infer_grid(call, &window, x + 2, y + 2))
        return false;
    oc_set_output_shape(call, 1, rank, y);
    return true;
}

static int64_t window_start(const oc_window_axis *axis, int64_t place) {
    return place * axis->stride - axis->pad_begin;
}

static bool place_window(oc_call *call, const oc_tensor *x, const oc_tensor *y, oc_window *window) {
    const pool_traits *traits = call->op->data;
    if (traits->is_global) {
        /* All spatial axes as one. */
        int64_t size = oc_product(x->dims + 2, x->rank - 2);
        *window = (oc_window){1, OC_NEW(call->arena, oc_window_axis)};
        *window->axes =
            (oc_window_axis){.taps = size, .stride = 1, .dilation = 1, .image = size, .grid = 1};
        return true;
    }
    if (!oc_window_read(call, x->rank - 2, NULL, window))
        return false;
    oc_window_place(window, x->dims + 2, y->dims + 2);
    return true;
}

/* What ceil_mode adds beyond the padding never counts. */
static int64_t padded_taps(const oc_window_axis *axis, int64_t place) {
    int64_t padded = axis->pad_begin + axis->image + axis->pad_end;
    return oc_taps_inside(place * axis->stride, axis->dilation, axis->taps, padded).end;
}

static void list_stretches(const pooling *pool, const oc_window_axis *axis, stretch *last) {
    for (int64_t place = 0; place < axis->grid; place++) {
        oc_interval taps =
            oc_taps_inside(window_start(axis, place), axis->dilation, axis->taps, axis->image);
        int64_t counted = pool->counts_padding ? padded_taps(axis, place) : taps.end - taps.first;
        int64_t divisor = pool->kind == AVERAGE ? oc_max(counted, 1) : 1;
        if (taps.first != last->taps.first || taps.end != last->taps.end ||
            divisor != last->divisor) {
            last += place > 0;
            *last = (stretch){place, 0, taps, divisor};
        }
        last->length++;
    }
}

static bool prepare(oc_call *call, pooling *pool) {
    int64_t rank = pool->window.rank;
    int64_t *larger = OC_NEW_ARRAY(call->arena, int64_t, rank);
    pool->stretches = OC_NEW_ARRAY(call->arena, stretch *, rank);
    for (int64_t i = 0; i < rank; i++) {
        const oc_window_axis *axis = &pool->window.axes[i];
        larger[i] = oc_max(axis->image, axis->grid);
        pool->stretches[i] = oc_call_scratch(call, axis->grid + 1, sizeof(stretch));
        if (!pool->stretches[i])
            return false;
        list_stretches(pool, axis, pool->stretches[i]);
    }
    return oc_element_count(rank, larger, &pool->largest_plane, call->error);
}

/* Each of `width` neighbouring results, from `target` on, comes of `count` elements `step` apart.
 * The first of those is at `source`, and moves by `shift` from one result to the next. */
typedef struct {
    int64_t source, shift, step, count, target, width, divisor;
} reduction;

static bool beats(double challenger, double holder) {
    return challenger > holder || (isnan(challenger) && !isnan(holder));
}

/* Several times slower than the maxima alone, as it branches on the data. */
static void trace_maxima(const pooling *pool, const reduction *r) {
    const double *values = pool->current.values;
    for (int64_t i = 0; i < r->width; i++) {
        int64_t first = r->source + i * r->shift;
        int64_t best = first;
        for (int64_t tap = 1; tap < r->count; tap++) {
            int64_t at = first + tap * r->step;
            best = beats(values[at], values[best]) ? at : best;
        }
        pool->spare.values[r->target + i] = r->count > 0 ? values[best] : pool->lowest;
        pool->spare.origins[r->target + i] = r->count > 0 ? pool->current.origins[best] : -1;
    }
}

OC_INLINE void combine_taps(const reduction *r, bool takes_maxima, int64_t shift,
                            const double *restrict values, double *restrict results) {
    int64_t width = r->width;
    for (int64_t i = 0; i < width; i++)
        results[i] = values[i * shift];
    for (int64_t tap = 1; tap < r->count; tap++) {
        const double *more = values + tap * r->step;
        for (int64_t i = 0; takes_maxima && i < width; i++)
            results[i] = oc_larger(results[i], more[i * shift]);
        for (int64_t i = 0; !takes_maxima && i < width; i++)
            results[i] += more[i * shift];
    }
}

OC_VECTORIZED static void reduce(const pooling *pool, const reduction *r) {
    const double *values = pool->current.values + r->source;
    double *results = pool->spare.values + r->target;
    bool takes_maxima = pool->kind == MAXIMUM;
    if (r->count == 0)
        for (int64_t i = 0; i < r->width; i++)
            results[i] = takes_maxima ? pool->lowest : 0;
    else if (r->width == 1 && r->step == 1)
        *results = takes_maxima ? oc_largest_of(values, r->count) : oc_sum_of(values, r->count);
    else if (r->shift == 1)
        combine_taps(r, takes_maxima, 1, values, results);
    else if (r->shift == 2)
        combine_taps(r, takes_maxima, 2, values, results);
    else
        combine_taps(r, takes_maxima, r->shift, values, results);
    for (int64_t i = 0; r->divisor > 1 && i < r->width; i++)
        results[i] /= (double)r->divisor;
}

/* Along the last axis the places of a stretch are the neighbours, and elsewhere the elements. */
static void pool_stretch(const pooling *pool, const oc_window_axis *axis, const stretch *s,
                         int64_t line, int64_t inner) {
    int64_t places = inner == 1 ? s->length : 1;
    reduction r = {.shift = inner == 1 ? axis->stride : 1,
                   .count = s->taps.end - s->taps.first,
                   .width = places * inner,
                   .divisor = s->divisor};
    r.step = r.count > 1 ? axis->dilation * inner : 0;
    for (int64_t place = s->place; place < s->place + s->length; place += places) {
        int64_t first = window_start(axis, place) + s->taps.first * axis->dilation;
        r.source = r.count > 0 ? (line * axis->image + first) * inner : 0;
        r.target = (line * axis->grid + place) * inner;
        if (pool->current.origins)
            trace_maxima(pool, &r);
        else
            reduce(pool, &r);
    }
}

/* [outer, image, inner] becomes [outer, grid, inner]. */
static void pool_axis(pooling *pool, int64_t index, int64_t outer, int64_t inner) {
    for (int64_t line = 0; line < outer; line++)
        for (const stretch *s = pool->stretches[index]; s->length > 0; s++)
            pool_stretch(pool, &pool->window.axes[index], s, line, inner);
    plane result = pool->spare;
    pool->spare = pool->current;
    pool->current = result;
}

static void raise_to(double power, double *values, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        values[i] = pow(fabs(values[i]), power);
}

/* Starting from the last axis lets the first of equal maxima win. */
static void pool_plane(pooling *pool, int64_t image_size, int64_t grid_size) {
    if (pool->kind == NORM)
        raise_to(pool->power, pool->current.values, image_size);
    for (int64_t i = 0; pool->current.origins && i < image_size; i++)
        pool->current.origins[i] = i;
    int64_t inner = 1;
    for (int64_t i = pool->window.rank - 1; i >= 0; i--) {
        int64_t outer = 1;
        for (int64_t before = 0; before < i; before++)
            outer *= pool->window.axes[before].image;
        pool_axis(pool, i, outer, inner);
        inner *= pool->window.axes[i].grid;
    }
    if (pool->kind == NORM)
        raise_to(1 / pool->power, pool->current.values, grid_size);
}

static int64_t column_major(const oc_window *window, int64_t row_major) {
    int64_t index = 0;
    for (int64_t i = window->rank - 1; i >= 0; i--) {
        index = index * window->axes[i].image + row_major % window->axes[i].image;
        row_major /= window->axes[i].image;
    }
    return index;
}

static void write_indices(const pooling *pool, int64_t first, int64_t count, int64_t *indices) {
    for (int64_t i = 0; i < count; i++) {
        int64_t origin = pool->current.origins[i];
        if (origin < 0)
            indices[i] = -1;
        else
            indices[i] =
                first + (pool->is_column_major ? column_major(&pool->window, origin) : origin);
    }
}

/* The room has the values of two planes and then, if they are wanted, their origins. */
static void pool_planes(const void *context, int64_t first, int64_t end, void *room) {
    pooling pool = *(const pooling *)context;
    int64_t size = pool.largest_plane;
    int64_t *origins = pool.indices ? (int64_t *)room + 2 * size : NULL;
    pool.current = (plane){room, origins};
    pool.spare = (plane){(double *)room + size, origins ? origins + size : NULL};
    int64_t image_size = oc_product(pool.x->dims + 2, pool.x->rank - 2);
    int64_t grid_size = oc_product(pool.y->dims + 2, pool.y->rank - 2);
    for (int64_t i = first; i < end; i++) {
        oc_tensor_read(pool.x, i * image_size, image_size, OC_DOUBLE, pool.current.values);
        pool_plane(&pool, image_size, grid_size);
        oc_tensor_write(pool.y, i * grid_size, grid_size, OC_DOUBLE, pool.current.values);
        if (pool.indices && pool.current.origins)
            write_indices(&pool, i * image_size, grid_size,
                          (int64_t *)pool.indices->data + i * grid_size);
    }
}

static bool run_pool(oc_call *call) {
    const pool_traits *traits = call->op->data;
    const oc_tensor *x = oc_input(call, 0);
    oc_tensor *outputs[2];
    if (!oc_make_outputs_unfilled(call, OC_COUNT(outputs), outputs))
        return false;
    oc_tensor *y = outputs[0];
    if (y->count == 0)
        return true;
    pooling pool = {traits->kind,
                    .counts_padding = oc_call_int(call, "count_include_pad", 0) != 0,
                    .power = norm_order(call),
                    .lowest = oc_dtype_lowest(x->dtype),
                    .x = x,
                    .y = y,
                    .indices = outputs[1],
                    .is_column_major = oc_call_int(call, "storage_order", 0) != 0};
    return place_window(call, x, y, &pool.window) && prepare(call, &pool) &&
           oc_call_share_out(
               call, (oc_job){x->dims[0] * x->dims[1], 2 * (double)x->count, pool_planes, &pool},
               pool.largest_plane * (pool.indices ? 4 : 2));
}

/* The axes are pooled one after another, and taps in the padding are not visited. */
static double work_of_pool(const oc_call *call) {
    const oc_attr *window = oc_call_attr(call, "kernel_shape");
    const oc_type *y = call->outputs[0].type;
    double places = oc_size_of(call, 0, 0) * oc_size_of(call, 0, 1);
    double taps = 0;
    for (int64_t axis = 2; y && oc_attr_ints(window) && axis < y->rank; axis++) {
        double image = oc_size_of(call, 0, axis);
        int64_t grid = 0;
        places *= oc_dim_is_number(y->dims[axis], &grid) ? fmax((double)grid, image) : image;
        taps += fmin((double)oc_attr_ints(window)[axis - 2], image);
    }
    return places * taps;
}

/* Only the indices jump. */
static unsigned max_pool_lacks(const oc_node *node) {
    return oc_node_output(node, 1) ? 0 : OC_JUMPS;
}

enum { WINDOWED, GLOBAL };

#define POOL(name, kind, is_global, traits, ...)                                                   \
    OC_OP(name, OC_POOL, infer_pool, run_pool, traits,                                             \
          .data = &(const pool_traits){kind, is_global}, .map_axes = oc_map_pool, __VA_ARGS__)

const oc_operator oc_pool_ops[] = {
    POOL("AveragePool", AVERAGE, WINDOWED, OC_BLURS | OC_FLOAT16_SAFE | OC_NO_COST | OC_SLIDES,
         .work = work_of_pool, .range = oc_derive_mean),
    POOL("GlobalAveragePool", AVERAGE, GLOBAL, OC_BLURS | OC_FLOAT16_SAFE, .range = oc_derive_mean,
         OC_OPEN(oc_open_empty)),
    POOL("GlobalLpPool", NORM, GLOBAL, OC_BLURS),
    POOL("GlobalMaxPool", MAXIMUM, GLOBAL, OC_NEVER_ROUNDS | OC_FLOAT16_SAFE,
         .range = oc_derive_max, .datatype = oc_typing_global_max_pool,
         OC_OPEN(oc_open_nan, oc_open_empty)),
    POOL("LpPool", NORM, WINDOWED, OC_BLURS | OC_SLIDES, .work = work_of_pool),
    POOL("MaxPool", MAXIMUM, WINDOWED,
         OC_JUMPS | OC_NEVER_ROUNDS | OC_FLOAT16_SAFE | OC_NO_COST | OC_SLIDES,
         .lacks = max_pool_lacks, .work = work_of_pool, .range = oc_derive_max,
         .datatype = oc_typing_max_pool, OC_OPEN(oc_open_nan)),
    {0},
};
