/* Infers the datatype of every value: the one that qonnx gives, or a wider one where the value can
 * leave that. What is annotated is believed of inputs, and of operators that have no rule here. */
#include "analysis/datatype_rules.h"
#include "analysis/ranges/window.h"
#include "base/text.h"
#include "ir/dtype.h"
#include "ir/graph.h"
#include "onnxclean/attribute.h"

#include <math.h>
#include <stdlib.h>

/* Throughout, `known` holds the typings so far, by value id. */
static oc_typing operand(const oc_typing *known, const oc_node *node, size_t index) {
    const oc_value *value = oc_node_input(node, index);
    return value ? known[value->id] : oc_untyped();
}

static bool is_scaled(oc_datatype type) {
    return type.kind == OC_DATATYPE_SCALED_INT || type.kind == OC_DATATYPE_SCALED_MINIFLOAT;
}

static bool is_evenly_spaced(oc_datatype type) {
    return oc_datatype_is_integer(type) || type.kind == OC_DATATYPE_FIXED ||
           type.kind == OC_DATATYPE_SCALED_INT;
}

/* Operators that choose among the elements of several operands. */

static int32_t fraction_bits(oc_datatype type) {
    return type.kind == OC_DATATYPE_FIXED ? type.bits - type.integer_bits : 0;
}

static bool covers(oc_datatype type, oc_typing other) {
    if (oc_datatype_equal(type, other.type))
        return true;
    if (!is_evenly_spaced(type) || !is_evenly_spaced(other.type))
        return false;
    if (is_scaled(type))
        return other.type.bits <= type.bits;
    return oc_datatype_allows(type, other.lowest) && oc_datatype_allows(type, other.highest) &&
           fraction_bits(other.type) <= fraction_bits(type) &&
           (type.kind != OC_DATATYPE_BIPOLAR || other.lowest == other.highest);
}

static oc_typing join(oc_typing a, oc_typing b) {
    oc_typing both = {a.type, fmin(a.lowest, b.lowest), fmax(a.highest, b.highest)};
    if (covers(a.type, b))
        return both;
    if (covers(b.type, a))
        both.type = b.type;
    else if (oc_datatype_is_integer(a.type) && oc_datatype_is_integer(b.type))
        both.type = oc_datatype_spanning(both.lowest, both.highest);
    else
        return oc_untyped();
    return both;
}

static oc_typing join_number(oc_typing a, double number) {
    if (a.type.kind == OC_DATATYPE_FLOAT)
        return a;
    if (is_scaled(a.type))
        return number == 0 ? a : oc_untyped();
    if (oc_datatype_allows(a.type, number))
        return join(a, (oc_typing){a.type, number, number});
    return number == floor(number)
               ? join(a, (oc_typing){oc_datatype_spanning(number, number), number, number})
               : oc_untyped();
}

/* A constant counts for its elements, since it seldom has an annotation. */
static oc_typing join_value(const oc_typing *known, oc_typing a, const oc_value *value) {
    const oc_tensor *constant = oc_stored_numbers(value);
    if (!constant || known[value->id].type.kind != OC_DATATYPE_FLOAT)
        return value ? join(a, known[value->id]) : a;
    for (int64_t i = 0; i < oc_tensor_count(constant) && a.type.kind != OC_DATATYPE_FLOAT; i++)
        a = join_number(a, oc_tensor_real(constant, i));
    return a;
}

static oc_typing type_move(const oc_typing *known, const oc_node *node) {
    return operand(known, node, 0);
}

/* The maximum of no elements is the lowest number of the element type. */
static oc_typing type_max_pool(const oc_typing *known, const oc_node *node) {
    oc_arena arena = {0};
    oc_window window;
    bool may_miss = !oc_node_window(&arena, node, NULL, &window) || oc_window_may_miss(&window);
    oc_arena_clear(&arena);
    return may_miss ? oc_untyped() : operand(known, node, 0);
}

static oc_typing type_global_max_pool(const oc_typing *known, const oc_node *node) {
    const oc_value *x = oc_node_input(node, 0);
    bool is_filled = oc_value_rank(x) != OC_UNKNOWN_RANK;
    for (int64_t axis = 2; axis < oc_value_rank(x); axis++)
        is_filled &= oc_dim_differs(oc_value_dim(x, axis), oc_dim_of(0));
    return is_filled ? operand(known, node, 0) : oc_untyped();
}

