/* Operators that read their input through other strides: permuting and repeating. */
#include "ops/movement/movement.h"

/* Reads input 0, taken to have the sizes `dims`, with its axes in the given order. */
static bool output_permuted(oc_call *call, int64_t rank, const int64_t *dims,
                            const int64_t *order) {
    const int64_t *strides = oc_strides(call->arena, rank, dims);
    int64_t *new_dims = OC_NEW_ARRAY(call->arena, int64_t, rank);
    int64_t *new_strides = OC_NEW_ARRAY(call->arena, int64_t, rank);
    for (int64_t i = 0; i < rank; i++) {
        new_dims[i] = dims[order[i]];
        new_strides[i] = strides[order[i]];
    }
    return oc_output_strided(call, 0, 0, rank, new_dims, new_strides);
}

static const int64_t *permutation(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    oc_list perm = oc_call_list(call, OC_NO_INPUT, "perm");
    if (perm.is_given)
        return oc_expect_length(call, "perm", perm, rank) ? oc_list_axes(call, perm, rank, rank)
                                                          : NULL;
    int64_t *reversed = OC_NEW_ARRAY(call->arena, int64_t, rank);
    for (int64_t i = 0; i < rank; i++)
        reversed[i] = rank - 1 - i;
    return reversed;
}

static bool infer_transpose(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    if (rank == OC_UNKNOWN_RANK) {
        oc_list perm = oc_call_list(call, OC_NO_INPUT, "perm");
        if (perm.is_given)
            oc_set_output_shape(call, 0, perm.count, NULL);
        return true;
    }
    const int64_t *order = permutation(call);
    oc_dim *dims = oc_set_output_shape(call, 0, rank, NULL);
    for (int64_t i = 0; order && i < rank; i++)
        dims[i] = oc_input_dims(call, 0)[order[i]];
    return order;
}

static bool run_transpose(oc_call *call) {
    const oc_tensor *x = oc_input(call, 0);
    const int64_t *order = permutation(call);
    return order && output_permuted(call, x->rank, x->dims, order);
}

static bool infer_expand(oc_call *call) {
    oc_list target = oc_call_list(call, 1, NULL);
    if (target.count < 0)
        return true;
    oc_shape shape = {0};
    if (!oc_expect_rank(call, 1, 0, 1) || !oc_expect_sizes(call, "shape", target) ||
        !oc_broadcast(call, &shape, oc_input_rank(call, 0), oc_input_dims(call, 0)) ||
        !oc_broadcast(call, &shape, target.count, target.items))
        return false;
    oc_set_output_shape(call, 0, shape.rank, shape.dims);
    return true;
}

static bool run_expand(oc_call *call) {
    const oc_tensor *x = oc_input(call, 0);
    const oc_type *y = call->outputs[0].type;
    return oc_output_strided(call, 0, 0, y->rank, oc_numbers(call->arena, y->rank, y->dims),
                             oc_broadcast_strides(call->arena, x->rank, x->dims, y->rank));
}

/* Tile-1 repeats along one axis, and takes both numbers as floats. */
static bool infer_tile_along_axis(oc_call *call) {
    if (!oc_expect_scalar(call, 1) || !oc_expect_scalar(call, 2))
        return false;
    int64_t rank = oc_input_rank(call, 0);
    if (!oc_input(call, 1) || !oc_input(call, 2)) {
        oc_set_output_shape(call, 0, rank, NULL);
        return true;
    }
    int64_t tiles = oc_tensor_int(oc_input(call, 1), 0);
    int64_t axis = 0;
    if (tiles < 0)
        return oc_call_fail(call, "'tiles' is negative");
    if (!oc_call_axis(call, oc_tensor_int(oc_input(call, 2), 0), rank, &axis))
        return false;
    oc_dim *dims = oc_start_from_input(call, 0);
    dims[axis] = oc_dim_mul(dims[axis], oc_dim_of(tiles));
    return true;
}

static bool infer_tile(oc_call *call) {
    if (call->version < 6)
        return infer_tile_along_axis(call);
    int64_t rank = oc_input_rank(call, 0);
    oc_list repeats = oc_call_list(call, 1, NULL);
    if (!oc_expect_length(call, "repeats", repeats, rank) ||
        !oc_expect_sizes(call, "repeats", repeats))
        return false;
    oc_dim *dims = oc_set_output_shape(call, 0, rank, NULL);
    for (int64_t i = 0; i < repeats.count; i++)
        dims[i] = oc_dim_mul(oc_input_dims(call, 0)[i], repeats.items[i]);
    return true;
}

/* Each axis becomes two, of which the outer one repeats the inner. */
static bool run_tile(oc_call *call, oc_tensor *y) {
    const oc_tensor *x = oc_input(call, 0);
    int64_t *dims = OC_NEW_ARRAY(call->arena, int64_t, 2 * x->rank);
    int64_t *source = OC_NEW_ARRAY(call->arena, int64_t, 2 * x->rank);
    const int64_t *strides = oc_strides(call->arena, x->rank, x->dims);
    for (int64_t i = 0; i < x->rank; i++) {
        dims[2 * i] = y->dims[i] / x->dims[i];
        dims[2 * i + 1] = x->dims[i];
        source[2 * i + 1] = strides[i];
    }
    oc_copy_strided(call->arena, oc_dtype_size(x->dtype), 2 * x->rank, dims, y->data,
                    oc_strides(call->arena, 2 * x->rank, dims), x->data, source);
    return true;
}

