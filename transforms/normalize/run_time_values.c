/* Three passes for importers that know a model only as layers between its inputs and outputs. Each
 * adds nodes that simplify would remove, so they come last.
 *
 *     ComputeConstantOutputs   y = c                ->   y = Sub(c, Cast(Less(s, s))), s of an
 * input ReadUnusedInputs         (x)                  ->   (x) { unused = Identity(x) }
 *     WidenConstants           <bool c> Where(c, ...)   ->   <int32 w> Where(Cast(w), ...) */
#include "onnxclean/emit.h"

enum { FIRST_OPSET = 11 };

static oc_graph *main_graph(const oc_rewriter *rewriter) {
    return oc_model_graph(oc_rewriter_model(rewriter));
}

/* Runtimes lack an Identity or a Cast for the types from bfloat16 on, and a Cast to some of them
 * saturates. */
static bool holds_numbers(const oc_value *value) {
    oc_dtype dtype = oc_value_dtype(value);
    return oc_type_kind(oc_value_type(value)) == OC_KIND_TENSOR && dtype < OC_BFLOAT16 &&
           (oc_dtype_is_float(dtype) || oc_dtype_is_integer(dtype) || dtype == OC_BOOL);
}

static bool is_fed(const oc_value *input) {
    return !oc_value_initializer(input) && holds_numbers(input);
}

static oc_value *append(oc_graph *graph, const char *op_type, oc_value *a, oc_value *b) {
    oc_node *node = oc_graph_add_node(graph, NULL, "", op_type, b ? 2 : 1, (oc_value *[]){a, b}, 1);
    return oc_node_output(node, 0);
}

static oc_value *append_cast(oc_graph *graph, oc_value *value, oc_dtype dtype) {
    oc_value *cast = append(graph, "Cast", value, NULL);
    oc_node_set_int(oc_value_producer(cast), "to", dtype);
    return cast;
}

/* No number is less than itself, not even NaN. */
static oc_value *computed_false(oc_graph *graph, oc_value *input) {
    oc_value *floats =
        oc_value_dtype(input) == OC_FLOAT ? input : append_cast(graph, input, OC_FLOAT);
    oc_value *sum = append(graph, "ReduceSum", floats, NULL);
    oc_node_set_int(oc_value_producer(sum), "keepdims", 0);
    return append(graph, "Less", sum, sum);
}

/* Runtimes subtract few types. These hold every number of the given one. */
static oc_dtype type_to_subtract(oc_dtype dtype) {
    switch (dtype) {
    case OC_FLOAT:
    case OC_DOUBLE:
    case OC_INT32:
    case OC_INT64: return dtype;
    case OC_UINT32:
    case OC_UINT64: return OC_INT64;
    default: return OC_FLOAT;
    }
}

static void compute_output(oc_rewriter *rewriter, oc_value *output, oc_value *never) {
    oc_graph *graph = main_graph(rewriter);
    oc_dtype dtype = oc_value_dtype(output), wide = type_to_subtract(dtype);
    oc_value *stored = oc_graph_add_initializer(graph, "value", oc_value_constant(output));
    oc_value *numbers = wide == dtype ? stored : append_cast(graph, stored, wide);
    oc_value *zero = append_cast(graph, never, wide);
    oc_value *result = append(graph, dtype == OC_BOOL ? "Greater" : "Sub", numbers, zero);
    if (wide != dtype && dtype != OC_BOOL)
        result = append_cast(graph, result, dtype);
    /* Its other readers may need a constant, and come earlier. */
    oc_value_redirect_readers(output, stored);
    oc_replace(rewriter, output, result);
    oc_rewriter_commit(rewriter);
}

static void compute_constant_outputs(oc_rewriter *rewriter) {
    oc_graph *graph = main_graph(rewriter);
    oc_value *source = NULL, *never = NULL;
    OC_FOR_GRAPH_INPUTS(input, graph)
        source = !source && is_fed(input) ? input : source;
    if (!source || oc_graph_opset(graph, "") < FIRST_OPSET)
        return;
    OC_FOR_GRAPH_OUTPUTS(output, graph) {
        if (!oc_value_initializer(output) || oc_value_is_input(output) || !holds_numbers(output))
            continue;
        never = never ? never : computed_false(graph, source);
        compute_output(rewriter, output, never);
    }
}

static void read_unused_inputs(oc_rewriter *rewriter) {
    oc_graph *graph = main_graph(rewriter);
    OC_FOR_GRAPH_INPUTS(input, graph) {
        if (is_fed(input) && oc_value_use_count(input) == 0 && oc_graph_opset(graph, "") > 0) {
            append(graph, "Identity", input, NULL);
            oc_rewriter_spare_new_nodes(rewriter);
            oc_rewriter_commit(rewriter);
        }
    }
}

static bool is_narrow(oc_dtype dtype) {
    return dtype == OC_BOOL || dtype == OC_UINT8 || dtype == OC_INT16 || dtype == OC_UINT16;
}

static bool widen_constants(oc_rewriter *rewriter, oc_node *node) {
    bool changed = false;
    for (size_t i = 0; !oc_node_has(node, OC_QUANTIZES) && i < oc_node_input_count(node); i++) {
        const oc_value *input = oc_node_input(node, i);
        if (!input || !oc_value_initializer(input) || !oc_value_constant(input) ||
            !is_narrow(oc_value_dtype(input)))
            continue;
        oc_error error;
        oc_tensor *wide = oc_tensor_new_converted(oc_value_constant(input), OC_INT32, &error);
        oc_value *stored = oc_adopt_constant(rewriter, oc_value_name(input), wide, &error);
        oc_node_set_input(node, i, oc_cast_to(rewriter, stored, oc_value_dtype(input)));
        changed = true;
    }
    return changed;
}

const oc_pass oc_compute_constant_outputs = {
    OC_PASS_ABI,
    "ComputeConstantOutputs",
    "Have each constant output computed, by subtracting a zero that comes from an input",
    .run = compute_constant_outputs,
};

const oc_pass oc_read_unused_inputs = {
    OC_PASS_ABI,
    "ReadUnusedInputs",
    "Have an Identity read each input that nothing reads",
    .run = read_unused_inputs,
};

const oc_pass oc_widen_constants = {
    OC_PASS_ABI,
    "WidenConstants",
    "Store constants of bool, uint8, int16 and uint16 as int32, with a Cast behind them",
    .rules = (const oc_rule[]){{"*", widen_constants}, {0}},
};
