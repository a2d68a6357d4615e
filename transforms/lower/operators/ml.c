/* Lowerings of the linear operators of ai.onnx.ml. Their results are float whatever they read. */
#include "lowering.h"

#include <string.h>

#define ML_DOMAIN "ai.onnx.ml"

static oc_value *stored_floats(oc_rewriter *rewriter, const oc_attr *list, oc_dtype dtype,
                               int64_t rank, const int64_t *dims) {
    double *numbers = oc_scratch(rewriter, oc_attr_count(list), sizeof *numbers);
    for (size_t i = 0; i < oc_attr_count(list); i++)
        numbers[i] = oc_attr_floats(list)[i];
    return oc_constant_reals(rewriter, oc_attr_name(list), dtype, rank, dims, numbers);
}

/* With the numbers of this attribute along the last axis, if there are any. */
static oc_value *apply_list(oc_rewriter *rewriter, const char *op_type, oc_value *x,
                            const oc_attr *list) {
    int64_t count = (int64_t)oc_attr_count(list);
    return count == 0
               ? x
               : OC_APPLY(rewriter, op_type, x,
                          stored_floats(rewriter, list, oc_value_dtype(x), count > 1, &count));
}

static oc_value *scaler(oc_rewriter *rewriter, oc_node *node) {
    oc_value *y = oc_widened(rewriter, oc_node_input(node, 0));
    y = apply_list(rewriter, "Sub", y, oc_node_attr(node, "offset"));
    y = apply_list(rewriter, "Mul", y, oc_node_attr(node, "scale"));
    return oc_cast_to(rewriter, y, OC_FLOAT);
}

static oc_value *linear_regressor(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    const oc_attr *coefficients = oc_node_attr(node, "coefficients");
    const oc_attr *intercepts = oc_node_attr(node, "intercepts");
    int64_t count = (int64_t)oc_attr_count(coefficients);
    int64_t targets = oc_node_int(node, "targets", 1);
    if (strcmp(oc_node_string(node, "post_transform", "NONE"), "NONE") != 0)
        return oc_cannot_lower(rewriter, "it has a post_transform");
    if (oc_value_rank(x) != 2 || count == 0 || targets < 1 || count % targets != 0 ||
        oc_dim_differs(oc_value_dim(x, 1), oc_dim_of(count / targets)) ||
        (oc_attr_count(intercepts) > 0 && (int64_t)oc_attr_count(intercepts) != targets))
        return oc_cannot_lower(rewriter, "its input is not a matrix that fits its coefficients");
    oc_value *weights = stored_floats(rewriter, coefficients, oc_value_dtype(x), 2,
                                      (int64_t[]){targets, count / targets});
    oc_value *y =
        OC_APPLY(rewriter, "MatMul", x, oc_transposed(rewriter, weights, 2, (int64_t[]){1, 0}));
    return oc_cast_to(rewriter, apply_list(rewriter, "Add", y, intercepts), OC_FLOAT);
}

const oc_decomposition oc_ml_lowerings[] = {
    {"LinearRegressor", linear_regressor, OC_FIRST_WITH_BROADCASTING, OC_NEEDS_FLOATS,
     .domain = ML_DOMAIN, .changes = OC_LAST_BITS},
    {"Scaler", scaler, OC_FIRST_WITH_BROADCASTING, OC_NEEDS_FLOATS, .domain = ML_DOMAIN},
    {0},
};
