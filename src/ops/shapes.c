/* Checks and look-ups that the shape rules of several families need. */
#include "ops/family.h"

bool oc_call_dtype(oc_call *call, const char *name, oc_dtype fallback, oc_dtype *dtype) {
    int64_t code = oc_call_int(call, name, 0);
    if (code < 0 || code >= OC_DTYPE_COUNT)
        return oc_call_fail(call, "'%s' is %" PRId64 ", which is not an element type", name, code);
    *dtype = code ? (oc_dtype)code : fallback;
    return true;
}

bool oc_set_checked_dtype(oc_call *call, oc_dtype dtype) {
    const oc_schema *newest = call->node->schema;
    while (newest->next_version)
        newest++;
    const oc_type *type = oc_type_new_tensor(call->arena, dtype, 0, NULL);
    if (!oc_type_set_allows(oc_schema_output(newest, 0)->allowed, type))
        return oc_call_fail(call, "the result cannot be of type %s", oc_dtype_name(dtype));
    oc_set_output_dtype(call, 0, dtype);
    return true;
}

void oc_set_reduced_shape(oc_call *call, const bool *is_reduced) {
    bool keeps = oc_call_int(call, "keepdims", 1) != 0;
    oc_dim *dims = OC_NEW_ARRAY(call->arena, oc_dim, oc_input_rank(call, 0));
    int64_t rank = 0;
    for (int64_t i = 0; i < oc_input_rank(call, 0); i++)
        if (keeps || !is_reduced[i])
            dims[rank++] = is_reduced[i] ? oc_dim_of(1) : oc_input_dims(call, 0)[i];
    oc_set_output_shape(call, 0, rank, dims);
}

oc_dim oc_scalar_dim(oc_call *call, size_t index) {
    oc_list list = oc_call_list(call, index, NULL);
    return list.count == 1 ? list.items[0] : oc_dim_unknown();
}

bool oc_expect_at_least(oc_call *call, const char *what, oc_dim value, int64_t lowest) {
    return !oc_dim_less(value, oc_dim_of(lowest)) ||
           oc_call_fail(call, "%s is %s, and must be at least %" PRId64, what,
                        oc_dim_describe(call->arena, value), lowest);
}

const int64_t *oc_list_axes(oc_call *call, oc_list list, int64_t count, int64_t rank) {
    if (list.is_given && !oc_expect_length(call, "axes", list, count))
        return NULL;
    int64_t *axes = OC_NEW_ARRAY(call->arena, int64_t, count);
    bool *is_listed = OC_NEW_ARRAY(call->arena, bool, rank);
    for (int64_t i = 0; i < count; i++) {
        if (!oc_call_axis(call, list.is_given ? list.numbers[i] : i, rank, &axes[i]))
            return NULL;
        if (is_listed[axes[i]]) {
            oc_call_fail(call, "axis %" PRId64 " is listed twice", axes[i]);
            return NULL;
        }
        is_listed[axes[i]] = true;
    }
    return axes;
}

bool oc_list_is_open(oc_list list) {
    return list.count != 0 && !list.numbers;
}

bool oc_expect_length(oc_call *call, const char *what, oc_list list, int64_t count) {
    return list.count < 0 || list.count == count ||
           oc_call_fail(call, "'%s' has %" PRId64 " element%s, but needs %" PRId64, what,
                        list.count, oc_plural((size_t)list.count), count);
}

bool oc_expect_sizes(oc_call *call, const char *what, oc_list list) {
    for (int64_t i = 0; i < list.count; i++)
        if (oc_dim_less(list.items[i], oc_dim_of(0)))
            return oc_call_fail(call, "'%s' holds the negative size %s", what,
                                oc_dim_describe(call->arena, list.items[i]));
    return true;
}

bool oc_axis_attr(oc_call *call, int64_t fallback, int64_t *axis) {
    return oc_call_axis(call, oc_call_int(call, "axis", fallback), oc_input_rank(call, 0), axis);
}

static bool has_size(const oc_type *type, oc_dim size) {
    for (int64_t i = 0; type && i < type->rank; i++)
        if (oc_dim_equal(type->dims[i], size))
            return true;
    return false;
}

