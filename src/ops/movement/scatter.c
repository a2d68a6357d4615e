/* Writing elements by index into a copy of a tensor. Of two writes to a place, the later wins. */
#include "ops/math/loops.h"
#include "ops/movement/movement.h"

typedef enum { REPLACE, ADD, MULTIPLY, MAXIMUM, MINIMUM, MEAN } reduction;

static bool read_reduction(oc_call *call, int *how) {
    static const char *const names[] = {"none", "add", "mul", "max", "min", "mean", NULL};
    return oc_call_choice(call, "reduction", names, how);
}

/* For each element of the data, how many values its mean is over. */
static const uint64_t *count_terms(oc_call *call, oc_places places) {
    int64_t count = oc_input(call, 0)->count;
    uint64_t *terms = oc_call_scratch(call, count, sizeof *terms);
    for (int64_t i = 0; terms && i < count; i++)
        terms[i] = 1;
    for (int64_t i = 0; terms && i < places.count; i++)
        for (int64_t j = 0; j < places.length; j++)
            terms[places.offsets[i] + j]++;
    return terms;
}

/* Each term is divided before it is added, so that the sum cannot overflow. */
static bool average_reals(oc_call *call, oc_places places, double *totals, const double *updates) {
    const uint64_t *terms = count_terms(call, places);
    for (int64_t i = 0; terms && i < oc_input(call, 0)->count; i++)
        totals[i] /= (double)terms[i];
    for (int64_t i = 0; terms && i < places.count; i++)
        for (int64_t at = places.offsets[i]; at < places.offsets[i] + places.length; at++)
            totals[at] += *updates++ / (double)terms[at];
    return terms;
}

/* Quotients and remainders are summed apart, so the mean is exact and rounds down. */
static bool average_integers(oc_call *call, oc_places places, uint64_t *totals,
                             const uint64_t *updates) {
    /* Flipping this bit orders signed integers as unsigned ones. */
    uint64_t bias = oc_dtype_is_signed(oc_input_dtype(call, 0)) ? UINT64_C(1) << 63 : 0;
    int64_t count = oc_input(call, 0)->count;
    const uint64_t *terms = count_terms(call, places);
    uint64_t *remainders = terms ? oc_call_scratch(call, count, sizeof *remainders) : NULL;
    if (!remainders)
        return false;
    for (int64_t i = 0; i < count; i++) {
        remainders[i] = (totals[i] ^ bias) % terms[i];
        totals[i] = (totals[i] ^ bias) / terms[i];
    }
    for (int64_t i = 0; i < places.count; i++) {
        for (int64_t at = places.offsets[i]; at < places.offsets[i] + places.length; at++) {
            uint64_t term = *updates++ ^ bias;
            remainders[at] += term % terms[at];
            totals[at] += term / terms[at];
        }
    }
    for (int64_t i = 0; i < count; i++)
        totals[i] = (totals[i] + remainders[i] / terms[i]) ^ bias;
    return true;
}

static bool reduce(oc_call *call, reduction how, oc_places places, oc_tensor *y) {
    if (!oc_dtype_is_numeric(y->dtype) || (how == MEAN && y->dtype == OC_BOOL))
        return oc_call_unsupported(call, "this reduction does not apply to %s",
                                   oc_dtype_name(y->dtype));
    static const oc_loops *const loops[] = {
        [ADD] = &oc_sum_loops, &oc_product_loops, &oc_max_loops, &oc_min_loops};
    oc_dtype wide = oc_widest_dtype(y->dtype);
    void *totals = oc_scratch_copy(call, oc_input(call, 0), wide);
    const void *updates = totals ? oc_input_as(call, 2, wide) : NULL;
    if (!updates)
        return false;
    for (int64_t i = 0; how != MEAN && i < places.count; i++) {
        void *run = oc_array_element(totals, wide, places.offsets[i]);
        oc_loop_apply(oc_loop_for(loops[how], wide), places.length, run, run,
                      oc_array_element(updates, wide, i * places.length));
    }
    bool ok = how != MEAN || (wide == OC_DOUBLE ? average_reals(call, places, totals, updates)
                                                : average_integers(call, places, totals, updates));
    oc_tensor_write(y, 0, y->count, wide, totals);
    return ok;
}

static bool replace(oc_call *call, oc_places places, const oc_tensor *updates, oc_tensor *y) {
    oc_copy_elements(y, 0, oc_input(call, 0), 0, y->count);
    for (int64_t i = 0; i < places.count; i++)
        oc_copy_elements(y, places.offsets[i], updates, i * places.length, places.length);
    return true;
}

static bool scatter(oc_call *call, oc_places places) {
    int how = 0;
    oc_tensor *y = read_reduction(call, &how) ? oc_output(call, 0) : NULL;
    return y && (how == REPLACE ? replace(call, places, oc_input(call, 2), y)
                                : reduce(call, (reduction)how, places, y));
}

