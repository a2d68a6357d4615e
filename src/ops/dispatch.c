/* The life of a call: what all operators have done for them around their rule and their kernel. */
#include "base/text.h"
#include "ops/call.h"

/* A kernel may make every output that its schema has, whether or not the node lists it. */
static size_t output_slots(const oc_call *call) {
    size_t in_schema = call->node->schema ? call->node->schema->output_count : 0;
    return call->output_count > in_schema ? call->output_count : in_schema;
}

void oc_call_begin(oc_call *call, const oc_node *node, const oc_operator *op) {
    call->node = node;
    call->op = op;
    call->scratch = (oc_charge){0};
    call->version = node->schema ? node->schema->version : node->opset;
    call->input_count = node->inputs.count;
    call->output_count = node->outputs.count;
    call->inputs = OC_NEW_ARRAY(call->arena, oc_operand, call->input_count);
    call->outputs = OC_NEW_ARRAY(call->arena, oc_operand, output_slots(call));
    for (size_t i = 0; i < call->output_count; i++)
        if (node->outputs.items[i])
            call->outputs[i].type = &oc_unknown_type;
}

static void release_operands(oc_operand *operands, size_t count) {
    for (size_t i = 0; i < count; i++) {
        oc_tensor_release(operands[i].tensor);
        oc_datum_release(operands[i].datum);
    }
}

void oc_call_end(oc_call *call) {
    release_operands(call->inputs, call->input_count);
    release_operands(call->outputs, output_slots(call));
    oc_charge_refund(&call->scratch);
}

/* Old exporters used types before the schema had them, so what a later version allows is taken.
 * That version may have another input in this place. */
static bool ever_allows(const oc_schema *schema, size_t index, const oc_type *type) {
    const char *name = oc_schema_input(schema, index)->name;
    for (;; schema++) {
        const oc_parameter *parameter = oc_schema_input(schema, index);
        if (parameter && oc_same(parameter->name, name) &&
            oc_type_set_allows(parameter->allowed, type))
            return true;
        if (!schema->next_version)
            return false;
    }
}

/* The type of the first input that has a known element type and this type variable. */
static const oc_type *bound_type(const oc_call *call, int variable) {
    for (size_t i = 0; variable && i < call->input_count; i++)
        if (oc_has_input(call, i) && oc_input_dtype(call, i) &&
            oc_schema_input(call->node->schema, i)->variable == variable)
            return call->inputs[i].type;
    return NULL;
}

/* A function's caller can leave out what the validator saw to be there. */
static bool check_presence(oc_call *call) {
    const oc_schema *schema = call->node->schema;
    if (call->input_count < schema->fewest_inputs ||
        (call->input_count && !oc_schema_input(schema, call->input_count - 1)))
        return oc_call_fail(call, "it cannot have %zu inputs", call->input_count);
    for (size_t i = 0; i < call->input_count; i++)
        if (!oc_has_input(call, i) && oc_schema_input(schema, i)->presence != OC_OPTIONAL)
            return oc_call_fail(call, "input %s is missing", oc_schema_input(schema, i)->name);
    for (size_t i = 0; i < schema->attr_count; i++)
        if (schema->attrs[i].is_required && !oc_call_attr(call, schema->attrs[i].value.name))
            return oc_call_fail(call, "attribute '%s' is missing", schema->attrs[i].value.name);
    return true;
}

static bool check_input_types(oc_call *call) {
    for (size_t i = 0; i < call->input_count; i++) {
        const oc_type *type = call->inputs[i].type;
        if (!type)
            continue;
        const oc_parameter *parameter = oc_schema_input(call->node->schema, i);
        if (!ever_allows(call->node->schema, i, type))
            return oc_call_fail(call, "input %s cannot be of type %s", parameter->name,
                                oc_type_describe(call->arena, type));
        const oc_type *bound = bound_type(call, parameter->variable);
        if (bound && type->dtype && bound->dtype != type->dtype)
            return oc_call_fail(call, "its inputs %s and %s must have the same element type",
                                oc_type_describe(call->arena, bound),
                                oc_type_describe(call->arena, type));
    }
    return true;
}