/* Searches the nearest of the values that `value` was computed from for a tensor of this size. */
static bool stems_from_size(const oc_value *value, oc_dim size) {
    const oc_value *queue[32] = {value};
    size_t count = 1;
    for (size_t next = 0; next < count; next++) {
        const oc_facts *facts = &queue[next]->facts;
        if (has_size(facts->type, size))
            return true;
        const oc_node *producer = facts->elements ? queue[next]->producer : NULL;
        for (size_t i = 0; producer && i < oc_node_input_count(producer); i++)
            if (oc_node_input(producer, i) && count < OC_COUNT(queue))
                queue[count++] = oc_node_input(producer, i);
    }
    return false;
}

bool oc_is_size(const oc_call *call, size_t index, oc_dim element) {
    if (oc_dim_at_most(oc_dim_of(0), element))
        return true;
    if (oc_dim_is_number(element, NULL) || oc_dim_is_unknown(element))
        return false;
    return has_size(call->inputs[0].type, element) ||
           (oc_has_input(call, index) &&
            stems_from_size(oc_node_input(call->node, index), element));
}

oc_dim *oc_start_from_input(oc_call *call, size_t index) {
    return oc_set_output_shape(call, index, oc_input_rank(call, 0), oc_input_dims(call, 0));
}

bool oc_expect_shape(oc_call *call, size_t index, int64_t rank, const oc_dim *dims) {
    if (!oc_has_input(call, index))
        return true;
    const oc_type *type = call->inputs[index].type;
    bool fits = type->rank == rank;
    for (int64_t i = 0; fits && i < rank; i++)
        fits = !oc_dim_differs(type->dims[i], dims[i]);
    return fits || oc_call_fail(call, "input %zu has the shape %s, but must have %s", index,
                                oc_shape_describe(call->arena, type->rank, type->dims),
                                oc_shape_describe(call->arena, rank, dims));
}

bool oc_split_evenly(oc_call *call, const char *what, oc_dim size, const char *attr, oc_dim *part) {
    int64_t parts = oc_call_int(call, attr, 0);
    int64_t number = 0;
    if (parts < 1)
        return oc_call_fail(call, "%s must be at least 1", attr);
    if (oc_dim_is_number(size, &number) && number % parts != 0)
        return oc_call_fail(call, "%s is %" PRId64 ", which does not divide the %" PRId64 " %s",
                            attr, parts, number, what);
    *part = oc_dim_floor_div(size, oc_dim_of(parts));
    return true;
}

const oc_type *oc_type_stacked(oc_call *call, const oc_type *type, int64_t axis, oc_dim size) {
    int64_t rank = type->rank == OC_UNKNOWN_RANK ? OC_UNKNOWN_RANK : type->rank + 1;
    oc_type *stacked = oc_type_new_tensor(call->arena, type->dtype, rank, NULL);
    for (int64_t i = 0; i < rank; i++)
        ((oc_dim *)stacked->dims)[i] = i == axis ? size : type->dims[i - (i > axis)];
    return stacked;
}

const oc_type *oc_type_sliced(oc_call *call, const oc_type *type, int64_t axis) {
    oc_type *sliced = oc_type_new_tensor(call->arena, type->dtype, type->rank - 1, NULL);
    for (int64_t i = 0; i < sliced->rank; i++)
        ((oc_dim *)sliced->dims)[i] = type->dims[i + (i >= axis)];
    return sliced;
}

bool oc_broadcast_inputs(oc_call *call, size_t first, oc_shape *shape) {
    *shape = (oc_shape){0};
    for (size_t i = first; i < call->input_count; i++)
        if (oc_has_input(call, i) &&
            !oc_broadcast(call, shape, oc_input_rank(call, i), oc_input_dims(call, i)))
            return false;
    return true;
}

bool oc_infer_broadcast(oc_call *call) {
    oc_shape shape;
    if (!oc_broadcast_inputs(call, 0, &shape))
        return false;
    oc_set_output_shape(call, 0, shape.rank, shape.dims);
    return true;
}

void oc_set_output_extended(oc_call *call, int64_t axis, oc_dim size) {
    const oc_type *type = oc_type_stacked(call, call->inputs[0].type, axis, size);
    oc_set_output_shape(call, 0, type->rank, type->dims);
}
