/* ConvertToFloat16: stores and computes in float16 what can bear it. This approximates.
 *
 *     y = Relu(Conv(x, w))   ->   y = Cast<float>(Relu(Conv(Cast<float16>(x), w: float16)))
 *
 * Each node is rebuilt between Casts, and the next one looks through the Cast back. A region starts
 * only at a layer, so arithmetic on sizes, positions and masks stays exact. */
#include "onnxclean/emit.h"

#include <math.h>

enum { FIRST_OPSET = 7, SMALLEST_TABLE = 1024 };
static const double overflowing = 65520, vanishing = 0x1p-25;

typedef struct {
    oc_table *halves; /* by value id and graph */
    size_t converted;
} conversion;

/* The float16 value that `value` is a Cast of, or NULL. */
static oc_value *source_of(const oc_value *value) {
    const oc_node *cast = oc_made_by(value, "Cast");
    oc_value *source = cast ? oc_node_input(cast, 0) : NULL;
    return source && oc_value_dtype(source) == OC_FLOAT16 ? source : NULL;
}

static bool is_float(const oc_value *value) {
    return value && oc_value_dtype(value) == OC_FLOAT;
}

static bool is_wanted(const oc_node *node) {
    const oc_tensor *table =
        oc_node_is(node, "Gather") ? oc_value_constant(oc_node_input(node, 0)) : NULL;
    if (oc_node_class(node) == OC_LAYER || (table && oc_tensor_count(table) >= SMALLEST_TABLE))
        return true;
    for (size_t i = 0; i < oc_node_input_count(node); i++)
        if (is_float(oc_node_input(node, i)) && source_of(oc_node_input(node, i)))
            return true;
    return false;
}

/* A tiny weight may vanish, but an epsilon may not. */
static bool fits(const oc_tensor *tensor) {
    for (int64_t i = 0; tensor && i < oc_tensor_count(tensor); i++) {
        double size = fabs(oc_tensor_real(tensor, i));
        if ((isfinite(size) && size >= overflowing) ||
            (oc_tensor_count(tensor) == 1 && size > 0 && size <= vanishing))
            return false;
    }
    return true;
}

static oc_value *narrowed(oc_rewriter *rewriter, const oc_tensor *tensor) {
    oc_error error;
    oc_tensor *narrow = oc_tensor_new_converted(tensor, OC_FLOAT16, &error);
    return oc_adopt_constant(rewriter, "half", narrow, &error);
}

static oc_value *half_of(oc_rewriter *rewriter, const oc_node *reader, oc_value *value) {
    if (source_of(value))
        return source_of(value);
    const conversion *state = oc_rewriter_state(rewriter);
    const void *key[] = {value, oc_node_graph(reader)};
    if (!*oc_table_slot(state->halves, key, sizeof key)) {
        const oc_tensor *constant = oc_value_constant(value);
        if (!constant && oc_value_initializer(value))
            oc_note(rewriter, "weights that are also inputs are still stored in float; "
                              "run RemoveStaticGraphInputs first");
        oc_value *half =
            constant ? narrowed(rewriter, constant) : oc_cast_to(rewriter, value, OC_FLOAT16);
        *oc_table_slot(state->halves, key, sizeof key) = half;
    }
    return *oc_table_slot(state->halves, key, sizeof key);
}

static bool convert(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_node_has(node, OC_FLOAT16_SAFE) || oc_node_output_count(node) != 1 ||
        !is_float(oc_node_output(node, 0)) || !oc_value_use_count(oc_node_output(node, 0)) ||
        !is_wanted(node) || oc_option_lists(rewriter, "keep_operators", oc_node_op_type(node)))
        return false;
    if (oc_graph_opset(oc_node_graph(node), "") < FIRST_OPSET) {
        oc_note(rewriter, "nodes before opset 7 stay in float; run UpgradeOpset first");
        return false;
    }
    OC_FOR_INPUTS(input, node) {
        if (!oc_value_dtype(input))
            return oc_decline(rewriter, "the type of an input is not known");
        if (is_float(input) && !fits(oc_value_constant(input))) {
            oc_note(rewriter, "some %s nodes stay in float, as a constant would overflow or vanish",
                    oc_node_op_type(node));
            return false;
        }
    }
    oc_value **operands = oc_inputs_of(rewriter, node);
    for (size_t i = 0; i < oc_node_input_count(node); i++)
        if (is_float(operands[i]))
            operands[i] = half_of(rewriter, node, operands[i]);
    oc_node *copy = oc_emit_like(rewriter, node, operands, 1);
    ((conversion *)oc_rewriter_state(rewriter))->converted++;
    return oc_replace_result(rewriter, node,
                             oc_cast_to(rewriter, oc_result(rewriter, copy), OC_FLOAT));
}

static void run(oc_rewriter *rewriter) {
    conversion state = {oc_table_new(rewriter)};
    oc_apply_rules(rewriter, (const oc_rule[]){{"*", convert}, {0}}, 0, &state);
    if (!state.converted)
        return;
    oc_model_record_precision(oc_rewriter_model(rewriter), OC_FLOAT16,
                              oc_option_real(rewriter, "rtol"), oc_option_real(rewriter, "atol"));
    oc_note(rewriter,
            "%zu node%s now compute%s in float16, so results are approximate, and a value past "
            "65504 overflows; only your own data, by --data, can show if that matters",
            state.converted, state.converted == 1 ? "" : "s", state.converted == 1 ? "s" : "");
}

static void check_options(oc_rewriter *rewriter) {
    if (oc_option_real(rewriter, "rtol") < 0 || oc_option_real(rewriter, "atol") < 0)
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "a tolerance cannot be negative");
}

const oc_pass oc_convert_to_float16 = {
    OC_PASS_ABI,
    "ConvertToFloat16",
    "Store and compute in float16, with float inputs and outputs as before; this approximates",
    (const oc_option[]){
        {"keep_operators", OC_OPTION_OPERATORS, NULL, "operators that stay in float"},
        {"rtol", OC_OPTION_REAL, "0.01", "the relative tolerance at which the result is verified"},
        {"atol", OC_OPTION_REAL, "0.01", "the absolute one"},
        {0},
    },
    .run = run,
    .check_options = check_options,
};