static oc_typing type_concat(const oc_typing *known, const oc_node *node) {
    oc_typing typing = operand(known, node, 0);
    for (size_t i = 1; i < node->inputs.count; i++)
        typing = join_value(known, typing, oc_node_input(node, i));
    return typing;
}

static oc_typing type_scatter(const oc_typing *known, const oc_node *node) {
    const char *reduction = oc_node_string(node, "reduction", "none");
    if (!oc_same(reduction, "none") && !oc_same(reduction, "max") && !oc_same(reduction, "min"))
        return oc_untyped();
    return join_value(known, operand(known, node, 0), oc_node_input(node, 2));
}

static bool has_positive(const oc_attr *amounts) {
    for (size_t i = 0; oc_attr_ints(amounts) && i < oc_attr_count(amounts); i++)
        if (oc_attr_ints(amounts)[i] > 0)
            return true;
    return false;
}

static oc_typing type_pad(const oc_typing *known, const oc_node *node) {
    oc_typing x = operand(known, node, 0);
    const oc_tensor *stored = oc_stored_numbers(oc_node_input(node, 1));
    const oc_attr *stated = oc_node_attr(node, "pads");
    bool grows =
        stored ? oc_typing_measured(x.type, stored).highest > 0 : !stated || has_positive(stated);
    if (!grows || !oc_same(oc_node_string(node, "mode", "constant"), "constant"))
        return x;
    return oc_node_input(node, 2) ? join_value(known, x, oc_node_input(node, 2))
                                  : join_number(x, oc_node_float(node, "value", 0));
}

static oc_typing type_im2col(const oc_typing *known, const oc_node *node) {
    oc_typing x = operand(known, node, 0);
    return has_positive(oc_node_attr(node, "pad_amount"))
               ? join_number(x, (double)oc_node_int(node, "pad_value", 0))
               : x;
}

static oc_typing type_resize(const oc_typing *known, const oc_node *node) {
    if (!oc_same(oc_node_string(node, "mode", "nearest"), "nearest"))
        return oc_untyped();
    oc_typing x = operand(known, node, 0);
    return oc_same(oc_node_string(node, "coordinate_transformation_mode", ""), "tf_crop_and_resize")
               ? join_number(x, oc_node_float(node, "extrapolation_value", 0))
               : x;
}

/* A limit shows in the result only if some element can pass it. */
static oc_typing type_clip(const oc_typing *known, const oc_node *node) {
    static const char *const limits[] = {"min", "max"};
    oc_typing x = operand(known, node, 0);
    for (size_t side = 0; side < OC_COUNT(limits); side++) {
        const oc_value *value = oc_node_input(node, 1 + side);
        const oc_tensor *constant = oc_stored_numbers(value);
        if (value && !(constant && oc_tensor_count(constant) == 1)) {
            x = join_value(known, x, value);
        } else if (value || oc_node_attr(node, limits[side])) {
            double limit =
                value ? oc_tensor_real(constant, 0) : oc_node_float(node, limits[side], 0);
            if (side == 0 ? limit > x.lowest : limit < x.highest)
                x = join_number(x, limit);
        }
    }
    return x;
}

/* The sign of 0 is 0. */
static oc_typing type_sign(const oc_typing *known, const oc_node *node) {
    oc_typing x = operand(known, node, 0);
    bool may_be_zero = x.type.kind != OC_DATATYPE_BIPOLAR && x.lowest <= 0 && x.highest >= 0;
    return oc_typing_of(oc_datatype_from_name(may_be_zero ? "TERNARY" : "BIPOLAR"));
}

/* Sums and products. */

static oc_typing scaled_by(oc_typing a, double factor) {
    double ends[] = {a.lowest * factor, a.highest * factor};
    return (oc_typing){a.type, fmin(ends[0], ends[1]), fmax(ends[0], ends[1])};
}

static oc_typing sum(oc_typing a, oc_typing b) {
    return (oc_typing){a.type, a.lowest + b.lowest, a.highest + b.highest};
}

