/* Gives the inputs and outputs the narrow type, once the nodes have it. */
#include "mix.h"
#include "onnxclean/emit.h"

static bool may_narrow(const oc_mix *mix, const char *noun, const oc_value *port,
                       const oc_value *former) {
    const oc_type *declared = oc_value_declared_type(port);
    const char *detail = NULL;
    if (!declared || oc_type_kind(declared) != OC_KIND_TENSOR ||
        oc_type_dtype(declared) != OC_FLOAT)
        return false;
    if (oc_value_is_input(port) && oc_value_initializer(port))
        detail = "it has a stored value";
    else if (oc_value_is_input(port) && oc_value_is_output(port))
        detail = "it is both an input and an output";
    else if (oc_graph_opset(oc_value_graph(port), "") < OC_FIRST_WITH_BROADCASTING)
        detail = "the opset is too old";
    else if (!oc_value_hindrance(mix, former, &detail))
        return true;
    oc_note(mix->rewriter, "%s '%s' stays in float: %s", noun, oc_value_name(port), detail);
    return false;
}

static oc_node *add_cast(oc_value *value, oc_node *before) {
    oc_node *cast = oc_graph_add_node(oc_value_graph(value), before, "", "Cast", 1, &value, 1);
    oc_node_set_int(cast, "to", OC_FLOAT);
    return cast;
}

static void narrow_input(const oc_mix *mix, oc_value *input) {
    const oc_type *type = oc_value_declared_type(input);
    oc_graph *graph = oc_value_graph(input);
    oc_node *cast = add_cast(input, oc_graph_first_node(graph));
    oc_value_redirect_readers(input, oc_node_output(cast, 0));
    oc_node_set_input(cast, 0, input);
    oc_value_retype_input(input, oc_tensor_type(oc_graph_model(graph), mix->dtype,
                                                oc_type_rank(type), oc_type_dims(type)));
}

/* The output's name goes to a Cast of its own, and other readers keep the float. */
static void narrow_output(const oc_mix *mix, oc_value *output) {
    oc_node *cast = add_cast(output, NULL);
    oc_value *narrow = oc_node_output(cast, 0);
    oc_replace(mix->rewriter, output, narrow);
    oc_value_redirect_readers(narrow, output);
    oc_node_set_int(cast, "to", mix->dtype);
    oc_value_convert_output(narrow, mix->dtype);
}

static bool drop_round_trip(oc_rewriter *rewriter, oc_node *cast) {
    const oc_mix *mix = oc_rewriter_state(rewriter);
    oc_value *source = oc_narrow_source(mix, oc_node_input(cast, 0));
    return source && oc_node_id(cast) >= mix->node_ids &&
           oc_value_dtype(oc_node_output(cast, 0)) == mix->dtype &&
           oc_replace_result(rewriter, cast, source);
}

size_t oc_narrow_interface(oc_mix *mix, oc_value *const *former_outputs) {
    oc_graph *graph = oc_model_graph(oc_rewriter_model(mix->rewriter));
    size_t count = 0;
    for (size_t i = 0; i < oc_graph_output_count(graph); i++) {
        if (may_narrow(mix, "output", oc_graph_output(graph, i), former_outputs[i])) {
            narrow_output(mix, oc_graph_output(graph, i));
            count++;
        }
    }
    OC_FOR_GRAPH_INPUTS(input, graph) {
        if (may_narrow(mix, "input", input, input)) {
            narrow_input(mix, input);
            count++;
        }
    }
    if (count && oc_infer_or_fail(mix->rewriter)) {
        oc_rewriter_commit(mix->rewriter);
        oc_apply_rules(mix->rewriter, (const oc_rule[]){{"Cast", drop_round_trip}, {0}}, 0, mix);
    }
    return count;
}
