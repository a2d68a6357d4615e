/* LinearRegressor and LinearClassifier. */
#include "ops/ml/scores.h"

static bool infer_regressor(oc_call *call) {
    return oc_infer_regressor(call, oc_call_int(call, "targets", 1));
}

static bool run_linear(oc_call *call) {
    oc_prediction p;
    if (!oc_prediction_begin(call, &p))
        return false;
    /* One hyperplane is enough to part two classes. */
    bool is_binary =
        p.classes.count == 2 && oc_column_of_attr(call, "coefficients").count == p.width;
    int64_t planes = is_binary ? 1 : p.columns;
    const double *weights = oc_prediction_weights(call, &p, "coefficients", planes);
    if (!weights)
        return false;
    const double *intercepts = oc_column_of_attr(call, "intercepts").count
                                   ? oc_required_reals(call, "intercepts", planes)
                                   : oc_call_scratch(call, planes, sizeof(double));
    if (!intercepts)
        return false;

    for (int64_t row = 0; row < p.rows; row++) {
        const double *x = oc_prediction_row(&p, row);
        for (int64_t i = 0; i < planes; i++)
            p.scores[i] = oc_dot_reals(x, weights + i * p.width, p.width) + intercepts[i];
        int64_t winner = is_binary ? p.scores[0] > 0 : oc_best_score(p.scores, planes);
        if (is_binary)
            oc_prediction_pair(&p, p.scores[0], p.transform == OC_TRANSFORM_NONE);
        oc_prediction_emit(&p, row, winner);
    }
    return true;
}

const oc_operator oc_linear_model_ops[] = {
    OC_OP("LinearClassifier", OC_OTHER, oc_infer_class_scores, run_linear, OC_ANY_RANK | OC_JUMPS,
          .work = oc_work_of_scoring),
    OC_OP("LinearRegressor", OC_OTHER, infer_regressor, run_linear, OC_ANY_RANK | OC_BLURS,
          .work = oc_work_of_scoring, OC_FORGETS(OC_SIGN_OF_ZERO)),
    {0},
};
