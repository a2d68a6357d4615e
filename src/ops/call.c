/* What shape rules and kernels read their node with, and write their results with. */
#include "ops/call.h"

static bool fail_with(oc_call *call, oc_status status, const char *format, va_list arguments)
    OC_PRINTF(3, 0);

static bool fail_with(oc_call *call, oc_status status, const char *format, va_list arguments) {
    return oc_fail(call->error, status, "%s", oc_arena_vformat(call->arena, format, arguments));
}

bool oc_call_fail(oc_call *call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail_with(call, OC_ERROR_MODEL, format, arguments);
    va_end(arguments);
    return false;
}

bool oc_call_unsupported(oc_call *call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail_with(call, OC_ERROR_UNSUPPORTED, format, arguments);
    va_end(arguments);
    return false;
}

bool oc_call_spend(oc_call *call, double work) {
    return oc_budget_spend(&call->driver->budget, work, call->error);
}

void *oc_call_scratch(oc_call *call, int64_t count, size_t size) {
    oc_budget *budget = &call->driver->budget;
    if (!oc_budget_admits(budget, count, size, call->error) ||
        !oc_budget_claim(budget, &call->scratch, (double)count * (double)size, call->error))
        return NULL;
    void *memory = oc_arena_try_alloc(call->arena, (size_t)count, size);
    if (!memory)
        oc_fail(call->error, OC_ERROR_LIMIT, "there is no memory for %" PRId64 " elements", count);
    return memory;
}

/* What the node states, with a reference followed out through the calls of functions. */
static const oc_attr *stated_attr(const oc_node *node, const char *name, const oc_frame *frame) {
    const oc_attr *attr = oc_node_attr(node, name);
    if (!attr || !attr->reference)
        return attr;
    if (!frame)
        return NULL;
    const oc_attr *given = stated_attr(frame->caller, attr->reference, frame->outer);
    if (!given)
        given = oc_node_function_default(frame->caller, attr->reference);
    return given && given->kind == attr->kind ? given : NULL;
}

const oc_attr *oc_call_attr(const oc_call *call, const char *name) {
    const oc_attr *attr = stated_attr(call->node, name, call->frame);
    return attr ? attr : oc_node_default_attr(call->node, name);
}

int64_t oc_call_int(const oc_call *call, const char *name, int64_t fallback) {
    return oc_attr_int_or(oc_call_attr(call, name), fallback);
}

float oc_call_float(const oc_call *call, const char *name, float fallback) {
    return oc_attr_float_or(oc_call_attr(call, name), fallback);
}

const char *oc_call_string(const oc_call *call, const char *name, const char *fallback) {
    return oc_attr_string_or(oc_call_attr(call, name), fallback);
}

bool oc_call_choice(oc_call *call, const char *name, const char *const *choices, int *choice) {
    const char *text = oc_call_string(call, name, choices[0]);
    for (*choice = 0; choices[*choice]; ++*choice)
        if (oc_same(choices[*choice], text))
            return true;
    *choice = 0;
    return oc_call_fail(call, "'%s' is no valid %s", text, name);
}

bool oc_call_axis(oc_call *call, int64_t axis, int64_t rank, int64_t *normalized) {
    *normalized = 0;
    if (axis >= rank || axis < -rank)
        return oc_call_fail(call, "axis %" PRId64 " is outside rank %" PRId64, axis, rank);
    *normalized = axis < 0 ? axis + rank : axis;
    return true;
}

void *oc_scratch_copy(oc_call *call, const oc_tensor *tensor, oc_dtype dtype) {
    void *elements = oc_call_scratch(call, tensor->count, oc_dtype_size(dtype));
    if (elements)
        oc_tensor_read(tensor, 0, tensor->count, dtype, elements);
    return elements;
}