static oc_typing product(oc_typing a, oc_typing b) {
    oc_typing low = scaled_by(a, b.lowest);
    oc_typing high = scaled_by(a, b.highest);
    return (oc_typing){a.type, fmin(low.lowest, high.lowest), fmax(low.highest, high.highest)};
}

/* Integers are given 32 bits, or 64 where the `result` may need them. */
static oc_typing accumulator(const oc_typing *known, const oc_node *node, oc_typing result,
                             bool is_whole) {
    bool is_signed = result.lowest < 0 || oc_node_is(node, "Sub");
    for (size_t i = 0; i < node->inputs.count; i++) {
        oc_datatype type = operand(known, node, i).type;
        if (!oc_node_input(node, i))
            continue;
        if (!is_evenly_spaced(type))
            return oc_untyped();
        is_whole &= oc_datatype_is_integer(type);
        is_signed |= oc_datatype_is_signed(type);
    }
    if (!is_whole)
        return oc_typing_of((oc_datatype){OC_DATATYPE_SCALED_INT, 32});

    oc_dtype dtype = oc_value_dtype(oc_node_output(node, 0));
    if (oc_dtype_is_numeric(dtype) &&
        (result.lowest < oc_dtype_lowest(dtype) || result.highest > oc_dtype_highest(dtype)))
        return oc_untyped();
    const double room_for_rounding = oc_dtype_is_integer(dtype) ? 1 : 1.01;
    double magnitude = room_for_rounding * fmax(-result.lowest, result.highest);
    for (int bits = 32; bits <= 64; bits *= 2)
        if (magnitude < ldexp(1, bits - is_signed))
            return (oc_typing){oc_datatype_integer(bits, is_signed), result.lowest, result.highest};
    return oc_untyped();
}

static oc_typing type_elementwise(const oc_typing *known, const oc_node *node) {
    oc_typing a = operand(known, node, 0);
    oc_typing b = scaled_by(operand(known, node, 1), oc_node_is(node, "Sub") ? -1 : 1);
    return accumulator(known, node, oc_node_is(node, "Mul") ? product(a, b) : sum(a, b), true);
}

static double longest(const oc_value *value, int64_t axis) {
    int64_t size = 0;
    return oc_dim_is_number(oc_value_dim(value, axis), &size) ? (double)size : INT32_MAX;
}

/* How many products go into one element of the result, at most. */
static double term_count(const oc_node *node) {
    const oc_value *a = oc_node_input(node, 0);
    const oc_value *b = oc_node_input(node, 1);
    if (oc_node_is(node, "MatMul"))
        return fmin(longest(a, -1), longest(b, -2));
    if (oc_node_is(node, "Gemm"))
        return fmin(longest(a, oc_node_int(node, "transA", 0) ? -2 : -1),
                    longest(b, oc_node_int(node, "transB", 0) != 0));
    double count = oc_value_rank(b) > 0 ? 1 : INFINITY;
    for (int64_t axis = 1; axis < oc_value_rank(b); axis++)
        count *= longest(b, axis);
    return count;
}

static oc_typing type_linear(const oc_typing *known, const oc_node *node) {
    double alpha = oc_node_float(node, "alpha", 1);
    double beta = oc_node_input(node, 2) ? oc_node_float(node, "beta", 1) : 0;
    oc_typing term = product(operand(known, node, 0), operand(known, node, 1));
    /* Padding and short axes leave terms out. */
    oc_typing result = product(term, (oc_typing){.highest = term_count(node)});
    result = scaled_by(result, alpha);
    if (beta != 0)
        result = sum(result, scaled_by(operand(known, node, 2), beta));
    return accumulator(known, node, result, alpha == floor(alpha) && beta == floor(beta));
}

static oc_typing type_popcount(const oc_node *node) {
    return (oc_typing){oc_datatype_integer(32, false), 0, longest(oc_node_input(node, 0), -1)};
}

/* For operators to which qonnx gives a type that is false, or none. */
static oc_typing type_float(const oc_node *node) {
    (void)node;
    return oc_untyped();
}

typedef struct {
    const char *domain, *op_types;
    oc_typing (*from_operands)(const oc_typing *known, const oc_node *node);
    oc_typing (*from_node)(const oc_node *node);
} rule;

