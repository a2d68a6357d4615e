/* Scan. Its first version is a batch of scans: every operand has a batch axis in front, and the
 * first input gives each scan its own length. */
#include "ops/control/body.h"

typedef struct {
    oc_graph *body;
    bool is_batched;
    size_t first_input, state_count, input_count, output_count;
} scan;

static bool read_scan(oc_call *call, scan *s) {
    bool is_batched = call->version < 9;
    int64_t inputs = (int64_t)call->input_count - is_batched;
    int64_t scanned = oc_call_int(call, "num_scan_inputs", 0);
    *s = (scan){NULL, is_batched, is_batched, 0, (size_t)inputs, call->output_count};
    if (scanned < 1 || scanned > inputs || inputs - scanned > (int64_t)call->output_count)
        return oc_call_fail(call, "num_scan_inputs does not fit its inputs and outputs");
    s->state_count = (size_t)(inputs - scanned);
    return (s->body = oc_body(call, "body", s->input_count, s->output_count)) != NULL;
}

/* The entry of a per-operand attribute for the operand `index`, states included. */
static int64_t entry(const oc_call *call, const scan *s, const char *name, size_t index) {
    const oc_attr *attr = oc_call_attr(call, name);
    index -= s->state_count;
    return index < oc_attr_count(attr) ? attr->ints[index] : 0;
}

/* Takes an axis off `type`, whose size must agree with `size`. */
static bool take_axis(oc_call *call, const oc_type **type, int64_t axis, oc_dim *size) {
    if ((*type)->rank == OC_UNKNOWN_RANK)
        return true;
    if (!oc_call_axis(call, axis, (*type)->rank, &axis) ||
        !oc_unify(call, "the lengths scanned", *size, (*type)->dims[axis], size))
        return false;
    *type = oc_type_sliced(call, *type, axis);
    return true;
}

static bool infer_scan(oc_call *call) {
    scan s;
    if (!read_scan(call, &s))
        return false;
    oc_dim batch = oc_dim_unknown();
    oc_dim length = oc_dim_unknown();
    const oc_type **inputs = OC_NEW_ARRAY(call->arena, const oc_type *, s.input_count);
    for (size_t i = 0; i < s.input_count; i++) {
        inputs[i] = call->inputs[s.first_input + i].type;
        if ((s.is_batched && !take_axis(call, &inputs[i], 0, &batch)) ||
            (i >= s.state_count &&
             !take_axis(call, &inputs[i], entry(call, &s, "scan_input_axes", i), &length)))
            return false;
    }
    if (s.is_batched && !oc_expect_broadcast_to(call, 0, 1, &batch))
        return false;
    if (call->is_running)
        return true;

    oc_infer_iterations(call, s.body, inputs, 0, 0, s.state_count);
    for (size_t i = 0; i < s.output_count; i++) {
        const oc_type *type = i < s.state_count
                                  ? inputs[i]
                                  : oc_type_collected(call, oc_graph_output(s.body, i), length);
        if (i >= s.state_count) {
            int64_t axis = entry(call, &s, "scan_output_axes", i);
            if (type->rank != OC_UNKNOWN_RANK && !oc_call_axis(call, axis, type->rank + 1, &axis))
                return false;
            type = oc_type_stacked(call, type, axis, length);
        }
        oc_set_output_type(call, i, s.is_batched ? oc_type_stacked(call, type, 0, batch) : type);
    }
    return true;
}

static int64_t input_axis(const oc_call *call, const scan *s, size_t index,
                          const oc_tensor *input) {
    int64_t axis = entry(call, s, "scan_input_axes", index);
    return axis < 0 ? axis + input->rank : axis;
}

static bool slice_inputs(oc_call *call, const scan *s, oc_datum *const *operands, int64_t step,
                         int64_t steps, oc_datum **inputs) {
    for (size_t i = s->state_count; i < s->input_count; i++) {
        const oc_tensor *whole = oc_datum_tensor(operands[i]);
        bool reversed = entry(call, s, s->is_batched ? "directions" : "scan_input_directions", i);
        oc_datum_release(inputs[i]);
        inputs[i] = oc_new_part(call, whole, input_axis(call, s, i, whole),
                                reversed ? steps - 1 - step : step, 1, true);
        if (!inputs[i])
            return false;
    }
    return true;
}

