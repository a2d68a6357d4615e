/* RotaryEmbedding: pairs of each head's features are turned by angles given for each position. */
#include "ops/nn/heads.h"

enum { INPUT, COSINES, SINES, POSITIONS };

/* Sizes of 1 in the batch or the sequence are broadcast. */
static bool expect_tokens(oc_call *call, size_t index, const oc_head_shape *x, oc_dim pairs) {
    int64_t rank = index == POSITIONS ? 2 : 3;
    if (!oc_expect_rank(call, index, rank, rank))
        return false;
    const oc_dim *dims = oc_input_dims(call, index);
    return oc_expect_broadcast_to(call, index, rank, (oc_dim[]){x->batch, x->length, pairs}) &&
           oc_expect_shape(call, index, rank, (oc_dim[]){dims[0], dims[1], pairs});
}

static bool infer_rotary(oc_call *call) {
    oc_head_shape x;
    if (!oc_infer_heads(call, INPUT, "num_heads", &x))
        return false;
    int64_t stated = oc_call_int(call, "rotary_embedding_dim", 0);
    oc_dim turned = stated ? oc_dim_of(stated) : x.size;
    if (stated < 0 || oc_dim_less(x.size, turned) || oc_dim_is(oc_dim_mod(turned, oc_dim_of(2)), 1))
        return oc_call_fail(call, "the number of features to turn must be even and fit in a head");
    oc_dim pairs = oc_dim_floor_div(turned, oc_dim_of(2));
    bool is_indexed = oc_has_input(call, POSITIONS);
    return expect_tokens(call, is_indexed ? POSITIONS : COSINES, &x, pairs) &&
           (!is_indexed || oc_expect_shape(call, COSINES, OC_DIMS(oc_dim_unknown(), pairs))) &&
           oc_expect_shape(call, SINES, oc_input_rank(call, COSINES),
                           oc_input_dims(call, COSINES)) &&
           oc_infer_same_shape(call);
}

/* The row of the cosines and sines that a token takes. */
static bool find_row(oc_call *call, const int64_t *cache_dims, int64_t n, int64_t position,
                     int64_t *row) {
    const oc_tensor *positions = oc_input(call, POSITIONS);
    const int64_t *dims = positions ? positions->dims : cache_dims;
    *row = n % dims[0] * dims[1] + position % dims[1];
    if (!positions)
        return true;
    int64_t index = oc_tensor_int(positions, *row);
    if (index < -cache_dims[0] || index >= cache_dims[0])
        return oc_call_fail(call, "the position %" PRId64 " is outside the %" PRId64 " cached",
                            index, cache_dims[0]);
    *row = index < 0 ? index + cache_dims[0] : index;
    return true;
}

static void turn(double *features, int64_t pairs, bool is_interleaved, const double *cosines,
                 const double *sines) {
    for (int64_t i = 0; i < pairs; i++) {
        double *real = &features[is_interleaved ? 2 * i : i];
        double *imaginary = real + (is_interleaved ? 1 : pairs);
        double turned = cosines[i] * *real - sines[i] * *imaginary;
        *imaginary = sines[i] * *real + cosines[i] * *imaginary;
        *real = turned;
    }
}

static bool run_rotary(oc_call *call, oc_tensor *y) {
    oc_heads heads = oc_heads_of(y, oc_call_int(call, "num_heads", 1));
    const oc_tensor *cache = oc_input(call, COSINES);
    int64_t pairs = cache->dims[cache->rank - 1];
    bool is_interleaved = oc_call_int(call, "interleaved", 0) != 0;
    double *features = oc_call_scratch(call, 2 * heads.size, sizeof *features);
    if (!features)
        return false;
    double *cosines = features + heads.size;
    double *sines = cosines + pairs;
    for (int64_t token = 0; token < heads.batch * heads.length; token++) {
        int64_t n = token / heads.length;
        int64_t position = token % heads.length;
        int64_t row = 0;
        if (!find_row(call, cache->dims, n, position, &row))
            return false;
        oc_tensor_read(cache, row * pairs, pairs, OC_DOUBLE, cosines);
        oc_tensor_read(oc_input(call, SINES), row * pairs, pairs, OC_DOUBLE, sines);
        for (int64_t head = 0; head < heads.heads; head++) {
            int64_t first = oc_head_offset(&heads, n, head, position);
            oc_tensor_read(oc_input(call, INPUT), first, heads.size, OC_DOUBLE, features);
            turn(features, pairs, is_interleaved, cosines, sines);
            oc_tensor_write(y, first, heads.size, OC_DOUBLE, features);
        }
    }
    return true;
}

const oc_operator oc_rotary_ops[] = {
    OC_OP("RotaryEmbedding", OC_OTHER, infer_rotary, run_rotary, 0, .map_axes = oc_map_mixing),
    {0},
};
