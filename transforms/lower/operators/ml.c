/* Lowerings of the simple operators of ai.onnx.ml. The linear ones give float whatever they read.
 */
#include "../search/lowering.h"

#include <math.h>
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

static oc_value *imputer(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    const oc_attr *fill = oc_node_attr(node, "imputed_value_floats");
    int64_t count = (int64_t)oc_attr_count(fill);
    float missing = oc_node_float(node, "replaced_value_float", 0);
    if (count != 1 && !(count > 1 && oc_axis_size(x, -1) == count))
        return oc_cannot_lower(rewriter, "it is not known to have a value for each feature");
    oc_value *is_missing = isnan(missing) ? OC_APPLY(rewriter, "IsNaN", x)
                                          : oc_apply_number(rewriter, "Equal", x, missing);
    return OC_APPLY(rewriter, "Where", is_missing,
                    stored_floats(rewriter, fill, oc_value_dtype(x), count > 1, &count), x);
}

static oc_value *one_hot_encoder(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    const oc_attr *categories = oc_node_attr(node, "cats_int64s");
    size_t count = oc_attr_count(categories);
    if (count == 0 || !oc_dtype_is_integer(oc_value_dtype(x)))
        return oc_cannot_lower(rewriter, "its input or its categories are not integers");
    oc_table *seen = oc_table_new(rewriter);
    for (size_t i = 0; i < count; i++) {
        void **slot = oc_table_slot(seen, &oc_attr_ints(categories)[i], sizeof(int64_t));
        if (*slot)
            return oc_cannot_lower(rewriter, "it lists a category twice");
        *slot = seen;
    }
    oc_value *inputs[] = {x, oc_constant_ints(rewriter, "cats", count, oc_attr_ints(categories))};
    return oc_emit_formula(
        rewriter, node,
        "(x, cats) => (y) {\n"
        "    y = Cast <to = 1> (Equal(Unsqueeze <axes = [-1]> (CastLike(x, cats)), cats))\n"
        "}",
        OC_COUNT(inputs), inputs);
}

static const char extractor[] =
    "(x, at) => (y) {\n"
    "    rows = if(rank(x, 1), Unsqueeze <axes = [0]> (x), x)\n"
    "    y = Gather <axis = -1> (rows, if(rank(at, 1), at, Reshape(at, [-1])))\n"
    "}";

enum { FIRST_OPSET = 11 };

const oc_decomposition oc_ml_lowerings[] = {
    {"ArrayFeatureExtractor", NULL, FIRST_OPSET, OC_NEEDS_SHAPE, .domain = ML_DOMAIN,
     .formula = extractor},
    {"Imputer", imputer, FIRST_OPSET, OC_NEEDS_FLOATS, .domain = ML_DOMAIN},
    {"LinearRegressor", linear_regressor, OC_FIRST_WITH_BROADCASTING, OC_NEEDS_FLOATS,
     .domain = ML_DOMAIN, .changes = OC_LAST_BITS},
    {"OneHotEncoder", one_hot_encoder, FIRST_OPSET, .domain = ML_DOMAIN},
    {"Scaler", scaler, OC_FIRST_WITH_BROADCASTING, OC_NEEDS_FLOATS, .domain = ML_DOMAIN},
    {0},
};
