/* Checks and look-ups that several shape rules need. */
#include "ops/movement/movement.h"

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
