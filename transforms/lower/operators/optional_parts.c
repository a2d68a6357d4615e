/* Forms with other optional inputs or results: those that nothing reads go, and states of zeros are
 * written out. */
#include "../search/lowering.h"

static bool without_unread_results(oc_rewriter *rewriter, oc_node *node) {
    for (size_t i = 1; i < oc_node_output_count(node); i++)
        if (oc_node_output(node, i) && oc_value_use_count(oc_node_output(node, i)) > 0)
            return false;
    return oc_node_output_count(node) > 1 &&
           oc_replace_node(rewriter, node, oc_emit_copy(rewriter, node));
}

static oc_value *size_of(oc_rewriter *rewriter, oc_value *value, int64_t axis) {
    int64_t size = oc_axis_size(value, axis);
    return size >= 0 ? oc_one_int(rewriter, "size", size)
                     : oc_sliced(rewriter, OC_APPLY(rewriter, "Shape", value), 0, axis, axis + 1);
}

/* Each state gets a tensor of its own. */
static bool with_initial_states(oc_rewriter *rewriter, oc_node *node) {
    enum { X, R = 2, FIRST_STATE = 5 };
    size_t end = FIRST_STATE + (oc_node_is(node, "LSTM") ? 2 : 1);
    if (oc_node_input(node, FIRST_STATE) && oc_node_input(node, end - 1))
        return false;
    oc_value *x = oc_node_input(node, X), *weights = oc_node_input(node, R);
    bool is_batch_first = oc_node_int(node, "layout", 0);
    oc_value *sizes[3];
    sizes[is_batch_first] = size_of(rewriter, weights, 0);
    sizes[!is_batch_first] = size_of(rewriter, x, !is_batch_first);
    sizes[2] = size_of(rewriter, weights, 2);
    oc_value *shape = oc_concatenated(rewriter, 0, OC_COUNT(sizes), sizes);
    for (size_t i = FIRST_STATE; i < end; i++)
        if (!oc_node_input(node, i))
            oc_node_set_input(node, i,
                              OC_APPLY(rewriter, "Expand", oc_number_like(rewriter, x, 0), shape));
    return true;
}

const oc_decomposition oc_optional_part_forms[] = {
    {"LayerNormalization", .rule = without_unread_results},
    {"MaxPool", .rule = without_unread_results},
    {"GRU", .since = 8, .rule = with_initial_states},
    {"LSTM", .since = 8, .rule = with_initial_states},
    {"RNN", .since = 8, .rule = with_initial_states},
    {0},
};
