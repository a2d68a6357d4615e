/* Infers the contents of small tensors, which shapes are computed from. */
#include "infer/infer.h"
#include "ops/family.h"
#include "ops/math/symbolic.h"

static bool has_at_most(const oc_type *type, int64_t limit) {
    int64_t count = oc_type_element_count(type);
    return count >= 0 && count <= limit;
}

static bool can_have_elements(const oc_type *type) {
    return oc_dtype_fits_dim(type->dtype) && has_at_most(type, OC_MOST_SYMBOLIC_ELEMENTS);
}

/* Runs the node on `tensors`. The caller ends `run`. A failure is left for a real run to report. */
static bool run_on(const oc_call *call, oc_tensor *const *tensors, oc_call *run) {
    *run = (oc_call){
        .arena = call->arena, .error = call->error, .frame = call->frame, .driver = call->driver};
    oc_call_begin(run, call->node, call->op);
    for (size_t i = 0; i < call->input_count; i++) {
        if (tensors[i])
            run->inputs[i] = (oc_operand){oc_type_of_tensor(call->arena, tensors[i]),
                                          oc_tensor_retain(tensors[i])};
        else if (oc_has_input(call, i))
            return false;
    }
    return oc_call_run(run);
}

static oc_tensor **input_tensors(const oc_call *call) {
    oc_tensor **tensors = OC_NEW_ARRAY(call->arena, oc_tensor *, call->input_count);
    for (size_t i = 0; i < call->input_count; i++)
        tensors[i] = call->inputs[i].tensor;
    return tensors;
}

static bool inputs_are_constant(const oc_call *call) {
    for (size_t i = 0; i < call->input_count; i++)
        if (oc_has_input(call, i) && !oc_input(call, i))
            return false;
    return true;
}

static void evaluate(oc_call *call) {
    for (size_t i = 0; i < call->output_count; i++) {
        const oc_operand *output = &call->outputs[i];
        if (output->tensor ||
            (output->type && oc_type_element_count(output->type) > OC_SMALL_CONSTANT))
            return;
    }
    oc_call run;
    bool ok = run_on(call, input_tensors(call), &run);
    for (size_t i = 0; ok && i < call->output_count; i++) {
        const oc_datum *datum = run.outputs[i].datum;
        const oc_tensor *tensor = datum ? oc_datum_tensor(datum) : run.outputs[i].tensor;
        if (!oc_has_output(call, i) || !tensor)
            continue;
        call->outputs[i].type = oc_type_of_tensor(call->arena, tensor);
        if (tensor->count <= OC_SMALL_CONSTANT)
            call->outputs[i].tensor = oc_tensor_retain(tensor);
    }
    oc_call_end(&run);
}

static oc_dim element_of(const oc_operand *operand, int64_t index) {
    return operand->elements ? operand->elements[index] : oc_dim_unknown();
}

typedef OC_VECTOR(oc_dim) dim_list;

/* A tensor of the operand's shape, which holds the places of its elements in `table`. */
static oc_tensor *new_handles(oc_call *call, const oc_operand *operand, dim_list *table) {
    const oc_type *type = operand->type;
    if (!type || !can_have_elements(type))
        return NULL;
    const int64_t *sizes = oc_numbers(call->arena, type->rank, type->dims);
    oc_tensor *handles = oc_call_new_tensor(call, OC_INT64, type->rank, sizes);
    for (int64_t i = 0; handles && i < handles->count; i++) {
        ((int64_t *)handles->data)[i] = (int64_t)table->count;
        OC_PUSH(call->arena, *table, element_of(operand, i));
    }
    return handles;
}

/* A kernel that only moves elements can move handles to symbolic ones just as well. */
static void move_elements(oc_call *call) {
    size_t moved = call->op->traits & OC_MOVES_ALL ? call->input_count : 1;
    oc_tensor **tensors = input_tensors(call);
    dim_list table = {0};
    OC_PUSH(call->arena, table, oc_dim_of(0)); /* for what the kernel leaves zeroed */
    for (size_t i = 0; i < moved; i++)
        tensors[i] = new_handles(call, &call->inputs[i], &table);

    oc_call run;
    bool ok = run_on(call, tensors, &run);
    for (size_t i = 0; ok && i < call->output_count; i++) {
        const oc_datum *datum = run.outputs[i].datum;
        const oc_tensor *handles = datum ? oc_datum_tensor(datum) : run.outputs[i].tensor;
        if (!oc_has_output(call, i) || !can_have_elements(call->outputs[i].type))
            continue;
        oc_dim *elements = OC_NEW_ARRAY(call->arena, oc_dim, handles->count);
        for (int64_t j = 0; j < handles->count; j++)
            elements[j] = table.items[oc_tensor_int(handles, j)];
        call->outputs[i].elements = elements;
    }
    oc_call_end(&run);
    for (size_t i = 0; i < moved; i++)
        oc_tensor_release(tensors[i]);
}