static bool pad_with_zeros(oc_call *call, oc_data *parts, int64_t length) {
    const oc_tensor *first = parts->count ? oc_datum_tensor(parts->items[0]) : NULL;
    while (first && (int64_t)parts->count < length) {
        oc_datum *zeros =
            oc_datum_adopting(oc_call_new_tensor(call, first->dtype, first->rank, first->dims));
        if (!zeros)
            return false;
        OC_PUSH(call->arena, *parts, zeros);
    }
    return true;
}

/* One scan, of `steps` steps or of all if that is negative. Appends each output to its list. */
static bool scan_once(oc_call *call, const scan *s, oc_datum *const *operands, int64_t steps,
                      oc_data *outputs) {
    const oc_tensor *scanned = oc_datum_tensor(operands[s->state_count]);
    int64_t length = scanned->dims[input_axis(call, s, s->state_count, scanned)];
    if (steps > length)
        return oc_call_fail(call, "a sequence length is past the end of its input");
    steps = steps < 0 ? length : steps;

    oc_data inputs = {0};
    for (size_t i = 0; i < s->input_count; i++)
        OC_PUSH(call->arena, inputs, oc_datum_retain(operands[i]));
    oc_data *stacked = OC_NEW_ARRAY(call->arena, oc_data, s->output_count);
    bool ok = true;
    for (int64_t step = 0; ok && step < steps; step++)
        ok = slice_inputs(call, s, operands, step, steps, inputs.items) &&
             oc_iterate(call, s->body, inputs.items, 0, s->state_count, stacked + s->state_count);

    for (size_t i = 0; i < s->output_count; i++) {
        oc_datum *result = NULL;
        if (i < s->state_count)
            result = oc_datum_retain(inputs.items[i]);
        else if (ok && pad_with_zeros(call, &stacked[i], length))
            result =
                oc_stack(call, &stacked[i], entry(call, s, "scan_output_axes", i),
                         entry(call, s, "scan_output_directions", i), oc_graph_output(s->body, i));
        OC_PUSH(call->arena, outputs[i], result);
        ok &= result != NULL;
        oc_data_release(&stacked[i]);
    }
    oc_data_release(&inputs);
    return ok;
}

static bool scan_batch_entry(oc_call *call, const scan *s, int64_t index, oc_data *outputs) {
    oc_data operands = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < s->input_count; i++) {
        OC_PUSH(call->arena, operands,
                s->is_batched ? oc_new_part(call, oc_input(call, 1 + i), 0, index, 1, true)
                              : oc_datum_retain(oc_input_datum(call, i)));
        ok = operands.items[i] != NULL;
    }
    const oc_tensor *lengths = s->is_batched ? oc_input(call, 0) : NULL;
    int64_t steps = lengths ? oc_tensor_int(lengths, index % lengths->count) : -1;
    ok = ok && operands.items && scan_once(call, s, operands.items, steps, outputs);
    oc_data_release(&operands);
    return ok;
}

static bool run_scan(oc_call *call) {
    scan s;
    bool ok = read_scan(call, &s);
    oc_data *outputs = OC_NEW_ARRAY(call->arena, oc_data, s.output_count);
    int64_t batch = s.is_batched ? oc_input(call, 1)->dims[0] : 1;
    for (int64_t index = 0; ok && index < batch; index++)
        ok = scan_batch_entry(call, &s, index, outputs);
    for (size_t i = 0; i < s.output_count; i++) {
        if (ok) {
            oc_datum *result =
                s.is_batched ? oc_stack(call, &outputs[i], 0, false, oc_graph_output(s.body, i))
                             : oc_datum_retain(outputs[i].items[0]);
            oc_output_datum(call, i, result);
            ok = result != NULL;
        }
        oc_data_release(&outputs[i]);
    }
    return ok;
}

const oc_operator oc_scan_ops[] = {
    OC_OP("Scan", OC_CONTROL_FLOW, infer_scan, run_scan, OC_ANY_RANK),
    {0},
};