static const rule rules[] = {
    {"", "Add Mul Sub", type_elementwise},
    {"", "Conv Gemm MatMul", type_linear},
    {"",
     "Expand Flatten Gather GatherElements GatherND Identity Reshape Slice Squeeze Tile Transpose "
     "Unsqueeze",
     type_move},
    {"", "GlobalMaxPool", type_global_max_pool},
    {"", "MaxPool", type_max_pool},
    {"", "Clip", type_clip},
    {"", "Concat", type_concat},
    {"", "Pad", type_pad},
    {"", "Resize Upsample", type_resize},
    {"", "Scatter ScatterElements ScatterND", type_scatter},
    {"", "Sign", type_sign},
    {"", "QuantizeLinear", NULL, oc_type_quantize_linear},
    {"", "DequantizeLinear", NULL, oc_type_dequantize_linear},
    {OC_QONNX, "IntQuant Quant", NULL, oc_type_int_quant},
    {OC_QONNX, "BipolarQuant", NULL, oc_type_bipolar_quant},
    {OC_QONNX, "FloatQuant", NULL, oc_type_float_quant},
    {OC_QONNX, "MultiThreshold", NULL, oc_type_multi_threshold},
    {OC_QONNX, "QuantAvgPool2d", NULL, oc_type_quantized_pool},
    {OC_QONNX, "Trunc", NULL, type_float},
    {OC_QONNX, "XnorPopcountMatMul", NULL, type_popcount},
    {OC_QONNX, "DebugMarker", type_move},
    {OC_QONNX, "MaxPoolNHWC", type_max_pool},
    {OC_QONNX, "Im2Col", type_im2col},
    {OC_CHANNELS_LAST, "AveragePool BatchNormalization", NULL, type_float},
    {OC_CHANNELS_LAST, "Conv", type_linear},
    {OC_CHANNELS_LAST, "MaxPool", type_max_pool},
};

static bool is_listed(const char *words, const char *word) {
    size_t size = strlen(word);
    for (const char *at = strstr(words, word); at; at = strstr(at + size, word))
        if ((at == words || at[-1] == ' ') && (at[size] == ' ' || at[size] == '\0'))
            return true;
    return false;
}

static const rule *rule_for(const oc_node *node) {
    for (size_t i = 0; node->schema && i < OC_COUNT(rules); i++)
        if (oc_node_is_in(node, rules[i].domain, node->op_type) &&
            is_listed(rules[i].op_types, node->op_type))
            return &rules[i];
    return NULL;
}

static bool has_required_operands(const oc_node *node) {
    for (size_t i = 0; i < node->schema->fewest_inputs; i++)
        if (!oc_node_input(node, i))
            return false;
    return oc_node_output(node, 0) != NULL;
}

/* Its annotation, unless its elements show that to be false. */
static oc_typing believed(const oc_value *value) {
    oc_datatype type = oc_value_datatype(value);
    const oc_tensor *constant = oc_stored_numbers(value);
    if (!type.kind || (constant && !oc_datatype_allows_tensor(type, constant)))
        type = (oc_datatype){OC_DATATYPE_FLOAT, oc_value_dtype(value) == OC_FLOAT16 ? 16 : 32};
    oc_typing typing = oc_typing_of(type);
    return constant && isfinite(typing.highest) ? oc_typing_measured(type, constant) : typing;
}

static void type_node(oc_typing *known, const oc_node *node, bool allow_scaled) {
    const rule *found = rule_for(node);
    if (found && has_required_operands(node) && !oc_node_has_reference(node))
        known[oc_node_output(node, 0)->id] =
            found->from_node ? found->from_node(node) : found->from_operands(known, node);
    for (size_t i = 0; i < node->outputs.count && !allow_scaled; i++) {
        const oc_value *result = node->outputs.items[i];
        if (result && is_scaled(known[result->id].type))
            known[result->id] = oc_untyped();
    }
}

void oc_model_infer_datatypes(const oc_model *model, bool allow_scaled, oc_datatype *types) {
    size_t count = model->values.count;
    oc_typing *known = oc_alloc((count + 1) * sizeof *known);
    for (size_t id = 0; id < count; id++)
        known[id] = believed(model->values.items[id]);
    OC_FOR_ALL_NODES(node, model)
        type_node(known, node, allow_scaled);
    for (size_t id = 0; id < count; id++)
        types[id] = known[id].type;
    free(known);
}
