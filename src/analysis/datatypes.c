/* Infers the datatype of every value: the one that qonnx gives, or a wider one where the value can
 * leave that. What is annotated is believed of inputs, and of operators that have no rule. */
#include "ops/datatypes/typing.h"

#include <math.h>
#include <stdlib.h>

static bool has_required_operands(const oc_node *node, const oc_operator *op) {
    for (size_t i = 0; i < (node->schema ? node->schema->fewest_inputs : op->required_inputs); i++)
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

/* `known` holds the typings so far, by value id. */
static void type_node(oc_typing *known, const oc_node *node, bool allow_scaled) {
    const oc_operator *op = oc_op_of(node);
    if (op && op->datatype && has_required_operands(node, op) && !oc_node_has_reference(node)) {
        oc_typing *inputs = oc_alloc((node->inputs.count + 1) * sizeof *inputs);
        for (size_t i = 0; i < node->inputs.count; i++)
            inputs[i] = oc_node_input(node, i) ? known[oc_node_input(node, i)->id] : oc_untyped();
        known[oc_node_output(node, 0)->id] = op->datatype(node, inputs);
        free(inputs);
    }
    for (size_t i = 0; i < node->outputs.count && !allow_scaled; i++) {
        const oc_value *result = node->outputs.items[i];
        if (result && oc_is_scaled(known[result->id].type))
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