const void *oc_input_as(oc_call *call, size_t index, oc_dtype dtype) {
    const oc_tensor *tensor = call->inputs[index].tensor;
    if (tensor->dtype == dtype)
        return tensor->data;
    if (!oc_dtype_is_numeric(tensor->dtype)) {
        oc_call_unsupported(call, "it cannot compute with %s", oc_dtype_name(tensor->dtype));
        return NULL;
    }
    return oc_scratch_copy(call, tensor, dtype);
}

static const char *input_name(const oc_call *call, size_t index) {
    const oc_parameter *parameter = oc_schema_input(call->node->schema, index);
    return parameter ? parameter->name : "?";
}

static const char *input_shape(oc_call *call, size_t index) {
    return oc_shape_describe(call->arena, oc_input_rank(call, index), oc_input_dims(call, index));
}

bool oc_expect_rank(oc_call *call, size_t index, int64_t lowest, int64_t highest) {
    int64_t rank = oc_has_input(call, index) ? oc_input_rank(call, index) : OC_UNKNOWN_RANK;
    if (rank == OC_UNKNOWN_RANK || (rank >= lowest && rank <= highest))
        return true;
    return oc_call_fail(call, "input %s has the shape %s, but its rank must be %s%" PRId64,
                        input_name(call, index), input_shape(call, index),
                        lowest == highest ? ""
                        : rank < lowest   ? "at least "
                                          : "at most ",
                        rank < lowest ? lowest : highest);
}

bool oc_expect_scalar(oc_call *call, size_t index) {
    for (int64_t i = 0; oc_has_input(call, index) && i < oc_input_rank(call, index); i++)
        if (oc_dim_differs(oc_input_dims(call, index)[i], oc_dim_of(1)))
            return oc_call_fail(call, "input %s has the shape %s, but must have one element",
                                input_name(call, index), input_shape(call, index));
    return true;
}

static oc_list list_of_numbers(oc_call *call, int64_t count, const int64_t *numbers) {
    oc_dim *items = OC_NEW_ARRAY(call->arena, oc_dim, count);
    for (int64_t i = 0; i < count; i++)
        items[i] = oc_dim_of(numbers[i]);
    return (oc_list){true, count, items, count ? numbers : OC_NEW(call->arena, int64_t)};
}

oc_list oc_call_list(oc_call *call, size_t input, const char *attr) {
    /* No list of axes or sizes is longer. This one fits no rank, so it is refused. */
    enum { LONGEST = 1 << 20 };
    /* A declared shape costs a file nothing, and a size for each element would cost us much. */
    enum { LONGEST_UNKNOWN = 1 << 10 };
    const oc_attr *stated = attr ? oc_call_attr(call, attr) : NULL;
    if (stated && (stated->kind == OC_ATTR_INTS || stated->kind == OC_ATTR_INT))
        return list_of_numbers(call, (int64_t)stated->count, stated->ints);
    if (!oc_has_input(call, input)) {
        oc_list empty = list_of_numbers(call, 0, NULL);
        empty.is_given = false;
        return empty;
    }

    const oc_operand *operand = &call->inputs[input];
    int64_t count = oc_min(oc_type_element_count(operand->type), LONGEST);
    if (count < 0 || (count > LONGEST_UNKNOWN && !operand->tensor && !operand->elements))
        return (oc_list){true, -1};
    int64_t *numbers = OC_NEW_ARRAY(call->arena, int64_t, count);
    if (operand->tensor && oc_dtype_is_numeric(operand->tensor->dtype)) {
        oc_tensor_read(operand->tensor, 0, count, OC_INT64, numbers);
        return list_of_numbers(call, count, numbers);
    }
    oc_dim *items = OC_NEW_ARRAY(call->arena, oc_dim, count);
    bool all_numbers = true;
    for (int64_t i = 0; i < count; i++) {
        items[i] = operand->elements ? operand->elements[i] : oc_dim_unknown();
        all_numbers &= oc_dim_is_number(items[i], &numbers[i]);
    }
    return (oc_list){true, count, items, all_numbers ? numbers : NULL};
}

