/* What the predictors share: rows of features go in, and rows of scores and labels come out. */
#ifndef OC_OPS_ML_SCORES_H
#define OC_OPS_ML_SCORES_H

#include "ops/math/totals.h"
#include "ops/ml/column.h"

/* An input of shape [N,C], or of shape [C] for a single row. */
bool oc_infer_rows(oc_call *call, size_t index, oc_dim *rows, oc_dim *width);

/* The rules' common ends: scores of shape [N,columns], and for a classifier N labels before them.
 */
bool oc_infer_regressor(oc_call *call, int64_t columns);
bool oc_infer_classifier(oc_call *call, int64_t columns);
bool oc_infer_class_scores(oc_call *call); /* with a column for each class */

/* Numbered as in TreeEnsemble. */
typedef enum {
    OC_TRANSFORM_NONE,
    OC_TRANSFORM_SOFTMAX,
    OC_TRANSFORM_LOGISTIC,
    OC_TRANSFORM_SOFTMAX_ZERO,
    OC_TRANSFORM_PROBIT,
} oc_transform;

typedef struct {
    int64_t rows, width, columns;
    const double *features;
    double *scores; /* of one row */
    oc_transform transform;
    oc_column classes;
    oc_tensor *labels, *output; /* a regressor has no labels */
} oc_prediction;

/* Makes the outputs, in the shapes that one of the rules above gave. */
bool oc_prediction_begin(oc_call *call, oc_prediction *prediction);
/* Fails unless the attribute has `count` rows of weights, with a weight for each feature. */
const double *oc_prediction_weights(oc_call *call, const oc_prediction *prediction,
                                    const char *name, int64_t count);
/* Makes the scores of two classes of the second one's. The first gets `total` less that. */
void oc_prediction_pair(oc_prediction *prediction, double score, double total);
/* Transforms the scores and writes them. A regressor ignores `winner`. */
void oc_prediction_emit(oc_prediction *prediction, int64_t row, int64_t winner);

static inline const double *oc_prediction_row(const oc_prediction *prediction, int64_t row) {
    return prediction->features + row * prediction->width;
}

double oc_dot_reals(const double *a, const double *b, int64_t count);

#endif
