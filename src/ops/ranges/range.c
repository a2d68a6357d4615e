/* Ranges from one shape to another. */
#include "ops/ranges/range.h"

#include "base/integer.h"
#include "ops/walk.h"

int64_t *oc_unit_dims(oc_arena *arena, int64_t rank) {
    int64_t *dims = OC_NEW_ARRAY(arena, int64_t, rank);
    for (int64_t i = 0; i < rank; i++)
        dims[i] = 1;
    return dims;
}

bool oc_cells_fit(int64_t rank, const int64_t *dims) {
    int64_t count = 1;
    for (int64_t i = 0; i < rank; i++)
        if (dims[i] < 1 || !oc_checked_mul(count, dims[i], &count) || count > OC_MOST_CELLS)
            return false;
    return true;
}

void oc_cover_dims(int64_t rank, int64_t *dims, int64_t other_rank, const int64_t *other) {
    for (int64_t i = 1; i <= oc_min(rank, other_rank); i++)
        dims[rank - i] = oc_max(dims[rank - i], other[other_rank - i]);
}

oc_range oc_range_new(oc_arena *arena, int64_t rank, const int64_t *dims) {
    oc_range range = {rank, oc_product(dims, rank), OC_COPY_ARRAY(arena, int64_t, dims, rank)};
    range.cells = OC_NEW_ARRAY(arena, oc_cell, range.count);
    for (int64_t i = 0; i < range.count; i++)
        range.cells[i] = oc_cell_empty();
    return range;
}

oc_range oc_range_uniform(oc_arena *arena, int64_t rank, oc_cell cell) {
    return (oc_range){rank, 1, oc_unit_dims(arena, rank), OC_COPY_ARRAY(arena, oc_cell, &cell, 1)};
}

/* Walks two shapes over the one that both broadcast to. */
static oc_walk walk_pair(oc_arena *arena, oc_range target, int64_t rank, const int64_t *dims) {
    int64_t common = oc_max(target.rank, rank);
    int64_t *both = oc_unit_dims(arena, common);
    oc_cover_dims(common, both, target.rank, target.dims);
    oc_cover_dims(common, both, rank, dims);
    const int64_t *strides[] = {oc_broadcast_strides(arena, target.rank, target.dims, common),
                                oc_broadcast_strides(arena, rank, dims, common)};
    return oc_walk_new(arena, common, both, OC_COUNT(strides), strides);
}

static oc_range joined_into(oc_arena *arena, oc_range range, int64_t rank, const int64_t *dims) {
    oc_range result = oc_range_new(arena, rank, dims);
    bool only_repeats = result.count >= range.count;
    for (oc_walk w = walk_pair(arena, result, range.rank, range.dims); oc_walk_next(&w);) {
        for (int64_t i = 0; i < w.length; i++) {
            oc_cell *target = &result.cells[w.offset[0] + i * w.step[0]];
            oc_cell source = range.cells[w.offset[1] + i * w.step[1]];
            *target = only_repeats ? source : oc_cell_join(*target, source);
        }
    }
    return result;
}

/* Joining first keeps the work within the sizes of the two ranges. */
oc_range oc_range_over(oc_arena *arena, oc_range range, int64_t rank, const int64_t *dims) {
    int64_t *shared = oc_unit_dims(arena, rank);
    for (int64_t i = 1; i <= oc_min(rank, range.rank); i++)
        if (dims[rank - i] == range.dims[range.rank - i])
            shared[rank - i] = dims[rank - i];
    range = joined_into(arena, range, rank, shared);
    return range.count == oc_product(dims, rank) ? range : joined_into(arena, range, rank, dims);
}

oc_range oc_range_along(oc_arena *arena, oc_range range, int64_t axis, int64_t size) {
    int64_t *dims = oc_unit_dims(arena, range.rank);
    if (axis >= 0 && axis < range.rank)
        dims[axis] = size;
    return oc_range_over(arena, range, range.rank, dims);
}

oc_range oc_range_joining(oc_arena *arena, oc_range range, const bool *is_joined) {
    int64_t *dims = oc_unit_dims(arena, range.rank);
    for (int64_t i = 0; i < range.rank; i++)
        dims[i] = is_joined[i] ? 1 : range.dims[i];
    return oc_range_over(arena, range, range.rank, dims);
}

void oc_range_admit(oc_range range, oc_cell cell) {
    for (int64_t i = 0; i < range.count; i++)
        range.cells[i] = oc_cell_join(range.cells[i], cell);
}

oc_cell oc_range_hull(oc_range range) {
    oc_cell hull = range.cells[0];
    for (int64_t i = 1; i < range.count; i++)
        hull = oc_cell_join(hull, range.cells[i]);
    return hull;
}

static bool varies(oc_range range, int64_t size, int64_t stride) {
    for (int64_t i = stride; size > 1 && i < range.count; i++) {
        oc_cell a = range.cells[i], b = range.cells[i - stride];
        if (i / stride % size != 0 &&
            (a.low != b.low || a.high != b.high || a.unit != b.unit ||
             a.may_be_nan != b.may_be_nan || a.shifted.scale != b.shifted.scale ||
             a.shifted.bias != b.shifted.bias))
            return true;
    }
    return false;
}

oc_range oc_range_compact(oc_arena *arena, oc_range range) {
    int64_t *dims = oc_unit_dims(arena, range.rank);
    for (int64_t i = range.rank - 1, stride = 1; i >= 0; stride *= range.dims[i--])
        if (varies(range, range.dims[i], stride))
            dims[i] = range.dims[i];
    return oc_range_over(arena, range, range.rank, dims);
}

oc_range oc_range_of_tensor(oc_arena *arena, const oc_tensor *tensor, const int64_t *dims) {
    oc_range range = oc_range_new(arena, tensor->rank, dims);
    for (oc_walk w = walk_pair(arena, range, tensor->rank, tensor->dims); oc_walk_next(&w);) {
        for (int64_t i = 0; i < w.length; i++) {
            oc_cell *target = &range.cells[w.offset[0] + i * w.step[0]];
            double number = oc_tensor_real(tensor, w.offset[1] + i * w.step[1]);
            target->low = number < target->low ? number : target->low;
            target->high = number > target->high ? number : target->high;
            target->may_be_nan |= isnan(number);
            double grain = oc_grain_of(number);
            target->grain = grain < target->grain ? grain : target->grain;
        }
    }
    return range;
}
