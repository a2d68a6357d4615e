#include "verify/align.h"

#include "base/integer.h"
#include "base/random.h"
#include "ops/walk.h"
#include "verify/agree.h"

enum { MOST_ORDERS = 120, MOST_PRODUCERS = 8, SAMPLE = 1023, LEAST_PATIENCE = 1 << 14 };

typedef struct {
    oc_aligner *aligner;
    oc_pattern *pattern;
    oc_arena arena;
    oc_tolerance allowed;
    int64_t count;  /* of the result's elements that take part */
    bool is_uneven; /* some position differs, however little */
} attempt;

oc_pattern oc_pattern_of(oc_grid grid, const oc_value *value, oc_scope *scope) {
    oc_pattern pattern = {grid, grid.x->rank, grid.x->dims};
    for (int i = 0; i < MOST_PRODUCERS && pattern.rank <= 2 && value->producer; i++) {
        value = oc_node_input(value->producer, 0);
        const oc_type *type = value ? oc_scope_evaluate(scope, oc_value_type(value)) : NULL;
        if (!type || oc_type_element_count(type) != grid.x->count)
            break;
        if (type->rank <= 2)
            continue;
        int64_t *dims = OC_NEW_ARRAY(scope->arena, int64_t, type->rank);
        for (int64_t axis = 0; axis < type->rank; axis++)
            dims[axis] = type->dims[axis].number;
        pattern = (oc_pattern){grid, type->rank, dims};
    }
    return pattern;
}

oc_aligner oc_aligner_for(const oc_session *session, oc_grid grid) {
    return (oc_aligner){session, grid, .patience = LEAST_PATIENCE + 4 * grid.x->count};
}

static double typical_position(oc_pattern *pattern) {
    if (pattern->has_typical)
        return pattern->typical;
    double sample[SAMPLE];
    size_t taken = 0;
    oc_random random = {0};
    int64_t count = pattern->grid.x->count;
    for (int64_t i = 0; i < oc_min(count, SAMPLE); i++) {
        int64_t index = count > SAMPLE ? (int64_t)(oc_random_bits(&random) % (uint64_t)count) : i;
        sample[taken] = fabs(oc_grid_position(&pattern->grid, index));
        taken += sample[taken] > 0 && isfinite(sample[taken]);
    }
    pattern->has_typical = true;
    return pattern->typical = oc_median(sample, taken);
}

/* Each of these two is given an element of the pattern and the result's for it. */
typedef bool visitor(attempt *a, int64_t source, int64_t index);

static bool check(attempt *a, int64_t source, int64_t index) {
    double want = oc_grid_position(&a->pattern->grid, source);
    double got = oc_grid_position(&a->aligner->grid, index);
    a->aligner->patience--;
    if (want == got || (isnan(want) && isnan(got)))
        return true;
    a->is_uneven = true;
    double magnitude = fmax(fabs(want), typical_position(a->pattern));
    return isfinite(want) && fabs(got - want) <= a->allowed.atol + a->allowed.rtol * magnitude;
}

static bool adjust(attempt *a, int64_t source, int64_t index) {
    const oc_grid *grid = &a->aligner->grid;
    double want = oc_grid_position(&a->pattern->grid, source);
    double got = oc_grid_position(grid, index);
    double half = floor(2 * want);
    bool rounds_alike = grid->lean && half < 2 * want && half < 2 * got && 2 * got < half + 1;
    if (want == got || !isfinite(want) || rounds_alike)
        return true;
    double x = oc_grid_imitate(grid, index, &a->pattern->grid, source);
    oc_tensor_write(a->aligner->adjusted, index, 1, OC_DOUBLE, &x);
    return true;
}

/* One side is read along `dims` with `strides`, and the other straight through. */
typedef struct {
    int64_t rank;
    int64_t *dims, *strides;
    bool moves_pattern;
} order;

static bool visit(attempt *a, const order *by, visitor *function) {
    const int64_t *strides[] = {by->strides, oc_strides(&a->arena, by->rank, by->dims)};
    int source = !by->moves_pattern;
    for (oc_walk w = oc_walk_new(&a->arena, by->rank, by->dims, 2, strides); oc_walk_next(&w);) {
        for (int64_t i = 0; i < w.length; i++) {
            int64_t index = w.offset[!source] + i * w.step[!source];
            if (index < a->count &&
                !function(a, w.offset[source] + i * w.step[source], a->aligner->first + index))
                return false;
        }
    }
    return true;
}

static void swap_axes(order *by, int64_t i, int64_t j) {
    int64_t size = by->dims[i];
    int64_t stride = by->strides[i];
    by->dims[i] = by->dims[j];
    by->strides[i] = by->strides[j];
    by->dims[j] = size;
    by->strides[j] = stride;
}

/* The strides start out falling and end up rising, and the inner axes move first. */
static bool next_order(order *by) {
    int64_t pivot = by->rank - 2;
    while (pivot >= 0 && by->strides[pivot] < by->strides[pivot + 1])
        pivot--;
    if (pivot < 0)
        return false;
    int64_t other = by->rank - 1;
    while (by->strides[other] > by->strides[pivot])
        other--;
    swap_axes(by, pivot, other);
    for (int64_t i = pivot + 1, j = by->rank - 1; i < j; i++, j--)
        swap_axes(by, i, j);
    return true;
}

static order first_order(attempt *a, int64_t rank, const int64_t *dims, bool moves_pattern) {
    order by = {0, OC_NEW_ARRAY(&a->arena, int64_t, rank), NULL, moves_pattern};
    for (int64_t axis = 0; axis < rank; axis++)
        if (dims[axis] != 1)
            by.dims[by.rank++] = dims[axis];
    by.strides = oc_strides(&a->arena, by.rank, by.dims);
    return by;
}

static bool find_order(attempt *a, order *by) {
    for (int tried = 0; tried < MOST_ORDERS && a->aligner->patience > 0; tried++) {
        a->is_uneven = false;
        if (visit(a, by, check))
            return true;
        if (!next_order(by))
            break;
    }
    return false;
}

static bool copy_input(oc_aligner *aligner) {
    const oc_tensor *x = aligner->grid.x;
    if (!aligner->adjusted && oc_tensor_data(x))
        aligner->adjusted =
            oc_tensor_new(x->dtype, x->rank, x->dims, oc_tensor_data(x), &(oc_error){0});
    return aligner->adjusted != NULL;
}

bool oc_align(oc_aligner *aligner, oc_pattern *pattern) {
    const oc_tensor *want = pattern->grid.x;
    const oc_tensor *got = aligner->grid.x;
    attempt a = {aligner, pattern, .count = oc_min(want->count, got->count - aligner->first)};
    a.allowed = oc_tolerance_for(aligner->session, want->dtype, got->dtype);
    order by = first_order(&a, pattern->rank, pattern->dims, true);
    bool found = find_order(&a, &by);
    /* The original may have merged axes that the result keeps apart. */
    order reverse = first_order(&a, got->rank, got->dims, false);
    if (!found && want->count == got->count && reverse.rank > by.rank) {
        by = reverse;
        found = find_order(&a, &by);
    }
    if (found && a.is_uneven && aligner->is_adjustable && copy_input(aligner))
        visit(&a, &by, adjust);
    oc_arena_clear(&a.arena);
    return found;
}