void oc_set_output_type(oc_call *call, size_t index, const oc_type *type) {
    if (oc_has_output(call, index))
        call->outputs[index].type = type;
}

static const oc_type *output_type(const oc_call *call, size_t index) {
    return oc_has_output(call, index) ? call->outputs[index].type : &oc_unknown_type;
}

void oc_set_output_dtype(oc_call *call, size_t index, oc_dtype dtype) {
    /* The sizes are shared, as the rule may still be filling them in. */
    oc_type *type = OC_COPY_ARRAY(call->arena, oc_type, output_type(call, index), 1);
    type->kind = OC_KIND_TENSOR;
    type->dtype = dtype;
    oc_set_output_type(call, index, type);
}

oc_dim *oc_set_output_shape(oc_call *call, size_t index, int64_t rank, const oc_dim *dims) {
    oc_type *type = oc_type_new_tensor(call->arena, output_type(call, index)->dtype, rank, dims);
    oc_set_output_type(call, index, type);
    return (oc_dim *)type->dims;
}

bool oc_infer_same_shape(oc_call *call) {
    for (size_t i = 0; i < call->output_count; i++)
        oc_set_output_shape(call, i, oc_input_rank(call, 0), oc_input_dims(call, 0));
    return true;
}

static const char *input_shapes(oc_call *call) {
    oc_text text = {call->arena};
    for (size_t i = 0; i < call->input_count; i++)
        if (oc_has_input(call, i))
            oc_text_format(&text, "%s%s", text.size ? ", " : "", input_shape(call, i));
    return oc_text_string(&text);
}

bool oc_unify(oc_call *call, const char *what, oc_dim a, oc_dim b, oc_dim *unified) {
    if (unified)
        *unified = oc_dim_better_known(a, b);
    if (!oc_dim_differs(a, b))
        return true;
    return oc_call_fail(call, "%s must agree, but %s is not %s (the inputs' shapes are %s)", what,
                        oc_dim_describe(call->arena, a), oc_dim_describe(call->arena, b),
                        input_shapes(call));
}

static bool can_broadcast(oc_dim a, oc_dim b) {
    oc_dim one = oc_dim_of(1);
    return !(oc_dim_differs(a, b) && oc_dim_differs(a, one) && oc_dim_differs(b, one));
}

bool oc_broadcast(oc_call *call, oc_shape *shape, int64_t rank, const oc_dim *dims) {
    int64_t joint_rank = oc_max(shape->rank, rank);
    oc_dim *joint = OC_NEW_ARRAY(call->arena, oc_dim, joint_rank);
    for (int64_t back = 1; back <= joint_rank; back++) {
        oc_dim a = back <= shape->rank ? shape->dims[shape->rank - back] : oc_dim_of(1);
        oc_dim b = back <= rank ? dims[rank - back] : oc_dim_of(1);
        joint[joint_rank - back] = oc_dim_broadcast(a, b);
        if (!can_broadcast(a, b))
            return oc_call_fail(call, "the shapes %s and %s cannot be broadcast together",
                                oc_shape_describe(call->arena, shape->rank, shape->dims),
                                oc_shape_describe(call->arena, rank, dims));
    }
    *shape = (oc_shape){joint_rank, joint};
    return true;
}

bool oc_expect_broadcast_to(oc_call *call, size_t index, int64_t rank, const oc_dim *dims) {
    if (!oc_has_input(call, index))
        return true;
    int64_t own_rank = oc_input_rank(call, index);
    bool fits = own_rank <= rank;
    for (int64_t back = 1; fits && back <= own_rank; back++) {
        oc_dim own = oc_input_dims(call, index)[own_rank - back];
        fits = !oc_dim_differs(own, oc_dim_of(1)) || !oc_dim_differs(own, dims[rank - back]);
    }
    return fits || oc_call_fail(call, "input %s has the shape %s, which does not broadcast to %s",
                                input_name(call, index), input_shape(call, index),
                                oc_shape_describe(call->arena, rank, dims));
}

