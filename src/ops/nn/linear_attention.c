/* LinearAttention: each head keeps a matrix that maps keys to values, updated token by token. */
#include "ops/nn/heads.h"

enum { QUERY, KEY, VALUE, PAST, DECAY, RATE, INPUTS };
enum { OUTPUT, PRESENT, STATES, OUTPUTS };

static bool check_update_rule(oc_call *call) {
    enum { GATED = 1, DELTA = 2 };
    static const char *const rules[] = {"linear", "gated", "delta", "gated_delta", NULL};
    int rule = 0;
    if (!oc_call_choice(call, "update_rule", rules, &rule))
        return false;
    if (oc_has_input(call, DECAY) != ((rule & GATED) != 0))
        return oc_call_fail(call, "decay must be given for the gated rules, and only for them");
    if (oc_has_input(call, RATE) != ((rule & DELTA) != 0))
        return oc_call_fail(call, "beta must be given for the delta rules, and only for them");
    return true;
}

static const char *value_heads_attr(const oc_call *call) {
    return oc_call_int(call, "v_num_heads", 0) != 0 ? "v_num_heads" : "kv_num_heads";
}

/* The counts are known to be positive. */
static bool check_head_counts(oc_call *call) {
    int64_t queries = oc_call_int(call, "q_num_heads", 1);
    int64_t keys = oc_call_int(call, "kv_num_heads", 1);
    int64_t values = oc_call_int(call, "v_num_heads", 0);
    if (values == 0 ? queries % keys == 0 : queries == keys && values % keys == 0)
        return true;
    return oc_call_fail(call, "either the query or the value heads must be a multiple of the key "
                              "heads, and the others as many");
}

/* For each token, a number per head, or `other` numbers. */
static bool expect_per_token(oc_call *call, size_t index, const oc_head_shape *v, oc_dim other) {
    if (!oc_has_input(call, index))
        return true;
    if (!oc_expect_rank(call, index, 3, 3))
        return false;
    oc_dim width = oc_input_dims(call, index)[2];
    if (call->is_running && oc_dim_is_unknown(other))
        other = v->heads;
    return oc_expect_shape(
        call, index, OC_DIMS(v->batch, v->length, oc_dim_differs(width, other) ? v->heads : other));
}

static bool infer_linear_attention(oc_call *call) {
    oc_head_shape q;
    oc_head_shape k;
    oc_head_shape v;
    oc_dim any = oc_dim_unknown();
    if (!check_update_rule(call) || !oc_expect_rank(call, QUERY, 3, 3) ||
        !oc_infer_heads(call, QUERY, "q_num_heads", &q) ||
        !oc_expect_shape(call, KEY, OC_DIMS(q.batch, q.length, any)) ||
        !oc_expect_shape(call, VALUE, OC_DIMS(q.batch, q.length, any)) ||
        !oc_infer_heads(call, KEY, "kv_num_heads", &k) ||
        !oc_infer_heads(call, VALUE, value_heads_attr(call), &v) || !check_head_counts(call) ||
        !oc_unify(call, "the sizes of query and key heads", q.size, k.size, &k.size))
        return false;
    if (oc_dim_is(k.size, 0) || oc_dim_is(v.size, 0))
        return oc_call_fail(call, "a head must have at least one feature");
    oc_dim features = oc_dim_mul(oc_dim_max(q.heads, v.heads), v.size);
    oc_dtype state_dtype = oc_input_dtype(call, oc_has_input(call, PAST) ? PAST : QUERY);
    oc_set_output_dtype(call, PRESENT, state_dtype);
    oc_set_output_dtype(call, STATES, state_dtype);
    oc_set_output_shape(call, OUTPUT, OC_DIMS(q.batch, q.length, features));
    oc_set_output_shape(call, PRESENT, OC_DIMS(q.batch, v.heads, k.size, v.size));
    oc_set_output_shape(call, STATES, OC_DIMS(q.batch, q.length, v.heads, k.size, v.size));
    return oc_expect_shape(call, PAST, OC_DIMS(q.batch, v.heads, k.size, v.size)) &&
           expect_per_token(call, DECAY, &v, oc_dim_mul(v.heads, k.size)) &&
           expect_per_token(call, RATE, &v, oc_dim_of(1));
}

typedef struct {
    const double *inputs[INPUTS];
    oc_tensor *outputs[OUTPUTS];
    oc_heads q, k, v;
    int64_t decays, rates; /* per token */
    double scale;
    double *state; /* [key size, value size] */
    double *vector;
} recurrence;

/* vector = factor * state^T key */
static void look_up(const recurrence *r, const double *key, double factor) {
    memset(r->vector, 0, (size_t)r->v.size * sizeof *r->vector);
    for (int64_t i = 0; i < r->k.size; i++)
        for (int64_t j = 0; j < r->v.size; j++)
            r->vector[j] += factor * key[i] * r->state[i * r->v.size + j];
}

