/* If. */
#include "ops/control/body.h"

static oc_graph *branch(oc_call *call, bool taken) {
    return oc_body(call, taken ? "then_branch" : "else_branch", 0, call->output_count);
}

static bool infer_if(oc_call *call) {
    if (!oc_expect_scalar(call, 0) || !branch(call, true) || !branch(call, false))
        return false;
    if (call->is_running)
        return true;

    oc_facts *results[2];
    for (int taken = 0; taken < 2; taken++) {
        results[taken] = OC_NEW_ARRAY(call->arena, oc_facts, call->output_count);
        call->driver->infer_graph(call, branch(call, taken), NULL, results[taken]);
    }
    const oc_tensor *condition = oc_input(call, 0);
    for (size_t i = 0; i < call->output_count; i++) {
        if (condition && oc_has_output(call, i)) {
            const oc_facts *result = &results[oc_tensor_int(condition, 0)][i];
            call->outputs[i] =
                (oc_operand){result->type, oc_tensor_retain(result->constant), result->elements};
        } else {
            oc_set_output_type(call, i,
                               oc_type_join(call->arena, results[0][i].type, results[1][i].type));
        }
    }
    return true;
}

static bool run_if(oc_call *call) {
    oc_datum **results = OC_NEW_ARRAY(call->arena, oc_datum *, call->output_count);
    const oc_graph *taken = branch(call, oc_tensor_int(oc_input(call, 0), 0));
    if (!call->driver->run_graph(call, taken, NULL, results))
        return false;
    for (size_t i = 0; i < call->output_count; i++)
        oc_output_datum(call, i, results[i]);
    return true;
}

const oc_operator oc_if_ops[] = {
    OC_OP("If", OC_CONTROL_FLOW, infer_if, run_if, OC_ANY_RANK),
    {0},
};
