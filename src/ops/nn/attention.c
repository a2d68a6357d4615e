/* Attention, for one head and a block of queries at a time. */
#include "ops/math/lanes.h"
#include "ops/math/totals.h"
#include "ops/nn/heads.h"
#include "ops/nn/linear.h"

enum { QUERY, KEY, VALUE, MASK, PAST_KEY, PAST_VALUE, VALID_LENGTHS };
enum { OUTPUT, PRESENT_KEY, PRESENT_VALUE, SCORES, OUTPUTS };
/* The stages at which the scores can be put out. */
enum { SCALED, CAPPED, MASKED, NORMALIZED };
enum { BLOCK = 64 };

static bool check_attributes(oc_call *call) {
    int64_t stage = oc_call_int(call, "qk_matmul_output_mode", SCALED);
    if (stage < SCALED || stage > NORMALIZED)
        return oc_call_fail(call, "qk_matmul_output_mode must be from 0 to 3");
    if (oc_call_int(call, "left_window_size", -1) < -1 ||
        oc_call_int(call, "right_window_size", -1) < -1)
        return oc_call_fail(call, "a window's size must be at least -1");
    if (oc_has_input(call, PAST_KEY) != oc_has_input(call, PAST_VALUE))
        return oc_call_fail(call, "past_key and past_value must be given together");
    return true;
}

static bool check_heads(oc_call *call, oc_head_shape *q, oc_head_shape *k, const oc_head_shape *v) {
    int64_t query_heads = 0;
    int64_t key_heads = 0;
    if (oc_dim_is_number(q->heads, &query_heads) && oc_dim_is_number(k->heads, &key_heads) &&
        query_heads > 0 && (key_heads == 0 || query_heads % key_heads != 0))
        return oc_call_fail(call, "%" PRId64 " query heads cannot share %" PRId64 " key heads",
                            query_heads, key_heads);
    return oc_unify(call, "the batch sizes", q->batch, k->batch, &q->batch) &&
           oc_unify(call, "the batch sizes", q->batch, v->batch, &q->batch) &&
           oc_unify(call, "the sizes of query and key heads", q->size, k->size, &k->size) &&
           oc_unify(call, "the numbers of key and value heads", k->heads, v->heads, &k->heads) &&
           oc_unify(call, "the lengths of key and value", k->length, v->length, &k->length);
}

/* The mask may end before the keys do. */
static bool check_mask(oc_call *call, const oc_head_shape *q, oc_dim key_count) {
    if (!oc_has_input(call, MASK) || oc_input_rank(call, MASK) == 0)
        return true;
    oc_dim width = oc_input_dims(call, MASK)[oc_input_rank(call, MASK) - 1];
    return oc_expect_broadcast_to(
        call, MASK,
        OC_DIMS(q->batch, q->heads, q->length, oc_dim_less(key_count, width) ? key_count : width));
}

static bool infer_attention(oc_call *call) {
    oc_head_shape q;
    oc_head_shape k;
    oc_head_shape v;
    if (!check_attributes(call) || !oc_infer_heads(call, QUERY, "q_num_heads", &q) ||
        !oc_infer_heads(call, KEY, "kv_num_heads", &k) ||
        !oc_infer_heads(call, VALUE, "kv_num_heads", &v) || !check_heads(call, &q, &k, &v))
        return false;
    bool has_past = oc_has_input(call, PAST_KEY);
    if (has_past && !oc_expect_rank(call, PAST_KEY, 4, 4))
        return false;
    oc_dim past = has_past ? oc_input_dims(call, PAST_KEY)[2] : oc_dim_of(0);
    oc_dim total = oc_dim_add(past, k.length);
    if (oc_input_rank(call, QUERY) == 4)
        oc_set_output_shape(call, OUTPUT, OC_DIMS(q.batch, q.heads, q.length, v.size));
    else
        oc_set_output_shape(call, OUTPUT, OC_DIMS(q.batch, q.length, oc_dim_mul(q.heads, v.size)));
    oc_set_output_shape(call, PRESENT_KEY, OC_DIMS(q.batch, k.heads, total, k.size));
    oc_set_output_shape(call, PRESENT_VALUE, OC_DIMS(q.batch, k.heads, total, v.size));
    oc_set_output_shape(call, SCORES, OC_DIMS(q.batch, q.heads, q.length, total));
    return oc_expect_shape(call, PAST_KEY, OC_DIMS(q.batch, k.heads, past, k.size)) &&
           oc_expect_shape(call, PAST_VALUE, OC_DIMS(q.batch, k.heads, past, v.size)) &&
           oc_expect_shape(call, VALID_LENGTHS, 1, &q.batch) && check_mask(call, &q, total);
}

