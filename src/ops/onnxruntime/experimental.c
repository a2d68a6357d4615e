/* The operators that ONNX had on trial until opset 9, as onnxruntime still runs them. */
#include "ops/onnxruntime/steps.h"

static bool infer_with_alpha_and_beta(oc_call *call) {
    if (!oc_call_attr(call, "alpha") || !oc_call_attr(call, "beta"))
        return oc_call_fail(call, "it needs both alpha and beta");
    return oc_infer_same_shape(call);
}

static bool infer_image_scaler(oc_call *call) {
    oc_dim biases = oc_dim_of((int64_t)oc_attr_count(oc_call_attr(call, "bias")));
    if (!oc_expect_at_least(call, "the number of biases", biases, 1))
        return false;
    return oc_expect_rank(call, 0, 4, 4) &&
           oc_unify(call, "the channels and the biases", oc_input_dims(call, 0)[1], biases, NULL) &&
           oc_infer_same_shape(call);
}

/* `border` is left, top, right and bottom. `scale`, a height and a width, overrides the last two.
 */
static bool infer_crop(oc_call *call) {
    oc_list border = oc_call_list(call, OC_NO_INPUT, "border");
    oc_list sizes = oc_call_list(call, OC_NO_INPUT, "scale");
    if (border.count != 4 || (sizes.count != 0 && sizes.count != 2))
        return oc_call_fail(call, "it needs 4 borders, and 2 sizes or none");
    if (!oc_expect_rank(call, 0, 4, 4) || !oc_expect_sizes(call, "border", border) ||
        !oc_expect_sizes(call, "scale", sizes))
        return false;
    if (sizes.count &&
        (border.numbers[0] | border.numbers[1] | sizes.numbers[0] | sizes.numbers[1]) > INT32_MAX)
        return oc_call_fail(call, "it reaches beyond any image");
    oc_dim *dims = oc_start_from_input(call, 0);
    for (int i = 0; i < 2; i++) {
        oc_dim rest = oc_dim_sub(dims[2 + i], border.items[1 - i]);
        dims[2 + i] = sizes.count ? sizes.items[i] : oc_dim_sub(rest, border.items[3 - i]);
        if (oc_dim_less(rest, dims[2 + i]))
            return oc_call_fail(call, "it reaches beyond the image");
    }
    return true;
}

static bool build_crop(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    const int64_t *border = oc_attr_ints(oc_node_attr(node, "border"));
    const oc_attr *sizes = oc_node_attr(node, "scale");
    results[0] = oc_node_input(node, 0);
    for (int i = 0; i < 2; i++) {
        int64_t start = border[1 - i];
        int64_t end = oc_attr_count(sizes) ? start + oc_attr_ints(sizes)[i]
                      : border[3 - i]      ? -border[3 - i]
                                           : INT64_MAX;
        results[0] = oc_sliced(rewriter, results[0], 2 + i, start, end);
    }
    return true;
}

static bool infer_dynamic_slice(oc_call *call) {
    return oc_op_find("", "Slice")->infer(call);
}

enum { FIRST_SLICE_WITH_INPUTS = 10 };

static int64_t since_for_slice(const oc_node *node) {
    for (size_t i = 1; i < oc_node_input_count(node); i++)
        if (oc_node_input(node, i) && !oc_value_constant(oc_node_input(node, i)))
            return FIRST_SLICE_WITH_INPUTS;
    return 1;
}

static const char dynamic_slice_body[] =
    "(x, starts, ends, axes) => (y) {\n"
    "    y = if(opset(10), Slice(x, starts, ends, axes),\n"
    "           Slice <starts = @starts, ends = @ends, axes = @axes> (x))\n"
    "}";

#define FUNCTION(name, rule, traits, since, formula)                                               \
    OC_OP(name, OC_UNARY, rule, oc_run_body, (traits) | OC_ANY_RANK, OC_EXPANDS(since),            \
          .body = "(x) => (y) { y = " formula " }")

const oc_operator oc_experimental_ops[] = {
    FUNCTION("Affine", oc_infer_same_shape, 0, 7, "Add(Mul(x, @alpha), @beta)"),
    OC_OP("Crop", OC_OTHER, infer_crop, oc_run_body, OC_NEVER_ROUNDS | OC_NO_COST,
          OC_EXPANDS(1, build_crop)),
    OC_OP("DynamicSlice", OC_OTHER, infer_dynamic_slice, oc_run_body, OC_NEVER_ROUNDS | OC_NO_COST,
          OC_EXPANDS(.since_for = since_for_slice), .body = dynamic_slice_body,
          .roles = {0, OC_ROLE_STARTS, OC_ROLE_ENDS}),
    OC_OP("ImageScaler", OC_OTHER, infer_image_scaler, oc_run_body, 0, OC_EXPANDS(7),
          .body = "(x) => (y) { y = Add(Mul(x, @scale), along(@bias, x, 1)) }"),
    FUNCTION("ParametricSoftplus", infer_with_alpha_and_beta, OC_BLURS, 7,
             "Mul(Softplus(Mul(x, @beta)), @alpha)"),
    FUNCTION("Scale", oc_infer_same_shape, 0, 7, "Mul(x, @scale)"),
    FUNCTION("ScaledTanh", infer_with_alpha_and_beta, OC_BLURS, 7,
             "Mul(Tanh(Mul(x, @beta)), @alpha)"),
    FUNCTION("ThresholdedRelu", oc_infer_same_shape, OC_JUMPS, 9,
             "Where(Greater(x, @alpha), x, 0)"),
    {0},
};
