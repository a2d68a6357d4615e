/* The shapes, transforms and outputs of regressors and classifiers. */
#include "ops/ml/scores.h"

#include "ops/math/lanes.h"

bool oc_infer_rows(oc_call *call, size_t index, oc_dim *rows, oc_dim *width) {
    int64_t rank = oc_input_rank(call, index);
    *rows = *width = oc_dim_unknown();
    if (!oc_expect_rank(call, index, 1, 2))
        return false;
    if (rank != OC_UNKNOWN_RANK) {
        *rows = rank == 1 ? oc_dim_of(1) : oc_input_dims(call, index)[0];
        *width = oc_input_dims(call, index)[rank - 1];
    }
    return true;
}

static bool infer_scores(oc_call *call, size_t index, int64_t columns, oc_dim *rows) {
    oc_dim width;
    if (columns < 1)
        return oc_call_fail(call, "the number of targets is %" PRId64, columns);
    if (!oc_infer_rows(call, 0, rows, &width))
        return false;
    oc_set_output_shape(call, index, 2, (oc_dim[]){*rows, oc_dim_of(columns)});
    return true;
}

bool oc_infer_regressor(oc_call *call, int64_t columns) {
    oc_dim rows;
    return infer_scores(call, 0, columns, &rows);
}

bool oc_infer_classifier(oc_call *call, int64_t columns) {
    oc_column classes = oc_column_of_attr(call, "classlabels");
    oc_dim rows = oc_dim_unknown();
    if (!oc_expect_items(call, classes) || !infer_scores(call, 1, columns, &rows))
        return false;
    oc_set_output_dtype(call, 0, classes.dtype);
    oc_set_output_shape(call, 0, 1, &rows);
    return true;
}

bool oc_infer_class_scores(oc_call *call) {
    return oc_infer_classifier(call, oc_column_of_attr(call, "classlabels").count);
}

static bool read_transform(oc_call *call, oc_transform *transform) {
    static const char *const names[] = {"NONE",         "SOFTMAX", "LOGISTIC",
                                        "SOFTMAX_ZERO", "PROBIT",  NULL};
    const int64_t *number = oc_attr_ints(oc_call_attr(call, "post_transform"));
    int choice = 0;
    if (number && (*number < 0 || *number > OC_TRANSFORM_PROBIT))
        return oc_call_fail(call, "there is no post_transform %" PRId64, *number);
    if (!number && !oc_call_choice(call, "post_transform", names, &choice))
        return false;
    *transform = (oc_transform)(number ? *number : choice);
    return true;
}

bool oc_prediction_begin(oc_call *call, oc_prediction *prediction) {
    const oc_tensor *x = oc_input(call, 0);
    oc_prediction *p = prediction;
    *p = (oc_prediction){.width = x->dims[x->rank - 1],
                         .classes = oc_column_of_attr(call, "classlabels")};
    bool has_labels = p->classes.count > 0;
    p->output = oc_output(call, has_labels ? 1 : 0);
    p->labels = p->output && has_labels ? oc_output(call, 0) : NULL;
    if (!p->output || (has_labels && !p->labels))
        return false;
    p->rows = p->output->dims[0];
    p->columns = p->output->dims[1];
    p->features = oc_input_as(call, 0, OC_DOUBLE);
    p->scores = p->features ? oc_call_scratch(call, p->columns, sizeof(double)) : NULL;
    return p->scores && read_transform(call, &p->transform);
}

const double *oc_prediction_weights(oc_call *call, const oc_prediction *prediction,
                                    const char *name, int64_t count) {
    oc_column weights = oc_column_of_attr(call, name);
    int64_t needed = 0;
    if (oc_checked_mul(count, prediction->width, &needed) && needed == weights.count)
        return oc_column_as(call, weights, OC_DOUBLE);
    oc_call_fail(call,
                 "%s has %" PRId64 " items but needs %" PRId64 " for each of %" PRId64 " features",
                 name, weights.count, count, prediction->width);
    return NULL;
}

void oc_prediction_pair(oc_prediction *prediction, double score, double total) {
    prediction->scores[0] = total - score;
    prediction->scores[1] = score;
}

/* By Winitzki's approximation of the inverse error function, which is what runtimes compute. */
static double probit(double probability) {
    static const double a = 0.147;
    double logarithm = log(4 * probability * (1 - probability));
    double b = 2 / (M_PI * a) + logarithm / 2;
    return copysign(sqrt(2 * (sqrt(b * b - logarithm / a) - b)), probability - 0.5);
}

static void transform_scores(oc_transform transform, double *scores, int64_t count) {
    static const double negligible = 1e-7;
    for (int64_t i = 0; transform == OC_TRANSFORM_SOFTMAX_ZERO && i < count; i++)
        scores[i] = fabs(scores[i]) <= negligible ? -INFINITY : scores[i];
    if (transform == OC_TRANSFORM_SOFTMAX || transform == OC_TRANSFORM_SOFTMAX_ZERO)
        oc_lane_softmax(scores, count);
    for (int64_t i = 0; transform == OC_TRANSFORM_LOGISTIC && i < count; i++)
        scores[i] = 1 / (1 + exp(-scores[i]));
    for (int64_t i = 0; transform == OC_TRANSFORM_PROBIT && i < count; i++)
        scores[i] = probit(scores[i]);
}

void oc_prediction_emit(oc_prediction *prediction, int64_t row, int64_t winner) {
    int64_t columns = prediction->columns;
    transform_scores(prediction->transform, prediction->scores, columns);
    oc_tensor_write(prediction->output, row * columns, columns, OC_DOUBLE, prediction->scores);
    if (prediction->labels)
        oc_column_put(prediction->labels, row, prediction->classes, winner);
}

double oc_dot_reals(const double *a, const double *b, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}