static oc_tensor *new_tensor(oc_call *call, oc_dtype dtype, int64_t rank, const int64_t *dims,
                             oc_filling filling) {
    int64_t count = 0;
    if (!oc_element_count(rank, dims, &count, call->error) ||
        !oc_budget_admits(&call->driver->budget, count, oc_dtype_size(dtype), call->error))
        return NULL;
    return oc_budget_new_tensor(&call->driver->budget, dtype, rank, dims, filling, call->error);
}

oc_tensor *oc_call_new_tensor(oc_call *call, oc_dtype dtype, int64_t rank, const int64_t *dims) {
    return new_tensor(call, dtype, rank, dims, OC_ZEROED);
}

static oc_tensor *keep(oc_call *call, size_t index, oc_tensor *tensor) {
    oc_tensor_release(call->outputs[index].tensor);
    return call->outputs[index].tensor = tensor;
}

oc_tensor *oc_output_shaped(oc_call *call, size_t index, int64_t rank, const int64_t *dims) {
    oc_dtype dtype = oc_has_output(call, index) ? call->outputs[index].type->dtype : OC_INT64;
    return keep(call, index, oc_call_new_tensor(call, dtype, rank, dims));
}

/* With actual inputs, only an overflow leaves a size unknown. */
static const int64_t *ruled_sizes(oc_call *call, const oc_type *type) {
    int64_t *sizes = OC_NEW_ARRAY(call->arena, int64_t, oc_max(type->rank, 0));
    bool known = type->rank != OC_UNKNOWN_RANK;
    for (int64_t i = 0; i < type->rank; i++)
        known &= oc_dim_is_number(type->dims[i], &sizes[i]);
    if (!known)
        oc_fail(call->error, OC_ERROR_LIMIT, "its result is too large to address");
    return known ? sizes : NULL;
}

static oc_tensor *ruled_output(oc_call *call, size_t index, oc_filling filling) {
    const oc_type *type = output_type(call, index);
    const int64_t *sizes = ruled_sizes(call, type);
    return sizes ? keep(call, index, new_tensor(call, type->dtype, type->rank, sizes, filling))
                 : NULL;
}

oc_tensor *oc_output(oc_call *call, size_t index) {
    return ruled_output(call, index, OC_ZEROED);
}

oc_tensor *oc_output_unfilled(oc_call *call, size_t index) {
    return ruled_output(call, index, OC_UNFILLED);
}

oc_tensor *oc_output_in_place(oc_call *call, size_t index) {
    const oc_type *type = output_type(call, index);
    for (size_t i = 0; i < call->input_count; i++) {
        oc_operand *input = &call->inputs[i];
        if (!input->is_spent || !oc_type_identical(input->type, type))
            continue;
        input->is_spent = false;
        return oc_budget_refill(&call->driver->budget, input->tensor, call->error)
                   ? keep(call, index, oc_tensor_retain(input->tensor))
                   : NULL;
    }
    return oc_output_unfilled(call, index);
}

bool oc_output_view(oc_call *call, size_t index, const oc_tensor *base, int64_t first) {
    if (!oc_has_output(call, index))
        return true;
    const oc_type *type = call->outputs[index].type;
    const int64_t *sizes = ruled_sizes(call, type);
    return sizes &&
           keep(call, index, oc_tensor_new_view(base, first, type->rank, sizes, call->error));
}

void oc_output_datum(oc_call *call, size_t index, oc_datum *datum) {
    oc_datum_release(call->outputs[index].datum);
    call->outputs[index].datum = datum;
}

oc_datum *oc_input_datum(oc_call *call, size_t index) {
    if (!oc_has_input(call, index))
        return NULL;
    oc_operand *input = &call->inputs[index];
    if (!input->datum && input->tensor)
        input->datum = oc_datum_new_tensor(input->tensor);
    return input->datum;
}
