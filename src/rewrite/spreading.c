/* Whether a node's data may hold a NaN or an infinity although the model's inputs are ordinary.
 *
 * Models make those on purpose, as in a mask of -inf or the Log of a 0 that a Where then drops.
 * They do not send them through a layer, which would spread them as well, so the walk ends there.
 */
#include "onnxclean/match.h"
#include "rewrite/rewriter.h"

#include <math.h>

static bool has_only(const oc_value *value, double lowest) {
    const oc_tensor *tensor = oc_value_constant(value);
    oc_extremes all = tensor ? oc_tensor_extremes(tensor) : (oc_extremes){.may_be_nan = true};
    return !all.may_be_nan && all.low > lowest && all.high < INFINITY;
}

/* A positive constant, or a divisor in the forms that normalizations and Softmax give it. */
static bool is_kept_above_zero(const oc_value *value) {
    static const char *const keeping[] = {"Cast", "ReduceSum", "Reshape",
                                          "Sqrt", "Transpose", NULL};
    while (oc_node_is_any(value->producer, keeping) && !oc_value_constant(value))
        value = oc_node_input(value->producer, 0);
    const oc_node *node = value->producer;
    return has_only(value, 0) || oc_node_is(node, "Exp") ||
           (oc_node_is(node, "Add") &&
            (has_only(oc_node_input(node, 0), 0) || has_only(oc_node_input(node, 1), 0)));
}

static bool may_meet_pole(const oc_node *node) {
    static const char *const bounded[] = {"Acos", "Acosh", "Asin", "Atanh", "Mod", NULL};
    static const char *const positive[] = {"Log", "Reciprocal", "Sqrt", NULL};
    double power = 0;
    if (oc_node_is(node, "Pow") && oc_is_uniform(oc_node_input(node, 1), &power) && power >= 0 &&
        power == floor(power))
        return false;
    if (oc_node_is(node, "Div"))
        return !is_kept_above_zero(oc_node_input(node, 1));
    return oc_node_is_any(node, positive) || oc_node_is(node, "Pow")
               ? !is_kept_above_zero(oc_node_input(node, 0))
               : oc_node_is_any(node, bounded);
}

static bool ends_walk(const oc_node *node) {
    return oc_node_weights(node) || oc_node_class(node) == OC_NORMALIZATION ||
           oc_node_is(node, "Exp") || oc_node_is(node, "Softmax");
}

bool oc_may_read_non_finite(const oc_node *reader) {
    enum { MOST_VISITS = 1024 };
    oc_arena arena = {0};
    oc_map seen = {0};
    OC_VECTOR(const oc_node *) pending = {0};
    OC_PUSH(&arena, pending, reader);
    /* 16 bits overflow on ordinary data. */
    bool is_found = oc_value_dtype(oc_node_input(reader, 0)) == OC_FLOAT16;
    for (size_t next = 0; next < pending.count && next < MOST_VISITS && !is_found; next++) {
        OC_FOR_INPUTS(input, pending.items[next]) {
            const oc_node *maker = input->producer;
            if (!oc_dtype_is_float(oc_value_dtype(input)))
                continue;
            if (oc_value_constant(input))
                is_found |= !has_only(input, -INFINITY);
            else if (maker && (may_meet_pole(maker) || oc_node_subgraph(maker, 0)))
                is_found = true;
            else if (maker && !ends_walk(maker) && oc_add_address(&arena, &seen, maker))
                OC_PUSH(&arena, pending, maker);
        }
    }
    oc_arena_clear(&arena);
    return is_found;
}