/* Where the element `index` of `result` comes from in an operand that is broadcast to it. */
static int64_t broadcast_index(const oc_type *operand, const oc_type *result, int64_t index) {
    int64_t source = 0;
    int64_t stride = 1;
    for (int64_t back = 1; back <= operand->rank; back++) {
        int64_t size = 1;
        int64_t own_size = 1;
        oc_dim_is_number(result->dims[result->rank - back], &size);
        oc_dim_is_number(operand->dims[operand->rank - back], &own_size);
        source += index % size % own_size * stride;
        stride *= own_size;
        index /= size;
    }
    return source;
}

/* A number that the element type would wrap is given up, and so is a symbol in a narrow type. */
static oc_dim as_element_of(oc_dtype dtype, oc_dim element) {
    int64_t number = 0;
    bool fits = oc_dim_is_number(element, &number) ? (double)number >= oc_dtype_lowest(dtype) &&
                                                         (double)number <= oc_dtype_highest(dtype)
                                                   : dtype == OC_INT32 || dtype == OC_INT64;
    return fits ? element : oc_dim_unknown();
}

static void map_elements(oc_call *call) {
    const oc_type *result = call->outputs[0].type;
    bool has_legacy_axis = oc_node_attr(call->node, "axis") != NULL;
    if (!result || !can_have_elements(result) || has_legacy_axis)
        return;
    for (size_t i = 0; i < call->input_count; i++)
        if (oc_has_input(call, i) &&
            (!can_have_elements(call->inputs[i].type) || oc_input_rank(call, i) > result->rank))
            return;

    int64_t count = oc_type_element_count(result);
    oc_dim *elements = OC_NEW_ARRAY(call->arena, oc_dim, count);
    oc_dim *operands = OC_NEW_ARRAY(call->arena, oc_dim, call->input_count);
    for (int64_t index = 0; index < count; index++) {
        for (size_t i = 0; i < call->input_count; i++) {
            const oc_operand *input = &call->inputs[i];
            operands[i] = element_of(
                input, input->elements ? broadcast_index(input->type, result, index) : 0);
        }
        elements[index] = as_element_of(result->dtype, oc_symbolic_result(call, operands));
    }
    call->outputs[0].elements = elements;
}

/* Elements that are all numbers make a constant, and elements that are all unknown say nothing. */
static void settle(oc_call *call, oc_operand *output) {
    if (!output->elements || output->tensor || !can_have_elements(output->type)) {
        output->elements = NULL;
        return;
    }
    int64_t count = oc_type_element_count(output->type);
    int64_t *numbers = OC_NEW_ARRAY(call->arena, int64_t, count);
    int64_t known = 0;
    int64_t constant = 0;
    for (int64_t i = 0; i < count; i++) {
        known += !oc_dim_is_unknown(output->elements[i]);
        constant += oc_dim_is_number(output->elements[i], &numbers[i]);
    }
    if (known == 0 || constant == count)
        output->elements = NULL;
    if (constant < count)
        return;
    const int64_t *sizes = oc_numbers(call->arena, output->type->rank, output->type->dims);
    output->tensor = oc_call_new_tensor(call, output->type->dtype, output->type->rank, sizes);
    if (output->tensor)
        oc_tensor_write(output->tensor, 0, count, OC_INT64, numbers);
}

static bool has_any_elements(const oc_call *call) {
    for (size_t i = 0; i < call->input_count; i++)
        if (call->inputs[i].elements)
            return true;
    return false;
}

/* Any tensor of the right type can stand in for an input whose elements do not matter. */
static void supply_type_input(oc_call *call) {
    oc_operand *input = &call->inputs[1];
    if (!input->tensor && input->type->dtype)
        input->tensor = oc_call_new_tensor(call, input->type->dtype, 0, NULL);
}

void oc_infer_values(oc_call *call) {
    const oc_operator *op = call->op;
    if (oc_node_has(call->node, OC_QUANTIZES | OC_RANDOM) || oc_node_subgraph(call->node, 0))
        return;
    if (op->traits & OC_SECOND_IS_TYPE)
        supply_type_input(call);
    if (inputs_are_constant(call))
        evaluate(call);
    else if (has_any_elements(call) && (op->traits & (OC_MOVES_FIRST | OC_MOVES_ALL)))
        move_elements(call);
    else if (has_any_elements(call) && op->on_elements)
        map_elements(call);
    for (size_t i = 0; i < call->output_count; i++)
        if (oc_has_output(call, i))
            settle(call, &call->outputs[i]);
}
