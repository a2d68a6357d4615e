/* If, by computing both branches:
 *
 *     y = If(c, then: Neg(x), else: Abs(x))   ->   y = Where(c, Neg(x), Abs(x))
 *
 * A condition often guards against what would fail, so each node has to run on any input. */
#include "../search/lowering.h"
#include "onnxclean/execute.h"
#include "onnxclean/steps.h"

static const oc_graph *branch(const oc_node *node, bool condition) {
    return oc_attr_graph(oc_node_attr(node, condition ? "then_branch" : "else_branch"), 0);
}

static bool has_fixed_sizes(const oc_value *value) {
    for (int64_t axis = 0; axis < oc_value_rank(value); axis++)
        if (oc_axis_size(value, axis) < 1)
            return false;
    return oc_value_rank(value) != OC_UNKNOWN_RANK;
}

static bool all_broadcast_into(const oc_node *node, const oc_value *largest) {
    OC_FOR_INPUTS(input, node)
        if (!oc_broadcasts_into(input, largest))
            return false;
    return true;
}

/* Inference has checked the sizes that are fixed. */
static bool sizes_always_fit(const oc_node *node) {
    bool are_fixed = true;
    OC_FOR_INPUTS(input, node) {
        are_fixed &= has_fixed_sizes(input);
        if ((oc_is_unary(node) || oc_is_broadcasting(node)) && all_broadcast_into(node, input))
            return true;
    }
    const oc_value *left = oc_node_input(node, 0), *right = oc_node_input(node, 1);
    return are_fixed || oc_node_is(node, "Identity") ||
           (oc_node_is(node, "MatMul") && oc_value_rank(right) == 2 &&
            oc_dim_equal(oc_value_dim(left, -1), oc_value_dim(right, 0)));
}

static bool lies_within(const oc_value *value, double low, double high) {
    if (!oc_value_constant(value))
        return false;
    oc_extremes extremes = oc_tensor_extremes(oc_value_constant(value));
    return low <= extremes.low && extremes.high <= high;
}

static bool takes_any_elements(const oc_node *node) {
    static const char *const dividing[] = {"Div", "Mod", "Pow", NULL};
    static const char *const moving[] = {"Expand",  "Flatten", "Reshape",   "Slice",     "Split",
                                         "Squeeze", "Tile",    "Transpose", "Unsqueeze", "Softmax",
                                         "ArgMax",  "ArgMin",  NULL};
    const oc_value *data = oc_node_input(node, 0), *second = oc_node_input(node, 1);
    if (!data || !oc_value_dtype(data) || oc_value_dtype(data) == OC_STRING)
        return false;
    if (oc_node_is_any(node, dividing) && !oc_dtype_is_float(oc_value_dtype(data)))
        return lies_within(second, 1, INT32_MAX);
    if (oc_node_is(node, "Gather")) {
        double size = (double)oc_axis_size(data, oc_node_int(node, "axis", 0));
        return lies_within(second, -size, size - 1);
    }
    if (oc_is_unary(node) || oc_is_broadcasting(node) || oc_node_is(node, "Concat") ||
        oc_node_is(node, "Identity"))
        return true;
    OC_FOR_INPUTS(input, node)
        if (input != data && !oc_value_constant(input) && !oc_dtype_is_float(oc_value_dtype(input)))
            return false;
    oc_op_class class = oc_node_class(node);
    return class == OC_LAYER || class == OC_POOL || class == OC_REDUCTION ||
           class == OC_NORMALIZATION || oc_node_is_any(node, moving);
}

static bool always_runs(const oc_node *node) {
    const oc_value *result = oc_node_output(node, 0);
    return oc_is_open(node) && !oc_node_subgraph(node, 0) && !oc_node_always_fails(node) &&
           oc_node_is_deterministic(node) &&
           (oc_node_is(node, "Constant") || oc_node_is(node, "Shape") ||
            (result && oc_value_constant(result) && oc_node_is(node, "ConstantOfShape")) ||
            (sizes_always_fit(node) && takes_any_elements(node)));
}

static bool is_decided(const oc_node *node, double *condition) {
    return oc_is_uniform(oc_node_input(node, 0), condition);
}

static const char *obstacle_to_if(oc_rewriter *rewriter, const oc_node *node) {
    if (is_decided(node, &(double){0}))
        return NULL;
    if (oc_node_always_fails(node) || !oc_has_one_element(oc_node_input(node, 0)))
        return "its condition is not known to have one element";
    if (!oc_operator_exists(oc_node_graph(node), "Where", OC_UNDEFINED))
        return "its lowering needs opset 9; run UpgradeOpset first";
    for (size_t i = 0; i < oc_node_output_count(node); i++) {
        const oc_value *output = oc_node_output(node, i);
        if (!output || oc_value_use_count(output) == 0)
            continue;
        if (!oc_value_dtype(output) || !oc_same_shape(oc_graph_output(branch(node, true), i),
                                                      oc_graph_output(branch(node, false), i)))
            return "its branches are not known to give one shape";
        /* onnxruntime's Where makes 0 of a -0. */
        if (oc_details_read(rewriter, output) & OC_SIGN_OF_ZERO)
            return "the sign of a zero could change, on the way to a division";
    }
    for (size_t i = 0; oc_node_subgraph(node, i); i++)
        OC_FOR_NODES(inner, oc_node_subgraph(node, i))
            if (!always_runs(inner))
                return oc_scratch_format(rewriter,
                                         "its %s might fail where its branch is not taken",
                                         oc_node_describe(inner));
    return NULL;
}

/* Few runtimes have a Where of bools. */
static oc_value *chosen(oc_rewriter *rewriter, oc_value *condition, oc_value *a, oc_value *b) {
    if (oc_value_dtype(a) != OC_BOOL)
        return OC_APPLY(rewriter, "Where", condition, a, b);
    a = OC_APPLY(rewriter, "And", condition, a);
    b = OC_APPLY(rewriter, "And", OC_APPLY(rewriter, "Not", condition), b);
    return OC_APPLY(rewriter, "Or", a, b);
}

static bool take_both(oc_rewriter *rewriter, oc_node *node) {
    double decided = 0;
    if (is_decided(node, &decided))
        return oc_inline(rewriter, node, branch(node, decided != 0));
    oc_value *condition = oc_node_input(node, 0);
    oc_ints axes = oc_int_range(rewriter, 0, oc_value_rank(condition));
    condition = oc_over_axes(rewriter, "Squeeze", condition, &axes);
    oc_value **results = oc_emit_subgraph(rewriter, branch(node, true), NULL);
    oc_value **others = oc_emit_subgraph(rewriter, branch(node, false), NULL);
    for (size_t i = 0; i < oc_node_output_count(node); i++)
        if (oc_node_output(node, i) && oc_value_use_count(oc_node_output(node, i)) > 0)
            results[i] = chosen(rewriter, condition, results[i], others[i]);
    return oc_replace_all(rewriter, node, results);
}

const oc_decomposition oc_branch_lowerings[] = {
    {"If", .rule = take_both, .obstacle = obstacle_to_if},
    {0},
};
