/* SequenceMap. Sequences are walked in step, and tensors are passed whole to every iteration. */
#include "ops/control/body.h"

static oc_graph *body_of(oc_call *call) {
    return oc_body(call, "body", call->input_count, call->output_count);
}

/* A symbol of the body may stand for another size in each item. */
static oc_dim if_number(void *context, oc_dim dim) {
    (void)context;
    return oc_dim_is_number(dim, NULL) ? dim : oc_dim_unknown();
}

static bool infer_sequence_map(oc_call *call) {
    oc_graph *body = body_of(call);
    if (!body || call->is_running)
        return body != NULL;
    const oc_type **inputs = OC_NEW_ARRAY(call->arena, const oc_type *, call->input_count);
    for (size_t i = 0; i < call->input_count; i++) {
        const oc_type *type = call->inputs[i].type;
        inputs[i] = type->kind == OC_KIND_SEQUENCE ? type->element : type;
    }
    const oc_facts *results = oc_infer_iterations(call, body, inputs, 0, 0, 0);
    for (size_t i = 0; i < call->output_count; i++)
        oc_set_output_type(
            call, i,
            oc_type_new_container(call->arena, OC_KIND_SEQUENCE, OC_UNDEFINED,
                                  oc_type_map(call->arena, results[i].type, if_number, NULL)));
    return true;
}

static bool run_sequence_map(oc_call *call) {
    size_t length = oc_datum_count(oc_input_datum(call, 0));
    for (size_t i = 1; i < call->input_count; i++)
        if (!oc_input(call, i) && oc_datum_count(oc_input_datum(call, i)) != length)
            return oc_call_fail(call, "its sequences differ in length");

    oc_datum **inputs = OC_NEW_ARRAY(call->arena, oc_datum *, call->input_count);
    oc_data *outputs = OC_NEW_ARRAY(call->arena, oc_data, call->output_count);
    bool ok = true;
    for (size_t item = 0; ok && item < length; item++) {
        for (size_t i = 0; i < call->input_count; i++) {
            oc_datum *input = oc_input_datum(call, i);
            inputs[i] = oc_input(call, i) ? input : oc_datum_item(input, item);
        }
        ok = oc_iterate(call, body_of(call), inputs, 0, 0, outputs);
    }
    for (size_t i = 0; i < call->output_count; i++) {
        oc_output_datum(call, i, oc_datum_new_sequence(outputs[i].count, outputs[i].items));
        oc_data_release(&outputs[i]);
    }
    return ok;
}

const oc_operator oc_sequence_map_ops[] = {
    OC_OP("SequenceMap", OC_CONTROL_FLOW, infer_sequence_map, run_sequence_map, OC_ANY_RANK),
    {0},
};