static bool check_updates(oc_call *call, int64_t rank, const oc_dim *dims) {
    int how = 0;
    oc_start_from_input(call, 0);
    if (!read_reduction(call, &how) || !oc_expect_rank(call, 2, rank, rank))
        return false;
    for (int64_t i = 0; i < rank; i++)
        if (!oc_unify(call, "the sizes of the updates and of their places",
                      oc_input_dims(call, 2)[i], dims[i], NULL))
            return false;
    return true;
}

static bool infer_scatter_elements(oc_call *call) {
    if (!oc_ranks_are_known(call))
        return oc_infer_same_shape(call);
    return oc_check_element_indices(call) &&
           check_updates(call, oc_input_rank(call, 1), oc_input_dims(call, 1));
}

static bool run_scatter_elements(oc_call *call) {
    oc_places places = {0};
    return oc_element_places(call, &places) && scatter(call, places);
}

static bool infer_scatter_nd(oc_call *call) {
    oc_shape picked = {OC_UNKNOWN_RANK};
    if (oc_ranks_are_known(call) && !oc_check_tuple_indices(call, &picked))
        return false;
    return picked.rank == OC_UNKNOWN_RANK ? oc_infer_same_shape(call)
                                          : check_updates(call, picked.rank, picked.dims);
}

static bool run_scatter_nd(oc_call *call) {
    oc_places places = {0};
    return oc_tuple_places(call, &places) && scatter(call, places);
}

static bool read_cache_layout(oc_call *call, int64_t *axis, int *is_circular) {
    static const char *const modes[] = {"linear", "circular", NULL};
    return oc_call_choice(call, "mode", modes, is_circular) && oc_axis_attr(call, -2, axis) &&
           (*axis > 0 || oc_call_fail(call, "'axis' cannot be the batch axis"));
}

static bool infer_tensor_scatter(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    int64_t axis = 0;
    int is_circular = 0;
    if (!read_cache_layout(call, &axis, &is_circular) || !oc_expect_rank(call, 1, rank, rank))
        return false;
    const oc_dim *update = oc_input_dims(call, 1);
    oc_dim *dims = oc_start_from_input(call, 0);
    if (oc_dim_less(dims[axis], update[axis]))
        return oc_call_fail(call, "the update is longer than the cache");
    for (int64_t i = 0; i < rank; i++)
        if (i != axis && !oc_unify(call, "the sizes across the axis", dims[i], update[i], &dims[i]))
            return false;
    return !oc_has_input(call, 2) ||
           (oc_expect_rank(call, 2, 1, 1) &&
            oc_unify(call, "the batch sizes", dims[0], oc_input_dims(call, 2)[0], &dims[0]));
}

static bool run_tensor_scatter(oc_call *call, oc_tensor *y) {
    const oc_tensor *update = oc_input(call, 1);
    int64_t axis = 0;
    int is_circular = 0;
    if (!read_cache_layout(call, &axis, &is_circular))
        return false;
    oc_around cache = oc_around_axis(y, axis);
    int64_t length = update->dims[axis];
    oc_places places = {cache.outer * length, cache.inner,
                        oc_call_scratch(call, cache.outer * length, sizeof(int64_t))};
    for (int64_t row = 0; places.offsets && row < cache.outer; row++) {
        int64_t batch = row / (cache.outer / y->dims[0]);
        int64_t start = oc_input(call, 2) ? oc_tensor_int(oc_input(call, 2), batch) : 0;
        if (start < 0 || (!is_circular && start > cache.length - length))
            return oc_call_fail(call, "the write index %" PRId64 " is out of range", start);
        for (int64_t i = 0; i < length; i++) {
            int64_t position = (start % cache.length + i) % cache.length;
            places.offsets[row * length + i] = (row * cache.length + position) * cache.inner;
        }
    }
    return places.offsets && replace(call, places, update, y);
}

const oc_operator oc_scatter_ops[] = {
    OC_OP("Scatter", OC_OTHER, infer_scatter_elements, run_scatter_elements,
          OC_ANY_RANK | OC_CHOOSES, .datatype = oc_typing_scatter, .roles = {[1] = OC_ROLE_INDICES},
          .map_axes = oc_map_mixing),
    OC_OP("ScatterElements", OC_OTHER, infer_scatter_elements, run_scatter_elements,
          OC_ANY_RANK | OC_CHOOSES, .datatype = oc_typing_scatter, .roles = {[1] = OC_ROLE_INDICES},
          .map_axes = oc_map_mixing),
    OC_OP("ScatterND", OC_OTHER, infer_scatter_nd, run_scatter_nd, OC_ANY_RANK | OC_CHOOSES,
          .datatype = oc_typing_scatter, .roles = {[1] = OC_ROLE_COORDINATES},
          .map_axes = oc_map_mixing),
    OC_OP("TensorScatter", OC_MOVEMENT, infer_tensor_scatter, run_tensor_scatter, 0,
          .map_axes = oc_map_mixing),
    {0},
};