typedef struct {
    const oc_call *call;
    oc_tensor *outputs[OUTPUTS];
    oc_heads q, k, v, y;
    int64_t past, total; /* numbers of keys */
    double scale, softcap;
    int64_t left, right; /* how far a query sees to either side; -1 is all the way */
    int64_t shown_stage;
    const double *mask;
    const int64_t *mask_strides;
    int64_t mask_width;
    bool mask_is_boolean;
    double *keys, *values;              /* of the current head */
    double *queries, *scores, *results; /* of the current block */
} attention;

typedef struct {
    int64_t n, head, position;
} query;

/* Joins one head's past and new keys or values, and puts them out as the present ones. */
static void read_cache(const attention *a, size_t input, int64_t n, int64_t head, double *rows) {
    const oc_heads *heads = input == KEY ? &a->k : &a->v;
    const oc_tensor *past = oc_input(a->call, input == KEY ? PAST_KEY : PAST_VALUE);
    oc_tensor *present = a->outputs[input == KEY ? PRESENT_KEY : PRESENT_VALUE];
    int64_t size = heads->size;
    int64_t slice = n * heads->heads + head;
    if (past)
        oc_tensor_read(past, slice * a->past * size, a->past * size, OC_DOUBLE, rows);
    for (int64_t i = 0; size > 0 && i < heads->length; i++)
        oc_tensor_read(oc_input(a->call, input), oc_head_offset(heads, n, head, i), size, OC_DOUBLE,
                       rows + (a->past + i) * size);
    oc_write_doubles(present, slice * a->total * size, a->total * size, rows);
}

static void show(const attention *a, query q, int64_t stage, const double *scores) {
    int64_t row = (q.n * a->q.heads + q.head) * a->q.length + q.position;
    if (a->outputs[SCORES] && stage == a->shown_stage)
        oc_tensor_write(a->outputs[SCORES], row * a->total, a->total, OC_DOUBLE, scores);
}

static double mask_bias(const attention *a, query q, int64_t key) {
    if (!a->mask)
        return 0;
    if (key >= a->mask_width)
        return -INFINITY;
    const int64_t *strides = a->mask_strides;
    double value = a->mask[q.n * strides[0] + q.head * strides[1] + q.position * strides[2] +
                           key * strides[3]];
    if (a->mask_is_boolean)
        return value != 0 ? 0 : -INFINITY;
    return value;
}

static void apply_masks(const attention *a, query q, double *scores) {
    const oc_tensor *lengths = oc_input(a->call, VALID_LENGTHS);
    int64_t valid = lengths ? oc_tensor_int(lengths, q.n) : a->total;
    bool is_cached_outside = lengths && !oc_has_input(a->call, PAST_KEY);
    int64_t own_key = q.position + (is_cached_outside ? valid - a->q.length : a->past);
    /* In float a bias such as -1e9 swallows the score, which shows if a whole row has it. */
    bool is_float = a->mask && oc_input(a->call, QUERY)->dtype == OC_FLOAT;
    for (int64_t key = 0; key < a->total; key++) {
        bool is_hidden = key >= valid || (a->left >= 0 && own_key - key > a->left) ||
                         (a->right >= 0 && key - own_key > a->right);
        double score = is_hidden ? -INFINITY : scores[key] + mask_bias(a, q, key);
        scores[key] = is_float ? (float)score : score;
    }
}

/* A query that may see no key gets zeros. */
static void softmax(double *scores, int64_t count) {
    if (oc_largest_of(scores, count) == -INFINITY)
        memset(scores, 0, (size_t)count * sizeof *scores);
    else
        oc_lane_softmax(scores, count);
}

static void weigh_keys(const attention *a, query q, double *scores) {
    for (int64_t i = 0; i < a->total; i++)
        scores[i] *= a->scale;
    show(a, q, SCALED, scores);
    for (int64_t i = 0; a->softcap > 0 && i < a->total; i++)
        scores[i] = a->softcap * tanh(scores[i] / a->softcap);
    show(a, q, CAPPED, scores);
    apply_masks(a, q, scores);
    show(a, q, MASKED, scores);
    softmax(scores, a->total);
    show(a, q, NORMALIZED, scores);
}

static void attend_block(const attention *a, query first) {
    int64_t rows = oc_min(BLOCK, a->q.length - first.position);
    int64_t size = a->q.size;
    for (int64_t i = 0; i < rows; i++)
        oc_tensor_read(oc_input(a->call, QUERY),
                       oc_head_offset(&a->q, first.n, first.head, first.position + i), size,
                       OC_DOUBLE, a->queries + i * size);
    memset(a->scores, 0, (size_t)(rows * a->total) * sizeof *a->scores);
    oc_add_product(OC_DOUBLE, rows, a->total, size, (oc_matrix){a->queries, size},
                   (oc_matrix){a->keys, size, true}, a->scores, a->total);
    for (int64_t i = 0; i < rows; i++)
        weigh_keys(a, (query){first.n, first.head, first.position + i}, a->scores + i * a->total);
    size = a->v.size;
    memset(a->results, 0, (size_t)(rows * size) * sizeof *a->results);
    oc_add_product(OC_DOUBLE, rows, size, a->total, (oc_matrix){a->scores, a->total},
                   (oc_matrix){a->values, size}, a->results, size);
    for (int64_t i = 0; i < rows; i++)
        oc_write_doubles(a->outputs[OUTPUT],
                         oc_head_offset(&a->y, first.n, first.head, first.position + i), size,
                         a->results + i * size);
}

