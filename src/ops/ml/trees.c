/* TreeEnsemble, TreeEnsembleRegressor and TreeEnsembleClassifier. */
#include "ops/ml/forest.h"

/* Numbered as in TreeEnsemble. */
typedef enum { AVERAGE, SUM, MIN, MAX } aggregate;

typedef struct {
    oc_prediction prediction;
    oc_forest forest;
    aggregate aggregate;
    const double *bases;
    int64_t base_count;
    bool *is_scored; /* for each target, in one row */
} ensemble;

static bool is_member(double x, const double *members, int64_t *visits) {
    for (; !isnan(*members) && *members != x; members++)
        ++*visits;
    return *members == x;
}

static bool passes(const oc_tree_node *node, double x, int64_t *visits) {
    ++*visits;
    if (node->missing_is_true && isnan(x))
        return true;
    switch (node->mode) {
    case OC_BRANCH_LEQ: return x <= node->threshold;
    case OC_BRANCH_LT: return x < node->threshold;
    case OC_BRANCH_GTE: return x >= node->threshold;
    case OC_BRANCH_GT: return x > node->threshold;
    case OC_BRANCH_EQ: return x == node->threshold;
    case OC_BRANCH_NEQ: return x != node->threshold;
    default: return is_member(x, node->members, visits);
    }
}

/* NULL if the path runs in a circle. Adds the nodes and members on it to `visits`. */
static const oc_tree_node *descend(const oc_forest *forest, const oc_tree_node *node,
                                   const double *x, int64_t *visits) {
    for (int64_t steps = 0; steps < forest->node_count; steps++) {
        if (node->mode == OC_LEAF)
            return node;
        node = node->branches[passes(node, x[node->feature], visits)];
    }
    return NULL;
}

static void count_vote(ensemble *e, const oc_vote *vote) {
    double *score = &e->prediction.scores[vote->target];
    if (e->aggregate == SUM || e->aggregate == AVERAGE)
        *score += vote->weight;
    else if (!e->is_scored[vote->target] ||
             (e->aggregate == MIN ? vote->weight < *score : vote->weight > *score))
        *score = vote->weight;
    e->is_scored[vote->target] = true;
}

static bool score_row(oc_call *call, ensemble *e, int64_t row) {
    oc_prediction *p = &e->prediction;
    size_t trees = e->forest.roots.count;
    memset(p->scores, 0, (size_t)p->columns * sizeof *p->scores);
    memset(e->is_scored, 0, (size_t)p->columns * sizeof *e->is_scored);
    for (size_t i = 0; i < trees; i++) {
        int64_t visits = 1;
        const oc_tree_node *leaf =
            descend(&e->forest, e->forest.roots.items[i], oc_prediction_row(p, row), &visits);
        if (!leaf)
            return oc_call_fail(call, "the branches of a tree form a cycle");
        for (const oc_vote *vote = leaf->votes; vote; vote = vote->next, visits++)
            count_vote(e, vote);
        if (!oc_call_spend(call, (double)visits))
            return false;
    }
    for (int64_t i = 0; e->aggregate == AVERAGE && i < p->columns; i++)
        p->scores[i] /= (double)trees;
    for (int64_t i = 0; i < e->base_count; i++) {
        p->scores[i] += e->bases[i];
        e->is_scored[i] = true;
    }
    return true;
}

/* `prefix` is that of the votes' attributes, or NULL for TreeEnsemble. */
static bool read_ensemble(oc_call *call, const char *prefix, ensemble *e) {
    oc_prediction *p = &e->prediction;
    if (!oc_prediction_begin(call, p) ||
        !(prefix ? oc_forest_read_named(call, p, prefix, &e->forest)
                 : oc_forest_read_indexed(call, p, &e->forest)))
        return false;
    oc_column bases = oc_column_of_attr(call, "base_values");
    bool is_one_for_two = bases.count == 1 && p->classes.count == 2;
    if (bases.count && !is_one_for_two && !oc_expect_count(call, bases, p->columns))
        return false;
    e->base_count = bases.count;
    e->bases = oc_column_as(call, bases, OC_DOUBLE);
    e->is_scored = e->bases ? oc_call_scratch(call, p->columns, sizeof(bool)) : NULL;
    return e->is_scored;
}

static bool regress(oc_call *call, const char *prefix, aggregate how) {
    ensemble e = {.aggregate = how};
    if (!read_ensemble(call, prefix, &e))
        return false;
    for (int64_t row = 0; row < e.prediction.rows; row++) {
        if (!score_row(call, &e, row))
            return false;
        oc_prediction_emit(&e.prediction, row, 0);
    }
    return true;
}

static bool infer_regressor(oc_call *call) {
    return oc_infer_regressor(call, oc_call_int(call, "n_targets", 1));
}

static bool run_regressor(oc_call *call) {
    static const char *const names[] = {"AVERAGE", "SUM", "MIN", "MAX", NULL};
    int how = SUM;
    return oc_call_choice(call, "aggregate_function", names, &how) &&
           regress(call, "target", (aggregate)how);
}

static bool run_ensemble(oc_call *call) {
    int64_t how = oc_call_int(call, "aggregate_function", SUM);
    if (how < AVERAGE || how > MAX)
        return oc_call_fail(call, "there is no aggregate_function %" PRId64, how);
    return regress(call, NULL, (aggregate)how);
}

/* Exporters write a binary classifier as votes for class 0 alone, which score class 1. */
static bool is_binary(const ensemble *e) {
    for (size_t i = 0; i < e->forest.votes.count; i++)
        if (e->forest.votes.items[i].target != 0)
            return false;
    return e->prediction.columns == 2 && e->base_count < 2;
}

/* Whether that score is a probability, and not a margin around zero. */
static bool gives_probability(const ensemble *e) {
    for (size_t i = 0; i < e->forest.votes.count; i++)
        if (e->forest.votes.items[i].weight < 0)
            return false;
    return e->prediction.transform == OC_TRANSFORM_NONE ||
           e->prediction.transform == OC_TRANSFORM_PROBIT;
}

/* A class that no leaf voted for does not win, even against negative scores. */
static int64_t best_scored(const ensemble *e) {
    const double *scores = e->prediction.scores;
    int64_t best = 0;
    for (int64_t i = 1; i < e->prediction.columns; i++)
        if (e->is_scored[i] && (!e->is_scored[best] || scores[i] > scores[best]))
            best = i;
    return best;
}

static bool run_classifier(oc_call *call) {
    ensemble e = {.aggregate = SUM};
    oc_prediction *p = &e.prediction;
    if (!read_ensemble(call, "class", &e))
        return false;
    bool has_one_score = is_binary(&e);
    double total = gives_probability(&e);
    for (int64_t row = 0; row < p->rows; row++) {
        if (!score_row(call, &e, row))
            return false;
        if (has_one_score)
            oc_prediction_pair(p, p->scores[0], total);
        oc_prediction_emit(p, row, p->columns == 2 ? oc_best_score(p->scores, 2) : best_scored(&e));
    }
    return true;
}

const oc_operator oc_tree_ops[] = {
    OC_OP("TreeEnsemble", OC_OTHER, infer_regressor, run_ensemble, OC_ANY_RANK | OC_JUMPS),
    OC_OP("TreeEnsembleClassifier", OC_OTHER, oc_infer_class_scores, run_classifier,
          OC_ANY_RANK | OC_JUMPS),
    OC_OP("TreeEnsembleRegressor", OC_OTHER, infer_regressor, run_regressor,
          OC_ANY_RANK | OC_JUMPS),
    {0},
};
