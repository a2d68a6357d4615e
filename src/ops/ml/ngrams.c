/* TfIdfVectorizer. The pool of n-grams becomes a trie, which is walked from each token. */
#include "ops/ml/column.h"

typedef struct {
    int64_t column; /* OC_NOT_FOUND if it is only the start of longer n-grams */
    float weight;
} ngram;

typedef enum { TF, IDF, TFIDF } weighting;

typedef struct {
    oc_map edges; /* from a prefix and a token, which is a position in the pool */
    int weighting;
    int64_t shortest, longest, most_skips;
} trie;

typedef struct {
    const ngram *prefix;
    int64_t token;
} edge;

static bool infer_tf_idf(oc_call *call) {
    oc_column indexes = oc_column_of_attr(call, "ngram_indexes");
    const int64_t *columns = oc_column_as(call, indexes, OC_INT64);
    if (!columns || !oc_expect_items(call, indexes) || !oc_expect_rank(call, 0, 1, 2))
        return false;
    int64_t width = 0;
    for (int64_t i = 0; i < indexes.count; i++) {
        if (columns[i] < 0 || columns[i] == INT64_MAX)
            return oc_call_fail(call, "ngram_indexes holds %" PRId64, columns[i]);
        width = oc_max(width, columns[i] + 1);
    }
    int64_t rank = oc_input_rank(call, 0);
    oc_set_output_shape(call, 0, rank, oc_input_dims(call, 0))[rank - 1] = oc_dim_of(width);
    return true;
}

static ngram *insert(oc_arena *arena, trie *t, const int64_t *tokens, int64_t length) {
    ngram *node = NULL;
    for (int64_t i = 0; i < length; i++) {
        void **slot = oc_map_slot(arena, &t->edges, &(edge){node, tokens[i]}, sizeof(edge));
        if (!*slot)
            *slot = oc_arena_copy(arena, &(ngram){OC_NOT_FOUND}, sizeof(ngram));
        node = *slot;
    }
    return node;
}

/* The pool holds all 1-grams, then all 2-grams, and so on. */
static bool read_pool(oc_call *call, oc_column pool, trie *t) {
    oc_column sections = oc_column_of_attr(call, "ngram_counts");
    int64_t count = oc_column_of_attr(call, "ngram_indexes").count;
    bool is_weighted = t->weighting != TF && oc_column_of_attr(call, "weights").count;
    const double *weights = is_weighted ? oc_required_reals(call, "weights", count) : NULL;
    const int64_t *columns = oc_required_ints(call, "ngram_indexes", count);
    const int64_t *starts = oc_column_as(call, sections, OC_INT64);
    const int64_t *tokens = oc_column_find(call, pool, pool);
    if (!columns || !starts || !tokens || (is_weighted && !weights))
        return false;
    int64_t next = 0;
    for (int64_t length = 1; length <= sections.count; length++) {
        int64_t start = starts[length - 1];
        int64_t end = length < sections.count ? starts[length] : pool.count;
        if (start < 0 || start > end || end > pool.count || (end - start) % length != 0)
            return oc_call_fail(call, "ngram_counts does not divide the pool into n-grams");
        if ((end - start) / length > count - next)
            return oc_call_fail(call, "the pool has more n-grams than ngram_indexes has items");
        for (; start < end; start += length, next++)
            *insert(call->arena, t, tokens + start, length) =
                (ngram){columns[next], weights ? (float)weights[next] : 1};
    }
    return true;
}

/* Counts the n-grams that start at the first token and take every `step`th. */
static void count_from(const trie *t, const int64_t *tokens, int64_t count, int64_t step,
                       float *counts) {
    /* A 1-gram is the same at every step, and counts once. */
    int64_t shortest = step == 1 ? t->shortest : oc_max(t->shortest, 2);
    const ngram *node = NULL;
    for (int64_t i = 0, length = 1; i < count && length <= t->longest; i += step, length++) {
        node = oc_map_find(&t->edges, &(edge){node, tokens[i]}, sizeof(edge));
        if (!node)
            return;
        if (length >= shortest && node->column != OC_NOT_FOUND)
            counts[node->column] = node->weight + (t->weighting == IDF ? 0 : counts[node->column]);
    }
}

static bool read_settings(oc_call *call, trie *t) {
    static const char *const modes[] = {"TF", "IDF", "TFIDF", NULL};
    *t = (trie){.shortest = oc_call_int(call, "min_gram_length", 1),
                .longest = oc_call_int(call, "max_gram_length", 1),
                .most_skips = oc_call_int(call, "max_skip_count", 0)};
    if (t->shortest < 1 || t->longest < t->shortest)
        return oc_call_fail(call, "n-grams cannot have from %" PRId64 " to %" PRId64 " items",
                            t->shortest, t->longest);
    if (t->most_skips < 0)
        return oc_call_fail(call, "max_skip_count is negative");
    return oc_call_choice(call, "mode", modes, &t->weighting);
}

static bool run_tf_idf(oc_call *call) {
    const oc_tensor *x = oc_input(call, 0);
    oc_column pool = oc_column_of_attr(call, "pool");
    trie t;
    if (!read_settings(call, &t) || !oc_expect_items(call, pool) || !read_pool(call, pool, &t))
        return false;
    const int64_t *tokens = oc_column_find(call, pool, oc_column_of_tensor("the input", x));
    oc_tensor *y = tokens ? oc_output(call, 0) : NULL;
    int64_t width = x->dims[x->rank - 1];
    int64_t most_skips = t.longest > 1 ? t.most_skips : 0;
    double lookups = (double)oc_min(most_skips, width) + 1;
    if (y &&
        !oc_call_spend(call, 16 * (double)x->count * lookups * (double)oc_min(t.longest, width)))
        return false;
    for (int64_t i = 0; y && i < x->count; i++) {
        float *counts = (float *)y->data + i / width * y->dims[y->rank - 1];
        int64_t left = width - i % width;
        for (int64_t skips = 0; skips <= most_skips && skips < left; skips++)
            count_from(&t, tokens + i, left, skips + 1, counts);
    }
    return y;
}

const oc_operator oc_ngram_ops[] = {
    OC_OP("TfIdfVectorizer", OC_OTHER, infer_tf_idf, run_tf_idf, 0),
    {0},
};