static void decay(const recurrence *r, int64_t token, int64_t head) {
    for (int64_t i = 0; i < r->k.size; i++) {
        int64_t at = r->decays == r->v.heads ? head : head * r->k.size + i;
        double factor = exp(r->inputs[DECAY][token * r->decays + at]);
        for (int64_t j = 0; j < r->v.size; j++)
            r->state[i * r->v.size + j] *= factor;
    }
}

static void update(const recurrence *r, int64_t token, int64_t head) {
    int64_t key_head = head / (r->v.heads / r->k.heads);
    const double *key = r->inputs[KEY] + (token * r->k.heads + key_head) * r->k.size;
    const double *change = r->inputs[VALUE] + (token * r->v.heads + head) * r->v.size;
    if (r->inputs[RATE]) {
        double rate = r->inputs[RATE][token * r->rates + head % r->rates];
        look_up(r, key, 1);
        for (int64_t j = 0; j < r->v.size; j++)
            r->vector[j] = rate * (change[j] - r->vector[j]);
        change = r->vector;
    }
    for (int64_t i = 0; i < r->k.size; i++)
        for (int64_t j = 0; j < r->v.size; j++)
            r->state[i * r->v.size + j] += key[i] * change[j];
}

/* Several output heads may share this state, or several states one query. */
static void answer(const recurrence *r, int64_t token, int64_t head) {
    int64_t heads = oc_max(r->q.heads, r->v.heads);
    int64_t sharing = heads / r->v.heads;
    for (int64_t output = head * sharing; output < (head + 1) * sharing; output++) {
        int64_t query = token * r->q.heads + output / (heads / r->q.heads);
        look_up(r, r->inputs[QUERY] + query * r->q.size, r->scale);
        oc_write_doubles(r->outputs[OUTPUT], (token * heads + output) * r->v.size, r->v.size,
                         r->vector);
    }
}

static void run_head(const recurrence *r, int64_t n, int64_t head) {
    int64_t size = r->k.size * r->v.size;
    int64_t first = (n * r->v.heads + head) * size;
    for (int64_t i = 0; i < size; i++)
        r->state[i] = r->inputs[PAST] ? r->inputs[PAST][first + i] : 0;
    for (int64_t token = n * r->v.length; token < (n + 1) * r->v.length; token++) {
        if (r->inputs[DECAY])
            decay(r, token, head);
        update(r, token, head);
        answer(r, token, head);
        oc_write_doubles(r->outputs[STATES], (token * r->v.heads + head) * size, size, r->state);
    }
    oc_write_doubles(r->outputs[PRESENT], first, size, r->state);
}

static int64_t last_size(const oc_call *call, size_t index) {
    return oc_has_input(call, index) ? oc_input(call, index)->dims[2] : 1;
}

static bool run_linear_attention(oc_call *call) {
    recurrence r = {
        .q = oc_heads_of(oc_input(call, QUERY), oc_call_int(call, "q_num_heads", 1)),
        .k = oc_heads_of(oc_input(call, KEY), oc_call_int(call, "kv_num_heads", 1)),
        .v = oc_heads_of(oc_input(call, VALUE), oc_call_int(call, value_heads_attr(call), 1)),
        .decays = last_size(call, DECAY),
        .rates = last_size(call, RATE),
        .scale = oc_call_float(call, "scale", 0),
    };
    if (r.scale == 0)
        r.scale = 1 / sqrt((double)r.k.size);
    for (size_t i = 0; i < INPUTS; i++)
        if (!oc_read_doubles(call, i, &r.inputs[i]))
            return false;
    if (!oc_make_outputs(call, OUTPUTS, r.outputs) ||
        !oc_new_doubles(call, r.k.size, r.v.size, &r.state) ||
        !oc_new_doubles(call, 1, r.v.size, &r.vector))
        return false;
    for (int64_t n = 0; !oc_all_empty(OUTPUTS, r.outputs) && n < r.v.batch; n++)
        for (int64_t head = 0; head < r.v.heads; head++)
            run_head(&r, n, head);
    return true;
}

/* Each element of the result reads a row of its head's state. */
static double work_of_linear_attention(const oc_call *call) {
    double heads = fmax((double)oc_call_int(call, "q_num_heads", 1), 1);
    return oc_result_count(call) * oc_size_of(call, 0, -1) / heads;
}

const oc_operator oc_linear_attention_ops[] = {
    OC_OP("LinearAttention", OC_LAYER, infer_linear_attention, run_linear_attention, 0,
          .work = work_of_linear_attention),
    {0},
};
