/* Building sequences and optionals, and taking them apart. Items are shared, never copied. */
#include "ops/movement/movement.h"

static bool set_container_type(oc_call *call, oc_kind kind, const oc_type *element) {
    oc_set_output_type(call, 0, oc_type_new_container(call->arena, kind, OC_UNDEFINED, element));
    return true;
}

static const oc_type *element_type(const oc_call *call) {
    const oc_type *element = call->inputs[0].type->element;
    return element ? element : &oc_unknown_type;
}

static bool output_sequence(oc_call *call, size_t count, oc_datum *const *items) {
    oc_output_datum(call, 0, oc_datum_new_sequence(count, items));
    return true;
}

static bool infer_scalar(oc_call *call) {
    oc_set_output_shape(call, 0, 0, NULL);
    return true;
}

static bool infer_sequence_empty(oc_call *call) {
    int64_t dtype = oc_call_int(call, "dtype", OC_FLOAT);
    if (dtype <= OC_UNDEFINED || dtype >= OC_DTYPE_COUNT)
        return oc_call_fail(call, "'dtype' is %" PRId64 ", which is not an element type", dtype);
    return set_container_type(
        call, OC_KIND_SEQUENCE,
        oc_type_new_tensor(call->arena, (oc_dtype)dtype, OC_UNKNOWN_RANK, NULL));
}

static bool infer_sequence_construct(oc_call *call) {
    const oc_type *element = call->inputs[0].type;
    for (size_t i = 1; i < call->input_count; i++)
        element = oc_type_join(call->arena, element, call->inputs[i].type);
    return set_container_type(call, OC_KIND_SEQUENCE, element);
}

static bool run_sequence_construct(oc_call *call) {
    oc_datum **items = OC_NEW_ARRAY(call->arena, oc_datum *, call->input_count);
    for (size_t i = 0; i < call->input_count; i++)
        items[i] = oc_input_datum(call, i);
    return output_sequence(call, call->input_count, items);
}

static int64_t sequence_length(oc_call *call) {
    return (int64_t)oc_datum_count(oc_input_datum(call, 0));
}

/* The items of input 0, with room for one more. */
static oc_datum **copy_items(oc_call *call) {
    size_t count = (size_t)sequence_length(call);
    oc_datum **items = OC_NEW_ARRAY(call->arena, oc_datum *, count + 1);
    for (size_t i = 0; i < count; i++)
        items[i] = oc_datum_item(oc_input_datum(call, 0), i);
    return items;
}

static int64_t position_or(const oc_call *call, size_t input, int64_t fallback) {
    return oc_input(call, input) ? oc_tensor_int(oc_input(call, input), 0) : fallback;
}

static bool infer_sequence_insert(oc_call *call) {
    const oc_type *held = element_type(call);
    const oc_type *added = call->inputs[1].type;
    if (held->dtype && added->dtype && held->dtype != added->dtype)
        return oc_call_fail(call, "a sequence of %s cannot hold %s", oc_dtype_name(held->dtype),
                            oc_dtype_name(added->dtype));
    if (oc_node_is(oc_value_producer(oc_node_input(call->node, 0)), "SequenceEmpty"))
        held = added;
    else if (!held->dtype)
        held = oc_type_new_tensor(call->arena, added->dtype, OC_UNKNOWN_RANK, NULL);
    return oc_expect_scalar(call, 2) &&
           set_container_type(call, OC_KIND_SEQUENCE, oc_type_join(call->arena, held, added));
}

static bool run_sequence_insert(oc_call *call) {
    int64_t count = sequence_length(call);
    int64_t at = position_or(call, 2, count);
    if (at != count && !oc_resolve_index(call, at, count, &at))
        return false;
    oc_datum **items = copy_items(call);
    memmove(items + at + 1, items + at, (size_t)(count - at) * sizeof *items);
    items[at] = oc_input_datum(call, 1);
    return output_sequence(call, (size_t)count + 1, items);
}

static bool infer_sequence_erase(oc_call *call) {
    return oc_expect_scalar(call, 1) &&
           set_container_type(call, OC_KIND_SEQUENCE, element_type(call));
}