static void preset_output_dtypes(oc_call *call) {
    for (size_t i = 0; i < call->output_count; i++) {
        const oc_parameter *parameter = oc_schema_output(call->node->schema, i);
        if (!parameter)
            continue;
        const oc_type_set *set = parameter->allowed;
        const oc_type *bound = bound_type(call, parameter->variable);
        bool only_tensors = !(set->sequences | set->optional_tensors | set->optional_sequences |
                              (uint32_t)set->maps);
        if (bound && bound->kind == OC_KIND_TENSOR)
            oc_set_output_dtype(call, i, bound->dtype);
        else if (only_tensors && __builtin_popcount(set->tensors) == 1)
            oc_set_output_dtype(call, i, (oc_dtype)__builtin_ctz(set->tensors));
    }
}

bool oc_ranks_are_known(const oc_call *call) {
    for (size_t i = 0; i < call->input_count; i++) {
        const oc_type *type = call->inputs[i].type;
        if (type && !type->element && type->rank == OC_UNKNOWN_RANK)
            return false;
    }
    return true;
}

static bool check_output_sizes(oc_call *call) {
    for (size_t i = 0; i < call->output_count; i++) {
        const oc_type *type = call->outputs[i].type;
        int64_t size = 0;
        for (int64_t axis = 0; type && axis < type->rank; axis++)
            if (oc_dim_is_number(type->dims[axis], &size) && size < 0)
                return oc_call_fail(call, "its result would have the shape %s",
                                    oc_shape_describe(call->arena, type->rank, type->dims));
    }
    return true;
}

bool oc_call_infer(oc_call *call) {
    if (call->node->schema) {
        if (!check_presence(call) || !check_input_types(call))
            return false;
        preset_output_dtypes(call);
    }
    if (!(call->op->traits & OC_ANY_RANK) && !oc_ranks_are_known(call))
        return true;
    return (call->node->schema || oc_check_outside_inputs(call)) && call->op->infer(call) &&
           check_output_sizes(call);
}

bool oc_run_filler(oc_call *call) {
    oc_tensor *result = oc_output(call, 0);
    return result && (result->count == 0 || call->op->fill(call, result));
}

static oc_dtype widened(oc_dtype dtype) {
    if (!oc_dtype_is_numeric(dtype) || oc_dtype_bits(dtype) == 64)
        return dtype;
    return oc_dtype_is_float(dtype) ? OC_FLOAT : OC_INT64;
}

static bool convert_operand(oc_call *call, oc_operand *operand, oc_dtype dtype) {
    if (!operand->tensor || operand->tensor->dtype == dtype)
        return true;
    oc_tensor *converted =
        oc_budget_convert(&call->driver->budget, operand->tensor, dtype, call->error);
    oc_tensor_release(operand->tensor);
    operand->tensor = converted;
    if (converted)
        operand->type = oc_type_of_tensor(call->arena, converted);
    return converted != NULL;
}

static bool run_widened(oc_call *call) {
    for (size_t i = 0; i < call->input_count; i++)
        if (oc_has_input(call, i) &&
            !convert_operand(call, &call->inputs[i], widened(oc_input_dtype(call, i))))
            return false;
    oc_dtype *narrow = OC_NEW_ARRAY(call->arena, oc_dtype, call->output_count);
    for (size_t i = 0; i < call->output_count; i++) {
        narrow[i] = oc_has_output(call, i) ? call->outputs[i].type->dtype : OC_UNDEFINED;
        oc_set_output_dtype(call, i, widened(narrow[i]));
    }
    bool ok = call->op->run(call);
    for (size_t i = 0; ok && i < call->output_count; i++)
        ok = !narrow[i] || convert_operand(call, &call->outputs[i], narrow[i]);
    return ok;
}

static bool seal_output(oc_call *call, oc_operand *output) {
    oc_budget *budget = &call->driver->budget;
    if (output->tensor)
        return oc_budget_seal_tensor(budget, output->tensor, call->error);
    if (output->datum)
        return oc_budget_seal_datum(budget, output->datum, call->error);
    return oc_call_unsupported(call, "its kernel does not give every output");
}

bool oc_call_run(oc_call *call) {
    call->is_running = true;
    bool ok = oc_call_infer(call) && oc_call_spend(call, oc_call_work(call)) &&
              (call->op->traits & OC_WIDENS ? run_widened(call) : call->op->run(call));
    for (size_t i = 0; ok && i < call->output_count; i++)
        ok = !oc_has_output(call, i) || seal_output(call, &call->outputs[i]);
    return ok && (!call->driver->refuses_open_outcomes || oc_expect_settled_outcome(call));
}
