/* Forms that compute in another element type, which holds every value of the node's own. */
#include "../search/lowering.h"

/* They compare or choose, and so never make a new number. */
static const char *const choosing[] = {
    "ArgMax",    "ArgMin",      "Clip",    "Equal", "Greater", "GreaterOrEqual",
    "Less",      "LessOrEqual", "MaxPool", "Max",   "Min",     "ReduceMax",
    "ReduceMin", "Relu",        "Sign",    "Where", NULL};
/* A Cast back to fewer bits wraps round as these do. */
static const char *const wrapping[] = {"Abs", "Add", "Div", "Mod", "Mul", "Neg", "Sub", NULL};
static const char *const moving[] = {"Concat", "DepthToSpace", "Expand", "Gather",    "Pad",
                                     "Slice",  "SpaceToDepth", "Tile",   "Transpose", NULL};

static oc_dtype dtype_of_data(const oc_node *node) {
    const oc_value *data = oc_node_input(node, oc_node_is(node, "Where"));
    return data ? oc_value_dtype(data) : OC_UNDEFINED;
}

static bool is_narrow_float(oc_dtype dtype) {
    return dtype == OC_FLOAT16 || dtype == OC_BFLOAT16;
}

static bool is_short_integer(oc_dtype dtype) {
    return dtype == OC_BOOL || dtype == OC_INT8 || dtype == OC_UINT8 || dtype == OC_INT16 ||
           dtype == OC_UINT16;
}

static bool is_data(const oc_node *node, size_t input) {
    if (oc_node_is(node, "Where"))
        return input > 0;
    return input == 0 || !oc_node_is_any(node, moving) || oc_node_is(node, "Concat") ||
           (oc_node_is(node, "Pad") && input == 2);
}

static bool may_reduce_nothing(oc_rewriter *rewriter, const oc_node *node) {
    oc_ints axes;
    if (!oc_read_reduced_axes(rewriter, node, &axes))
        return true;
    for (size_t i = 0; i < axes.count; i++)
        if (oc_axis_size(oc_node_input(node, 0), axes.items[i]) < 1)
            return true;
    return false;
}

/* The extreme of no elements is the end of the type, and that of the wider type lies beyond it. */
static oc_value *within_own_type(oc_rewriter *rewriter, const oc_node *node, oc_value *y) {
    oc_dtype own = dtype_of_data(node);
    if (!oc_is_reduction(node) || oc_dtype_is_float(own) || !may_reduce_nothing(rewriter, node))
        return y;
    oc_code_range range = own == OC_BOOL ? (oc_code_range){0, 1} : oc_dtype_range(own);
    return oc_node_is(node, "ReduceMax") ? oc_apply_number(rewriter, "Max", y, range.lowest)
                                         : oc_apply_number(rewriter, "Min", y, range.highest);
}

static oc_value *computed_in(oc_rewriter *rewriter, const oc_node *node, oc_dtype dtype) {
    oc_value **inputs = oc_inputs_of(rewriter, node);
    /* The bound that a Clip leaves out is the end of its own type. */
    if (oc_node_is(node, "Clip") && !(oc_node_input(node, 1) && oc_node_input(node, 2)))
        return NULL;
    for (size_t i = 0; i < oc_node_input_count(node); i++)
        if (inputs[i] && is_data(node, i) && oc_value_dtype(inputs[i]) == dtype_of_data(node))
            inputs[i] = oc_cast_to(rewriter, inputs[i], dtype);
    oc_value *y = oc_result(rewriter, oc_emit_like(rewriter, node, inputs, 1));
    y = within_own_type(rewriter, node, y);
    return oc_cast_to(rewriter, y, oc_value_dtype(oc_node_output(node, 0)));
}

static bool only_picks(const oc_node *node) {
    return oc_node_is_any(node, choosing) || oc_node_is_any(node, moving);
}

static bool has_room_in_float(const oc_node *node) {
    static const char *const others[] = {"AveragePool",
                                         "BatchNormalization",
                                         "Conv",
                                         "ConvTranspose",
                                         "Gemm",
                                         "GlobalAveragePool",
                                         "GlobalMaxPool",
                                         "InstanceNormalization",
                                         "LayerNormalization",
                                         "LogSoftmax",
                                         "MatMul",
                                         "Resize",
                                         "Softmax",
                                         NULL};
    if (is_short_integer(dtype_of_data(node)))
        return only_picks(node);
    bool is_arithmetic = oc_is_open(node) && (oc_is_unary(node) || oc_is_broadcasting(node)) &&
                         !oc_node_is(node, "CastLike") && !oc_node_takes(node, "to");
    return is_narrow_float(dtype_of_data(node)) &&
           (only_picks(node) || is_arithmetic || oc_is_reduction(node) ||
            oc_node_is_any(node, others));
}

static oc_value *in_float(oc_rewriter *rewriter, oc_node *node) {
    bool is_exact = only_picks(node) || oc_node_has(node, OC_NEVER_ROUNDS | OC_ROUNDS_ONCE);
    return is_exact || oc_may_round(rewriter, oc_node_output(node, 0), OC_LAST_BITS)
               ? computed_in(rewriter, node, OC_FLOAT)
               : NULL;
}

static bool suits_integers(const oc_node *node) {
    return (only_picks(node) && !oc_node_is(node, "MaxPool")) || oc_node_is_any(node, wrapping);
}

static oc_value *in_int32(oc_rewriter *rewriter, oc_node *node) {
    return is_short_integer(dtype_of_data(node)) ? computed_in(rewriter, node, OC_INT32) : NULL;
}

static oc_value *in_int64(oc_rewriter *rewriter, oc_node *node) {
    oc_dtype dtype = dtype_of_data(node);
    return dtype == OC_INT32 || dtype == OC_UINT32 ? computed_in(rewriter, node, OC_INT64) : NULL;
}

/* An integer that its new type cannot hold wraps round, and a float does not. */
static oc_value *cast_in_two_steps(oc_rewriter *rewriter, oc_node *node) {
    oc_dtype from = dtype_of_data(node), to = oc_value_dtype(oc_node_output(node, 0));
    oc_dtype between =
        is_short_integer(from) && from != OC_BOOL && oc_dtype_is_integer(to) ? OC_INT32 : OC_FLOAT;
    if ((!is_short_integer(from) && !is_narrow_float(from)) || to == between || to == OC_STRING)
        return NULL;
    oc_value *x = oc_cast_to(rewriter, oc_node_input(node, 0), between);
    return oc_result(rewriter, oc_emit_with_input(rewriter, node, 0, x));
}

enum { FIRST_OPSET = 11 };

const oc_decomposition oc_element_type_forms[] = {
    {"*", in_float, FIRST_OPSET, .applies = has_room_in_float},
    {"*", in_int32, FIRST_OPSET, .applies = suits_integers},
    {"*", in_int64, FIRST_OPSET, .applies = suits_integers},
    {"Cast", cast_in_two_steps, FIRST_OPSET},
    {0},
};