static bool run_sequence_erase(oc_call *call) {
    int64_t count = sequence_length(call);
    int64_t at = 0;
    if (!oc_resolve_index(call, position_or(call, 1, -1), count, &at))
        return false;
    oc_datum **items = copy_items(call);
    memmove(items + at, items + at + 1, (size_t)(count - at - 1) * sizeof *items);
    return output_sequence(call, (size_t)count - 1, items);
}

static bool infer_sequence_at(oc_call *call) {
    oc_set_output_type(call, 0, element_type(call));
    return oc_expect_scalar(call, 1);
}

static bool output_item(oc_call *call, int64_t index) {
    oc_datum *item = oc_datum_item(oc_input_datum(call, 0), (size_t)index);
    oc_output_datum(call, 0, oc_datum_retain(item));
    return true;
}

static bool run_sequence_at(oc_call *call) {
    int64_t at = 0;
    return oc_resolve_index(call, position_or(call, 1, 0), sequence_length(call), &at) &&
           output_item(call, at);
}

static bool run_sequence_length(oc_call *call, oc_tensor *y) {
    *(int64_t *)y->data = sequence_length(call);
    return true;
}

static bool infer_optional(oc_call *call) {
    if (oc_has_input(call, 0))
        return set_container_type(call, OC_KIND_OPTIONAL, call->inputs[0].type);
    const oc_attr *type = oc_call_attr(call, "type");
    if (!type || type->kind != OC_ATTR_TYPE || type->count != 1)
        return oc_call_fail(call, "it needs an input or a 'type'");
    return set_container_type(call, OC_KIND_OPTIONAL, type->types[0]);
}

static bool run_optional(oc_call *call) {
    oc_output_datum(call, 0, oc_datum_new_optional(oc_input_datum(call, 0)));
    return true;
}

/* A tensor or a sequence stands for an optional that holds it. */
static bool is_optional(const oc_call *call) {
    return call->inputs[0].type->kind == OC_KIND_OPTIONAL;
}

static bool run_optional_has_element(oc_call *call, oc_tensor *y) {
    *(uint8_t *)y->data = oc_has_input(call, 0) && (!is_optional(call) || sequence_length(call));
    return true;
}

static bool infer_optional_get_element(oc_call *call) {
    oc_set_output_type(call, 0, is_optional(call) ? element_type(call) : call->inputs[0].type);
    return true;
}

static bool run_optional_get_element(oc_call *call) {
    if (is_optional(call))
        return sequence_length(call) > 0 ? output_item(call, 0)
                                         : oc_call_fail(call, "the optional holds nothing");
    oc_output_datum(call, 0, oc_datum_retain(oc_input_datum(call, 0)));
    return true;
}

const oc_operator oc_sequence_ops[] = {
    OC_OP("Optional", OC_MOVEMENT, infer_optional, run_optional, OC_ANY_RANK),
    OC_OP("OptionalGetElement", OC_MOVEMENT, infer_optional_get_element, run_optional_get_element,
          OC_ANY_RANK),
    OC_OP("OptionalHasElement", OC_OTHER, infer_scalar, run_optional_has_element, OC_ANY_RANK),
    OC_OP("SequenceAt", OC_MOVEMENT, infer_sequence_at, run_sequence_at, OC_ANY_RANK),
    OC_OP("SequenceConstruct", OC_MOVEMENT, infer_sequence_construct, run_sequence_construct,
          OC_ANY_RANK),
    OC_OP("SequenceEmpty", OC_GENERATOR, infer_sequence_empty, run_sequence_construct, OC_ANY_RANK),
    OC_OP("SequenceErase", OC_MOVEMENT, infer_sequence_erase, run_sequence_erase, OC_ANY_RANK),
    OC_OP("SequenceInsert", OC_MOVEMENT, infer_sequence_insert, run_sequence_insert, OC_ANY_RANK,
          .work = oc_no_work),
    OC_OP("SequenceLength", OC_OTHER, infer_scalar, run_sequence_length, OC_ANY_RANK),
    {0},
};
