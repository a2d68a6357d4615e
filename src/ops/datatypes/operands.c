/* The datatypes of results that follow from those of the operands. */
#include "base/text.h"
#include "ops/datatypes/typing.h"
#include "ops/ranges/window.h"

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
    if (oc_is_scaled(type))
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
    if (oc_is_scaled(a.type))
        return number == 0 ? a : oc_untyped();
    if (oc_datatype_allows(a.type, number))
        return join(a, (oc_typing){a.type, number, number});
    return number == floor(number)
               ? join(a, (oc_typing){oc_datatype_spanning(number, number), number, number})
               : oc_untyped();
}

/* A constant counts for its elements, since it seldom has an annotation. */
static oc_typing join_input(oc_typing a, const oc_node *node, const oc_typing *inputs,
                            size_t index) {
    const oc_value *value = oc_node_input(node, index);
    const oc_tensor *constant = oc_stored_numbers(value);
    if (!constant || inputs[index].type.kind != OC_DATATYPE_FLOAT)
        return value ? join(a, inputs[index]) : a;
    for (int64_t i = 0; i < oc_tensor_count(constant) && a.type.kind != OC_DATATYPE_FLOAT; i++)
        a = join_number(a, oc_tensor_real(constant, i));
    return a;
}

oc_typing oc_typing_kept(const oc_node *node, const oc_typing *inputs) {
    (void)node;
    return inputs[0];
}

/* The maximum of no elements is the lowest number of the element type. */
oc_typing oc_typing_max_pool(const oc_node *node, const oc_typing *inputs) {
    oc_arena arena = {0};
    oc_window window;
    bool may_miss = !oc_node_window(&arena, node, NULL, &window) || oc_window_may_miss(&window);
    oc_arena_clear(&arena);
    return may_miss ? oc_untyped() : inputs[0];
}

oc_typing oc_typing_global_max_pool(const oc_node *node, const oc_typing *inputs) {
    const oc_value *x = oc_node_input(node, 0);
    bool is_filled = oc_value_rank(x) != OC_UNKNOWN_RANK;
    for (int64_t axis = 2; axis < oc_value_rank(x); axis++)
        is_filled &= oc_dim_differs(oc_value_dim(x, axis), oc_dim_of(0));
    return is_filled ? inputs[0] : oc_untyped();
}

oc_typing oc_typing_concat(const oc_node *node, const oc_typing *inputs) {
    oc_typing typing = inputs[0];
    for (size_t i = 1; i < node->inputs.count; i++)
        typing = join_input(typing, node, inputs, i);
    return typing;
}

oc_typing oc_typing_scatter(const oc_node *node, const oc_typing *inputs) {
    const char *reduction = oc_node_string(node, "reduction", "none");
    if (!oc_same(reduction, "none") && !oc_same(reduction, "max") && !oc_same(reduction, "min"))
        return oc_untyped();
    return join_input(inputs[0], node, inputs, 2);
}

oc_typing oc_typing_pad(const oc_node *node, const oc_typing *inputs) {
    oc_typing x = inputs[0];
    const oc_tensor *stored = oc_stored_numbers(oc_node_input(node, 1));
    const oc_attr *stated = oc_node_attr(node, "pads");
    bool grows = stored ? oc_typing_measured(x.type, stored).highest > 0
                        : !stated || oc_lists_above(stated, 0);
    if (!grows || !oc_same(oc_node_string(node, "mode", "constant"), "constant"))
        return x;
    return oc_node_input(node, 2) ? join_input(x, node, inputs, 2)
                                  : join_number(x, oc_node_float(node, "value", 0));
}

oc_typing oc_typing_im2col(const oc_node *node, const oc_typing *inputs) {
    oc_typing x = inputs[0];
    return oc_lists_above(oc_node_attr(node, "pad_amount"), 0)
               ? join_number(x, (double)oc_node_int(node, "pad_value", 0))
               : x;
}

oc_typing oc_typing_resize(const oc_node *node, const oc_typing *inputs) {
    if (!oc_same(oc_node_string(node, "mode", "nearest"), "nearest"))
        return oc_untyped();
    oc_typing x = inputs[0];
    return oc_same(oc_node_string(node, "coordinate_transformation_mode", ""), "tf_crop_and_resize")
               ? join_number(x, oc_node_float(node, "extrapolation_value", 0))
               : x;
}

/* A limit shows in the result only if some element can pass it. */
oc_typing oc_typing_clip(const oc_node *node, const oc_typing *inputs) {
    static const char *const limits[] = {"min", "max"};
    oc_typing x = inputs[0];
    for (size_t side = 0; side < OC_COUNT(limits); side++) {
        const oc_value *value = oc_node_input(node, 1 + side);
        const oc_tensor *constant = oc_stored_numbers(value);
        if (value && !(constant && oc_tensor_count(constant) == 1)) {
            x = join_input(x, node, inputs, 1 + side);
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
oc_typing oc_typing_sign(const oc_node *node, const oc_typing *inputs) {
    (void)node;
    oc_typing x = inputs[0];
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
static oc_typing accumulator(const oc_node *node, const oc_typing *inputs, oc_typing result,
                             bool is_whole, bool is_signed) {
    is_signed |= result.lowest < 0;
    for (size_t i = 0; i < node->inputs.count; i++) {
        oc_datatype type = inputs[i].type;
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

oc_typing oc_typing_add(const oc_node *node, const oc_typing *inputs) {
    return accumulator(node, inputs, sum(inputs[0], inputs[1]), true, false);
}

oc_typing oc_typing_sub(const oc_node *node, const oc_typing *inputs) {
    return accumulator(node, inputs, sum(inputs[0], scaled_by(inputs[1], -1)), true, true);
}

oc_typing oc_typing_mul(const oc_node *node, const oc_typing *inputs) {
    return accumulator(node, inputs, product(inputs[0], inputs[1]), true, false);
}

static double longest(oc_dim size, double if_open) {
    int64_t number = 0;
    return oc_dim_is_number(size, &number) ? (double)number : if_open;
}

oc_typing oc_typing_layer(const oc_node *node, const oc_typing *inputs) {
    double alpha = oc_node_float(node, "alpha", 1);
    double beta = oc_node_input(node, 2) ? oc_node_float(node, "beta", 1) : 0;
    oc_typing term = product(inputs[0], inputs[1]);
    /* Padding and short axes leave terms out. */
    double count = longest(oc_op_of(node)->multiply_adds(node),
                           oc_node_has(node, OC_SLIDES) ? INFINITY : INT32_MAX);
    oc_typing result = product(term, (oc_typing){.highest = count});
    result = scaled_by(result, alpha);
    if (beta != 0)
        result = sum(result, scaled_by(inputs[2], beta));
    return accumulator(node, inputs, result, alpha == floor(alpha) && beta == floor(beta), false);
}

oc_typing oc_typing_popcount(const oc_node *node, const oc_typing *inputs) {
    (void)inputs;
    return (oc_typing){oc_datatype_integer(32, false), 0,
                       longest(oc_terms_of_product(node), INT32_MAX)};
}

/* For operators to which qonnx gives a type that is false, or none. */
oc_typing oc_typing_float(const oc_node *node, const oc_typing *inputs) {
    (void)node, (void)inputs;
    return oc_untyped();
}