static void read_geometry(const oc_call *call, attention *a) {
    a->q = oc_heads_of(oc_input(call, QUERY), oc_call_int(call, "q_num_heads", 1));
    a->k = oc_heads_of(oc_input(call, KEY), oc_call_int(call, "kv_num_heads", 1));
    a->v = oc_heads_of(oc_input(call, VALUE), a->k.heads);
    a->y = a->q;
    a->y.size = a->v.size;
    a->past = oc_has_input(call, PAST_KEY) ? oc_input(call, PAST_KEY)->dims[2] : 0;
    a->total = a->past + a->k.length;
    a->scale =
        oc_call_attr(call, "scale") ? oc_call_float(call, "scale", 1) : 1 / sqrt((double)a->q.size);
    a->softcap = oc_call_float(call, "softcap", 0);
    a->left = oc_call_int(call, "left_window_size", -1);
    a->right = oc_call_int(call, "is_causal", 0) ? 0 : oc_call_int(call, "right_window_size", -1);
    a->shown_stage = oc_call_int(call, "qk_matmul_output_mode", SCALED);
}

static bool read_masks(oc_call *call, attention *a) {
    const oc_tensor *lengths = oc_input(call, VALID_LENGTHS);
    for (int64_t n = 0; lengths && n < lengths->count; n++)
        if (oc_tensor_int(lengths, n) < 0 || oc_tensor_int(lengths, n) > a->total)
            return oc_call_fail(call, "nonpad_kv_seqlen must be from 0 to %" PRId64, a->total);
    const oc_tensor *mask = oc_input(call, MASK);
    if (!mask)
        return true;
    /* From opset 24 a mask of width 1 is padded like any short one, not broadcast. */
    bool is_broadcast = mask->rank == 0 || (mask->dims[mask->rank - 1] == 1 && call->version < 24);
    a->mask_width = is_broadcast ? a->total : mask->dims[mask->rank - 1];
    a->mask_strides = oc_broadcast_strides(call->arena, mask->rank, mask->dims, 4);
    a->mask_is_boolean = mask->dtype == OC_BOOL;
    return oc_read_doubles(call, MASK, &a->mask);
}

static bool run_attention(oc_call *call) {
    attention a = {call};
    if (!oc_make_outputs(call, OUTPUTS, a.outputs))
        return false;
    if (oc_all_empty(OUTPUTS, a.outputs))
        return true;
    read_geometry(call, &a);
    int64_t rows = oc_min(BLOCK, a.q.length);
    if (!read_masks(call, &a) || !oc_new_doubles(call, a.total, a.k.size, &a.keys) ||
        !oc_new_doubles(call, a.total, a.v.size, &a.values) ||
        !oc_new_doubles(call, rows, a.q.size, &a.queries) ||
        !oc_new_doubles(call, rows, a.total, &a.scores) ||
        !oc_new_doubles(call, rows, a.v.size, &a.results))
        return false;
    bool has_queries = !oc_all_empty(1, &a.outputs[OUTPUT]) || !oc_all_empty(1, &a.outputs[SCORES]);
    for (int64_t slice = 0; slice < a.k.batch * a.k.heads; slice++) {
        int64_t n = slice / a.k.heads;
        int64_t key_head = slice % a.k.heads;
        int64_t sharing = has_queries ? a.q.heads / a.k.heads : 0;
        read_cache(&a, KEY, n, key_head, a.keys);
        read_cache(&a, VALUE, n, key_head, a.values);
        for (int64_t head = key_head * sharing; head < (key_head + 1) * sharing; head++)
            for (int64_t position = 0; position < a.q.length; position += BLOCK)
                attend_block(&a, (query){n, head, position});
    }
    return true;
}

static double work_of_attention(const oc_call *call) {
    enum { WORK_PER_SCORE = 4 };
    double keys = oc_size_of(call, 1, -2) + oc_size_of(call, PAST_KEY, -2);
    double heads = fmax((double)oc_call_int(call, "q_num_heads", 1), 1);
    double queries = oc_size_of(call, 0, 0) * oc_size_of(call, 0, 1) *
                     (oc_input_rank(call, 0) == 3 ? heads : oc_size_of(call, 0, 2));
    return keys * ((oc_count_of(call, 0) + oc_result_count(call)) * OC_MULTIPLY_ADD_WORK +
                   queries * WORK_PER_SCORE);
}

const oc_operator oc_attention_ops[] = {
    OC_OP("Attention", OC_LAYER, infer_attention, run_attention, OC_BLURS,
          .work = work_of_attention, OC_FORGETS(OC_NEAR_ZERO), .map_axes = oc_map_mixing),
    {0},
};
