/* SVMRegressor and SVMClassifier. With no support vectors, either is a linear model. */
#include "ops/ml/scores.h"

typedef enum { LINEAR, POLY, RBF, SIGMOID } kernel_kind;

typedef struct {
    int kind;
    double gamma, coef0, degree;
    int64_t count;
    const double *vectors;
    double *similarities; /* between one row and each vector */
} machine;

static bool read_machine(oc_call *call, const oc_prediction *p, int64_t count, machine *m) {
    static const char *const kinds[] = {"LINEAR", "POLY", "RBF", "SIGMOID", NULL};
    *m = (machine){.count = count};
    if (oc_column_of_attr(call, "kernel_params").count) {
        const double *parameters = oc_required_reals(call, "kernel_params", 3);
        if (!parameters)
            return false;
        m->gamma = parameters[0];
        m->coef0 = parameters[1];
        m->degree = parameters[2];
    }
    m->vectors = oc_prediction_weights(call, p, "support_vectors", count);
    m->similarities = m->vectors ? oc_call_scratch(call, count, sizeof(double)) : NULL;
    return m->similarities && oc_call_choice(call, "kernel_type", kinds, &m->kind);
}

static double similarity(const machine *m, const double *x, const double *vector, int64_t width) {
    if (m->kind == RBF) {
        double distance = 0;
        for (int64_t i = 0; i < width; i++)
            distance += (x[i] - vector[i]) * (x[i] - vector[i]);
        return exp(-m->gamma * distance);
    }
    double product = oc_dot_reals(x, vector, width);
    if (m->kind == LINEAR)
        return product;
    product = m->gamma * product + m->coef0;
    return m->kind == POLY ? pow(product, m->degree) : tanh(product);
}

static void compare_row(machine *m, const oc_prediction *p, int64_t row) {
    for (int64_t i = 0; i < m->count; i++)
        m->similarities[i] =
            similarity(m, oc_prediction_row(p, row), m->vectors + i * p->width, p->width);
}

/* The scores of a linear model, or those of a regressor's one weighted sum of similarities. */
static bool run_sums(oc_call *call, oc_prediction *p, machine *m) {
    oc_column rho = oc_column_of_attr(call, "rho");
    const double *offset = oc_expect_items(call, rho) ? oc_column_as(call, rho, OC_DOUBLE) : NULL;
    if (!offset)
        return false;
    const double *weights = m ? oc_required_reals(call, "coefficients", m->count)
                              : oc_prediction_weights(call, p, "coefficients", p->columns);
    if (!weights)
        return false;
    bool gives_sign = oc_call_int(call, "one_class", 0);
    int64_t width = m ? m->count : p->width;
    for (int64_t row = 0; row < p->rows; row++) {
        if (m)
            compare_row(m, p, row);
        const double *x = m ? m->similarities : oc_prediction_row(p, row);
        for (int64_t i = 0; i < p->columns; i++)
            p->scores[i] = oc_dot_reals(x, weights + i * width, width) + *offset;
        if (gives_sign)
            p->scores[0] = p->scores[0] > 0 ? 1 : -1;
        oc_prediction_emit(p, row, oc_best_score(p->scores, p->columns));
    }
    return true;
}

static bool infer_regressor(oc_call *call) {
    return oc_infer_regressor(call, 1);
}

static bool run_regressor(oc_call *call) {
    int64_t count = oc_call_int(call, "n_supports", 0);
    oc_prediction p;
    machine m;
    if (!oc_prediction_begin(call, &p))
        return false;
    return count > 0 ? read_machine(call, &p, count, &m) && run_sums(call, &p, &m)
                     : run_sums(call, &p, NULL);
}

/* A classifier holds a duel between each pair of classes: (0,1), (0,2), ... (1,2), ... */
typedef struct {
    machine machine;
    int64_t classes, count;
    int64_t *first_vector; /* of each class, and then the number of all */
    const double *coefficients, *rho;
    const double *slopes, *offsets; /* from margins to probabilities, or NULL */
    double *margins, *wins;
    double *coupling, *gradient;
} duels;

static int64_t pairs_among(int64_t classes) {
    return classes * (classes - 1) / 2;
}

static bool has_duels(const oc_call *call) {
    return oc_column_of_attr(call, "support_vectors").count > 0;
}

static bool has_probabilities(const oc_call *call) {
    return oc_column_of_attr(call, "prob_a").count > 0;
}

static bool infer_classifier(oc_call *call) {
    int64_t classes = oc_column_of_attr(call, "classlabels").count;
    bool gives_margins = has_duels(call) && !has_probabilities(call) && classes > 2;
    if (has_duels(call) && classes == 1)
        return oc_call_fail(call, "there must be at least two classes");
    return oc_infer_classifier(call, gives_margins ? pairs_among(classes) : classes);
}

static bool read_vectors(oc_call *call, const oc_prediction *p, duels *d) {
    const int64_t *counts = oc_required_ints(call, "vectors_per_class", d->classes);
    if (!counts)
        return false;
    d->first_vector = OC_NEW_ARRAY(call->arena, int64_t, d->classes + 1);
    for (int64_t i = 0; i < d->classes; i++)
        if (counts[i] < 0 ||
            !oc_checked_add(d->first_vector[i], counts[i], &d->first_vector[i + 1]))
            return oc_call_fail(call, "vectors_per_class holds %" PRId64, counts[i]);
    return read_machine(call, p, d->first_vector[d->classes], &d->machine);
}

