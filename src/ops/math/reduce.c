/* The Reduce operators. Floats are accumulated as doubles, and integers wrap. */
#include "ops/math/loops.h"

typedef struct {
    const oc_loops *combine;
    double identity;
    const oc_loops *before;  /* applied to each element, or NULL */
    double (*after)(double); /* applied to each result, or NULL */
    bool averages;
    oc_dim (*on_dims)(oc_dim, oc_dim);
} reduction;

/* Which axes are reduced. */
static bool *mark_axes(oc_call *call, oc_list axes) {
    int64_t rank = oc_input_rank(call, 0);
    bool *is_reduced = OC_NEW_ARRAY(call->arena, bool, rank);
    if (axes.count == 0 && !oc_call_int(call, "noop_with_empty_axes", 0))
        memset(is_reduced, true, (size_t)rank);
    for (int64_t i = 0; i < axes.count; i++) {
        int64_t axis = 0;
        if (!oc_call_axis(call, axes.numbers[i], rank, &axis))
            return NULL;
        is_reduced[axis] = true;
    }
    return is_reduced;
}

/* Without `keepdims` not even the rank is certain, as two axes might be the same. */
static void infer_with_unknown_axes(oc_call *call, oc_list axes) {
    int64_t rank = oc_input_rank(call, 0);
    if (oc_call_int(call, "keepdims", 1)) {
        oc_dim *dims = oc_set_output_shape(call, 0, rank, NULL);
        for (int64_t i = 0; i < rank; i++)
            if (oc_dim_is(oc_input_dims(call, 0)[i], 1))
                dims[i] = oc_dim_of(1);
    } else if (axes.count == 1 && rank > 0) {
        oc_set_output_shape(call, 0, rank - 1, NULL);
    }
}

/* Follows symbolic elements where they all go into one. Constants are left to the kernel. */
static void reduce_elements(oc_call *call) {
    const reduction *r = call->op->data;
    const oc_dim *elements = oc_input(call, 0) ? NULL : call->inputs[0].elements;
    int64_t count = oc_type_element_count(call->inputs[0].type);
    if (!r->on_dims || !elements || count < 1 || oc_type_element_count(call->outputs[0].type) != 1)
        return;
    oc_dim result = elements[0];
    for (int64_t i = 1; i < count; i++)
        result = r->on_dims(result, elements[i]);
    call->outputs[0].elements = OC_COPY_ARRAY(call->arena, oc_dim, &result, 1);
}

static bool infer_reduce(oc_call *call) {
    oc_list axes = oc_call_list(call, 1, "axes");
    if (oc_input_rank(call, 0) == OC_UNKNOWN_RANK) {
        if (axes.count == 0 && !oc_call_int(call, "keepdims", 1) &&
            !oc_call_int(call, "noop_with_empty_axes", 0))
            oc_set_output_shape(call, 0, 0, NULL);
        return true;
    }
    if (axes.count != 0 && !axes.numbers) {
        infer_with_unknown_axes(call, axes);
        return true;
    }
    const bool *is_reduced = mark_axes(call, axes);
    if (!is_reduced)
        return false;
    oc_set_reduced_shape(call, is_reduced);
    reduce_elements(call);
    return true;
}

/* For integers, an infinity stands for the end of their range. */
static oc_wide identity_of(const reduction *r, oc_dtype dtype, oc_dtype wide) {
    if (wide == OC_DOUBLE)
        return (oc_wide){.real = r->identity};
    if (isfinite(r->identity))
        return (oc_wide){.integer = (int64_t)r->identity};
    if (wide == OC_UINT64)
        return (oc_wide){.natural = r->identity > 0 ? UINT64_MAX : 0};
    int64_t highest = INT64_MAX >> (64 - oc_dtype_bits(dtype));
    return (oc_wide){.integer = r->identity > 0 ? highest : -highest - 1};
}

/* Combines halves until one element is left, which unlike a running total vectorizes. */
static void collapse(oc_loop *combine, oc_wide *block, int64_t count) {
    for (; count > 1; count -= count / 2)
        oc_loop_apply(combine, count / 2, block, block, block + (count - count / 2));
}

static void accumulate(const reduction *r, const oc_tensor *x, oc_walk walk, oc_dtype wide,
                       oc_wide *totals) {
    oc_loop *combine = oc_loop_for(r->combine, wide);
    oc_wide block[OC_BLOCK];
    while (oc_walk_next(&walk)) {
        bool is_along_run = walk.step[1] == 0;
        for (int64_t done = 0; done < walk.length; done += OC_BLOCK) {
            int64_t count = oc_min(OC_BLOCK, walk.length - done);
            oc_wide *target = totals + walk.offset[1] + (is_along_run ? 0 : done);
            oc_tensor_read(x, walk.offset[0] + done, count, wide, block);
            if (r->before)
                oc_loop_apply(oc_loop_for(r->before, wide), count, block, block, block);
            if (is_along_run)
                collapse(combine, block, count);
            oc_loop_apply(combine, is_along_run ? 1 : count, target, target, block);
        }
    }
}

