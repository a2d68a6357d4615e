/* Loop. Its body takes the iteration's number, the condition and the carried values. It gives the
 * condition, the carried values, and then the values to be stacked. */
#include "ops/control/body.h"

enum { TRIP_COUNT, CONDITION, FIRST_CARRIED };

static size_t carried_count(const oc_call *call) {
    return call->input_count > FIRST_CARRIED ? call->input_count - FIRST_CARRIED : 0;
}

static oc_graph *body_of(oc_call *call) {
    if (call->output_count >= carried_count(call))
        return oc_body(call, "body", FIRST_CARRIED + carried_count(call), 1 + call->output_count);
    oc_call_fail(call, "it has fewer outputs than carried values");
    return NULL;
}

/* Some exporters declare the number and the condition as [1], and runtimes oblige them. */
static int64_t rank_expected_by(const oc_graph *body, size_t input) {
    const oc_type *declared = oc_graph_input(body, input)->label.declared;
    return declared && declared->rank == 1;
}

static bool is_true(const oc_tensor *condition) {
    return condition && condition->dtype == OC_BOOL && condition->count == 1 &&
           oc_tensor_int(condition, 0);
}

static bool never_stops_early(const oc_call *call, const oc_graph *body) {
    const oc_value *condition = oc_graph_output(body, 0);
    while (oc_node_is(condition->producer, "Identity"))
        condition = oc_node_input(condition->producer, 0);
    /* While running, the facts inside a function may be those of another call. */
    bool has_facts = !(call->is_running && call->frame);
    return (!oc_has_input(call, CONDITION) || is_true(oc_input(call, CONDITION))) &&
           (condition == oc_graph_input(body, CONDITION) ||
            (has_facts && is_true(condition->facts.constant)));
}

static bool infer_loop(oc_call *call) {
    oc_graph *body = body_of(call);
    if (!body || !oc_expect_scalar(call, TRIP_COUNT) || !oc_expect_scalar(call, CONDITION))
        return false;
    if (call->is_running)
        return true;

    size_t carried = carried_count(call);
    oc_dim one = oc_dim_of(1);
    const oc_type **inputs = OC_NEW_ARRAY(call->arena, const oc_type *, body->inputs.count);
    for (size_t i = 0; i < body->inputs.count; i++)
        inputs[i] = i >= FIRST_CARRIED
                        ? call->inputs[i].type
                        : oc_type_new_tensor(call->arena, i == CONDITION ? OC_BOOL : OC_INT64,
                                             rank_expected_by(body, i), &one);
    oc_infer_iterations(call, body, inputs, FIRST_CARRIED, 1, carried);

    oc_list limit = oc_call_list(call, TRIP_COUNT, NULL);
    oc_dim trips = limit.count == 1 && never_stops_early(call, body)
                       ? oc_dim_max(limit.items[0], oc_dim_of(0))
                       : oc_dim_unknown();
    for (size_t i = 0; i < call->output_count; i++) {
        const oc_type *result = oc_type_collected(call, oc_graph_output(body, 1 + i), trips);
        oc_set_output_type(call, i,
                           i < carried ? inputs[FIRST_CARRIED + i]
                                       : oc_type_stacked(call, result, 0, trips));
    }
    return true;
}

static bool set_counter(oc_call *call, const oc_graph *body, oc_datum **inputs, size_t index,
                        oc_dtype dtype, int64_t value) {
    oc_tensor *tensor =
        oc_call_new_tensor(call, dtype, rank_expected_by(body, index), (int64_t[]){1});
    if (tensor)
        oc_tensor_write(tensor, 0, 1, OC_INT64, &value);
    oc_datum_release(inputs[index]);
    return (inputs[index] = oc_datum_adopting(tensor)) != NULL;
}

static bool iterate_all(oc_call *call, const oc_graph *body, oc_datum **inputs, oc_data *stacked) {
    const oc_tensor *limit = oc_input(call, TRIP_COUNT);
    int64_t trips = limit ? oc_tensor_int(limit, 0) : INT64_MAX;
    bool goes_on = !oc_has_input(call, CONDITION) || is_true(oc_input(call, CONDITION));
    /* One that cannot end in time is refused at once. A budget past 2^31 means to try anyway. */
    if (never_stops_early(call, body) && !oc_expect_iterations(call, oc_min(trips, INT32_MAX)))
        return false;
    for (int64_t trip = 0; trip < trips; trip++) {
        if (!goes_on)
            return oc_has_input(call, CONDITION) ||
                   oc_call_unsupported(call, "it has no condition, yet its body asks to stop: ONNX "
                                             "says to go on, and runtimes stop");
        if (!set_counter(call, body, inputs, TRIP_COUNT, OC_INT64, trip) ||
            !set_counter(call, body, inputs, CONDITION, OC_BOOL, true) ||
            !oc_iterate(call, body, inputs, CONDITION, 1 + carried_count(call), stacked))
            return false;
        const oc_tensor *condition = oc_datum_tensor(inputs[CONDITION]);
        if (!condition || condition->dtype != OC_BOOL || condition->count != 1)
            return oc_call_fail(call, "its body's first output is not a single bool");
        goes_on = is_true(condition);
    }
    return true;
}

static bool run_loop(oc_call *call) {
    const oc_graph *body = body_of(call);
    size_t carried = carried_count(call);
    oc_data inputs = {OC_NEW_ARRAY(call->arena, oc_datum *, body->inputs.count),
                      body->inputs.count};
    for (size_t i = FIRST_CARRIED; i < inputs.count; i++)
        inputs.items[i] = oc_datum_retain(oc_input_datum(call, i));
    oc_data *stacked = OC_NEW_ARRAY(call->arena, oc_data, call->output_count - carried);

    bool ok = iterate_all(call, body, inputs.items, stacked);
    for (size_t i = 0; ok && i < call->output_count; i++) {
        oc_datum *result = i < carried ? oc_datum_retain(inputs.items[FIRST_CARRIED + i])
                                       : oc_stack(call, &stacked[i - carried], 0, false,
                                                  oc_graph_output(body, 1 + i));
        oc_output_datum(call, i, result);
        ok = result != NULL;
    }
    oc_data_release(&inputs);
    for (size_t i = carried; i < call->output_count; i++)
        oc_data_release(&stacked[i - carried]);
    return ok;
}

const oc_operator oc_loop_ops[] = {
    OC_OP("Loop", OC_CONTROL_FLOW, infer_loop, run_loop, OC_ANY_RANK, .work = oc_no_work),
    {0},
};