static bool read_duels(oc_call *call, const oc_prediction *p, duels *d) {
    *d = (duels){.classes = p->classes.count, .count = pairs_among(p->classes.count)};
    if (!read_vectors(call, p, d))
        return false;
    d->coefficients = oc_required_reals(call, "coefficients", (d->classes - 1) * d->machine.count);
    d->rho = d->coefficients ? oc_required_reals(call, "rho", d->count) : NULL;
    if (!d->rho)
        return false;
    d->margins = OC_NEW_ARRAY(call->arena, double, d->count);
    d->wins = OC_NEW_ARRAY(call->arena, double, d->classes);
    if (!has_probabilities(call))
        return true;
    d->coupling = OC_NEW_ARRAY(call->arena, double, d->classes * d->classes);
    d->gradient = OC_NEW_ARRAY(call->arena, double, d->classes);
    d->slopes = oc_required_reals(call, "prob_a", d->count);
    d->offsets = d->slopes ? oc_required_reals(call, "prob_b", d->count) : NULL;
    return d->offsets;
}

/* A class's vectors have a row of coefficients for each other class. */
static double support(const duels *d, int64_t own, int64_t rival) {
    int64_t first = d->first_vector[own];
    const double *weights = d->coefficients + (rival - (rival > own)) * d->machine.count;
    return oc_dot_reals(weights + first, d->machine.similarities + first,
                        d->first_vector[own + 1] - first);
}

static int64_t hold_duels(duels *d) {
    memset(d->wins, 0, (size_t)d->classes * sizeof *d->wins);
    for (int64_t i = 0, duel = 0; i < d->classes; i++) {
        for (int64_t j = i + 1; j < d->classes; j++, duel++) {
            d->margins[duel] = support(d, i, j) + support(d, j, i) + d->rho[duel];
            d->wins[d->margins[duel] > 0 ? i : j]++;
        }
    }
    return oc_best_score(d->wins, d->classes);
}

/* The matrix Q for which p'Qp measures how far probabilities p are from the duels' odds. */
static void couple(duels *d) {
    static const double least_chance = 1e-7;
    int64_t n = d->classes;
    memset(d->coupling, 0, (size_t)(n * n) * sizeof *d->coupling);
    for (int64_t i = 0, duel = 0; i < n; i++) {
        for (int64_t j = i + 1; j < n; j++, duel++) {
            double win = 1 / (1 + exp(d->slopes[duel] * d->margins[duel] + d->offsets[duel]));
            win = fmin(fmax(win, least_chance), 1 - least_chance);
            d->coupling[i * n + i] += (1 - win) * (1 - win);
            d->coupling[j * n + j] += win * win;
            d->coupling[i * n + j] = d->coupling[j * n + i] = -win * (1 - win);
        }
    }
}

/* At the minimum every entry of Qp equals p'Qp. */
static double excess(const duels *d, const double *p, int64_t i) {
    return d->gradient[i] - oc_dot_reals(p, d->gradient, d->classes);
}

static bool has_settled(const duels *d, const double *p) {
    static const double tolerance = 0.005;
    for (int64_t i = 0; i < d->classes; i++)
        if (fabs(excess(d, p, i)) >= tolerance / (double)d->classes)
            return false;
    return true;
}

/* Minimizes p'Qp one class at a time, by the second method of Wu, Lin and Weng. The result depends
 * on where that stops, so the tolerance is the one that runtimes use. */
static void estimate_probabilities(duels *d, double *p) {
    enum { MOST_SWEEPS = 100 };
    int64_t n = d->classes;
    couple(d);
    for (int64_t i = 0; i < n; i++)
        p[i] = 1 / (double)n;
    for (int64_t i = 0; i < n; i++)
        d->gradient[i] = oc_dot_reals(d->coupling + i * n, p, n);
    for (int sweep = 0; sweep < MOST_SWEEPS && !has_settled(d, p); sweep++) {
        for (int64_t i = 0; i < n; i++) {
            const double *row = d->coupling + i * n;
            double step = -excess(d, p, i) / row[i];
            p[i] += step;
            for (int64_t j = 0; j < n; j++) {
                p[j] /= 1 + step;
                d->gradient[j] = (d->gradient[j] + step * row[j]) / (1 + step);
            }
        }
    }
}

static bool run_classifier(oc_call *call) {
    oc_prediction p;
    duels d;
    if (!oc_prediction_begin(call, &p))
        return false;
    if (!has_duels(call))
        return run_sums(call, &p, NULL);
    if (!read_duels(call, &p, &d))
        return false;
    for (int64_t row = 0; row < p.rows; row++) {
        compare_row(&d.machine, &p, row);
        int64_t winner = hold_duels(&d);
        if (d.slopes)
            estimate_probabilities(&d, p.scores);
        else if (d.classes == 2)
            oc_prediction_pair(&p, d.margins[0], 0);
        else
            memcpy(p.scores, d.margins, (size_t)d.count * sizeof *d.margins);
        oc_prediction_emit(&p, row, winner);
    }
    return true;
}

const oc_operator oc_svm_ops[] = {
    OC_OP("SVMClassifier", OC_OTHER, infer_classifier, run_classifier, OC_ANY_RANK | OC_JUMPS,
          .work = oc_work_of_scoring),
    OC_OP("SVMRegressor", OC_OTHER, infer_regressor, run_regressor, OC_ANY_RANK,
          .work = oc_work_of_scoring),
    {0},
};