/* Walks the input together with the totals that its elements go into. */
static oc_walk walk_totals(oc_arena *arena, const oc_tensor *x, const bool *is_reduced) {
    int64_t *kept = OC_NEW_ARRAY(arena, int64_t, x->rank);
    for (int64_t i = 0; i < x->rank; i++)
        kept[i] = is_reduced[i] ? 1 : x->dims[i];
    const int64_t *strides[] = {oc_strides(arena, x->rank, x->dims),
                                oc_broadcast_strides(arena, x->rank, kept, x->rank)};
    return oc_walk_new(arena, x->rank, x->dims, OC_COUNT(strides), strides);
}

static void average(oc_wide *sum, oc_dtype wide, int64_t count) {
    if (wide == OC_DOUBLE)
        sum->real /= (double)count;
    else if (wide == OC_INT64)
        sum->integer /= oc_max(count, 1);
    else
        sum->natural /= (uint64_t)oc_max(count, 1);
}

static bool run_reduce(oc_call *call, oc_tensor *y) {
    const reduction *r = call->op->data;
    const oc_tensor *x = oc_input(call, 0);
    const bool *is_reduced = mark_axes(call, oc_call_list(call, 1, "axes"));
    oc_wide *totals = is_reduced ? oc_call_scratch(call, y->count, sizeof *totals) : NULL;
    if (!totals)
        return false;
    oc_dtype wide = oc_widest_dtype(x->dtype);
    if (r->after || !oc_loop_for(r->combine, wide))
        wide = OC_DOUBLE;
    oc_wide identity = identity_of(r, x->dtype, wide);
    for (int64_t i = 0; i < y->count; i++)
        totals[i] = identity;
    accumulate(r, x, walk_totals(call->arena, x, is_reduced), wide, totals);
    for (int64_t i = 0; i < y->count; i++) {
        if (r->averages)
            average(&totals[i], wide, x->count / y->count);
        if (r->after)
            totals[i].real = r->after(totals[i].real);
    }
    oc_tensor_write(y, 0, y->count, wide, totals);
    return true;
}

#define BY(...) .data = (&(const reduction){__VA_ARGS__})
#define REDUCE(name, traits, ...)                                                                  \
    OC_OP(name, OC_REDUCTION, infer_reduce, run_reduce, OC_ANY_RANK | (traits),                    \
          .map_axes = oc_map_reduce, __VA_ARGS__)

const oc_operator oc_reduce_ops[] = {
    REDUCE("ReduceL1", 0, BY(&oc_sum_loops, 0, &oc_abs_loops), OC_FORGETS(OC_SIGN_OF_ZERO),
           OC_OPEN(oc_open_sum)),
    REDUCE("ReduceL2", 0, BY(&oc_sum_loops, 0, &oc_square_loops, sqrt),
           OC_FORGETS(OC_SIGN_OF_ZERO)),
    REDUCE("ReduceLogSum", 0, BY(&oc_sum_loops, 0, .after = log), OC_READS(OC_AT_JUMP)),
    REDUCE("ReduceLogSumExp", OC_BLURS, BY(&oc_log_sum_exp_loops, -INFINITY),
           OC_FORGETS(OC_NEAR_ZERO)),
    REDUCE("ReduceMax", OC_NEVER_ROUNDS | OC_FLOAT16_SAFE,
           BY(&oc_max_loops, -INFINITY, .on_dims = oc_dim_max), .range = oc_derive_max,
           OC_OPEN(oc_open_nan, oc_open_empty)),
    REDUCE("ReduceMean", OC_FLOAT16_SAFE, BY(&oc_sum_loops, 0, .averages = true),
           .range = oc_derive_mean, OC_OPEN(oc_open_empty, oc_open_sum)),
    REDUCE("ReduceMin", OC_NEVER_ROUNDS, BY(&oc_min_loops, INFINITY, .on_dims = oc_dim_min),
           .range = oc_derive_min, OC_OPEN(oc_open_nan, oc_open_empty)),
    REDUCE("ReduceProd", 0, BY(&oc_product_loops, 1, .on_dims = oc_dim_mul),
           OC_OPEN(oc_open_sum, oc_open_underflow)),
    REDUCE("ReduceSum", 0, BY(&oc_sum_loops, 0, .on_dims = oc_dim_add), .range = oc_derive_sum,
           OC_OPEN(oc_open_sum)),
    REDUCE("ReduceSumSquare", 0, BY(&oc_sum_loops, 0, &oc_square_loops),
           OC_FORGETS(OC_SIGN_OF_ZERO)),
    {0},
};