typedef struct {
    int64_t size;
    int has_channels_outermost;
} block_layout;

static bool read_blocks(oc_call *call, block_layout *blocks) {
    static const char *const modes[] = {"DCR", "CRD", NULL};
    blocks->size = oc_call_int(call, "blocksize", 0);
    if (blocks->size < 1 || blocks->size > INT32_MAX)
        return oc_call_fail(call, "'blocksize' cannot be %" PRId64, blocks->size);
    return oc_call_choice(call, "mode", modes, &blocks->has_channels_outermost) &&
           oc_expect_rank(call, 0, 4, 4);
}

static bool divide_axis(oc_call *call, oc_dim *dims, int64_t axis, int64_t divisor) {
    if (oc_dim_differs(oc_dim_mod(dims[axis], oc_dim_of(divisor)), oc_dim_of(0)))
        return oc_call_fail(call, "axis %" PRId64 " has the size %s, not a multiple of %" PRId64,
                            axis, oc_dim_describe(call->arena, dims[axis]), divisor);
    dims[axis] = oc_dim_floor_div(dims[axis], oc_dim_of(divisor));
    return true;
}

static bool infer_depth_to_space(oc_call *call) {
    block_layout blocks = {0};
    if (!read_blocks(call, &blocks))
        return false;
    oc_dim *dims = oc_start_from_input(call, 0);
    dims[2] = oc_dim_mul(dims[2], oc_dim_of(blocks.size));
    dims[3] = oc_dim_mul(dims[3], oc_dim_of(blocks.size));
    return divide_axis(call, dims, 1, blocks.size * blocks.size);
}

static bool run_depth_to_space(oc_call *call) {
    const oc_tensor *x = oc_input(call, 0);
    block_layout blocks = {0};
    if (x->count == 0 || !read_blocks(call, &blocks))
        return x->count == 0 && oc_output(call, 0);
    int64_t b = blocks.size;
    int64_t channels = x->dims[1] / (b * b);
    const int64_t dims[][6] = {{x->dims[0], b, b, channels, x->dims[2], x->dims[3]},
                               {x->dims[0], channels, b, b, x->dims[2], x->dims[3]}};
    static const int64_t orders[][6] = {{0, 3, 4, 1, 5, 2}, {0, 1, 4, 2, 5, 3}};
    int mode = blocks.has_channels_outermost;
    return output_permuted(call, 6, dims[mode], orders[mode]);
}

static bool infer_space_to_depth(oc_call *call) {
    block_layout blocks = {0};
    if (!read_blocks(call, &blocks))
        return false;
    oc_dim *dims = oc_start_from_input(call, 0);
    dims[1] = oc_dim_mul(dims[1], oc_dim_of(blocks.size * blocks.size));
    return divide_axis(call, dims, 2, blocks.size) && divide_axis(call, dims, 3, blocks.size);
}

static bool run_space_to_depth(oc_call *call) {
    const oc_tensor *x = oc_input(call, 0);
    block_layout blocks = {0};
    if (x->count == 0 || !read_blocks(call, &blocks))
        return x->count == 0 && oc_output(call, 0);
    int64_t b = blocks.size;
    const int64_t dims[] = {x->dims[0], x->dims[1], x->dims[2] / b, b, x->dims[3] / b, b};
    static const int64_t orders[][6] = {{0, 3, 5, 1, 2, 4}, {0, 1, 3, 5, 2, 4}};
    return output_permuted(call, 6, dims, orders[blocks.has_channels_outermost]);
}

const oc_operator oc_transpose_ops[] = {
    OC_OP("DepthToSpace", OC_MOVEMENT, infer_depth_to_space, run_depth_to_space,
          OC_MOVES_FIRST | OC_FLOAT16_SAFE, .range = oc_derive_blocks, .map_axes = oc_map_blocks),
    OC_OP("Expand", OC_MOVEMENT, infer_expand, run_expand,
          OC_MOVES_FIRST | OC_FLOAT16_SAFE | OC_ARRANGES, .range = oc_derive_copy,
          .datatype = oc_typing_kept, .map_axes = oc_map_expand),
    OC_OP("SpaceToDepth", OC_MOVEMENT, infer_space_to_depth, run_space_to_depth,
          OC_MOVES_FIRST | OC_FLOAT16_SAFE, .range = oc_derive_blocks, .map_axes = oc_map_blocks),
    OC_OP("Tile", OC_MOVEMENT, infer_tile, run_tile, OC_MOVES_FIRST | OC_FLOAT16_SAFE,
          .range = oc_derive_tile, .datatype = oc_typing_kept, .map_axes = oc_map_tile),
    OC_OP("Transpose", OC_MOVEMENT, infer_transpose, run_transpose,
          OC_MOVES_FIRST | OC_ANY_RANK | OC_FLOAT16_SAFE | OC_NO_COST, .range = oc_derive_transpose,
          .datatype = oc_typing_kept, .map_axes = oc_map_transpose),
    {0},
};
