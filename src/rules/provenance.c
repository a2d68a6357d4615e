#include "rules/provenance.h"

#include "ops/row.h"
#include "rules/literal.h"

/* So that a graph which forks and joins again and again takes no longer than a chain. */
enum { MOST_VISITS = 64 };

static bool never_holds(const oc_value *value, double number, int *visits_left) {
    const oc_tensor *tensor = oc_value_constant(value);
    if (tensor && oc_dtype_is_numeric(tensor->dtype)) {
        for (int64_t i = 0; i < tensor->count; i++)
            if (oc_number_is(oc_tensor_real(tensor, i), tensor->dtype, number, false))
                return false;
        return true;
    }
    const oc_node *node = oc_value_producer(value);
    if (!oc_is_open(node) || (*visits_left)-- <= 0)
        return false;
    bool chooses = oc_node_is(node, "Where"), joins = oc_node_is(node, "Concat");
    if (!chooses && !joins)
        return oc_node_has(node, OC_MOVES_FIRST) &&
               never_holds(oc_node_input(node, 0), number, visits_left);
    for (size_t i = chooses; i < oc_node_input_count(node); i++)
        if (!never_holds(oc_node_input(node, i), number, visits_left))
            return false;
    return true;
}

bool oc_never_holds(const oc_value *value, double number) {
    return never_holds(value, number, &(int){MOST_VISITS});
}

static bool rows_repeat(const oc_tensor *tensor, int64_t half) {
    for (int64_t row = 0; row < tensor->count; row += 2 * half)
        for (int64_t i = row; i < row + half; i++)
            if (oc_tensor_real(tensor, i) != oc_tensor_real(tensor, i + half))
                return false;
    return true;
}

static bool acts_on_last_axis(const oc_node *node) {
    int64_t rank = oc_value_rank(oc_node_input(node, 0));
    return oc_axis_from_start(oc_node_int(node, "axis", 0), rank) == rank - 1;
}

/* Given that the last axis keeps its size: whether each row of the result is one of the data. */
static bool moves_whole_rows(const oc_node *node) {
    static const char *const reshaping[] = {"Expand", "Reshape", "Squeeze", "Unsqueeze", NULL};
    if (oc_node_is(node, "Gather"))
        return !acts_on_last_axis(node);
    if (oc_node_is(node, "Slice"))
        return !oc_node_input(node, 4) || oc_is_all(oc_node_input(node, 4), 1);
    return oc_node_is_any(node, reshaping);
}

static bool halves_are_equal(const oc_value *value, int64_t half, int *visits_left) {
    if (oc_value_rank(value) < 1 || !oc_dim_is(oc_value_dim(value, -1), 2 * half))
        return false;
    const oc_tensor *tensor = oc_value_constant(value);
    if (tensor)
        return oc_dtype_is_float(tensor->dtype) && rows_repeat(tensor, half);
    const oc_node *node = oc_value_producer(value);
    if (!oc_is_open(node) || (*visits_left)-- <= 0)
        return false;
    if (oc_node_is(node, "Concat"))
        return oc_node_input_count(node) == 2 && oc_node_input(node, 0) == oc_node_input(node, 1) &&
               acts_on_last_axis(node);
    if (oc_is_unary(node) || moves_whole_rows(node))
        return halves_are_equal(oc_node_input(node, 0), half, visits_left);
    if (!oc_is_broadcasting(node))
        return false;
    OC_FOR_INPUTS(input, node)
        if (!oc_has_one_element(input) && !halves_are_equal(input, half, visits_left))
            return false;
    return true;
}

bool oc_has_equal_halves(const oc_value *value) {
    int64_t size = 0;
    return oc_dim_is_number(oc_value_dim(value, -1), &size) && size >= 2 &&
           halves_are_equal(value, size / 2, &(int){MOST_VISITS});
}

static oc_value *input_with_size(const oc_node *node, oc_dim size, int64_t *axis) {
    OC_FOR_INPUTS(input, node)
        for (int64_t i = 0; i < oc_value_rank(input); i++)
            if (oc_dim_equal(oc_value_dim(input, i), size)) {
                *axis = i;
                return input;
            }
    return NULL;
}

oc_value *oc_source_of_size(oc_value *value, int64_t *axis) {
    oc_dim size = oc_value_dim(value, *axis);
    *axis = oc_axis_from_start(*axis, oc_value_rank(value));
    while (oc_value_producer(value)) {
        oc_value *earlier = input_with_size(oc_value_producer(value), size, axis);
        if (!earlier)
            break;
        value = earlier;
    }
    return value;
}
