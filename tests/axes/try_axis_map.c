/* TryAxisMap: holds the map of a model's last node against what the node computes. The model has no
 * inputs. For each claim of the map it adds another way to the same outputs, and then runs them
 * all.
 *
 *     an axis is not mixed      the node on each position by itself, and a Concat
 *     an order is allowed       Transposes, the rearranged node, and Transposes back */
#include <onnxclean/onnxclean.h>

#include <math.h>
#include <string.h>

enum { HIGHEST_RANK = 5, MOST_ORDERS = 720, MOST_TRIES = 150, LONGEST_AXIS = 8, MOST_OUTPUTS = 8 };

typedef struct claim {
    const char *text;
    size_t original, output; /* among the graph's outputs */
    struct claim *next;
} claim;

typedef struct {
    oc_rewriter *rewriter;
    oc_node *node;
    oc_axis_map map;
    claim *claims;
    int independent_axes, orders;
} trial;

static void add_claim(trial *t, const char *text, size_t original, oc_value *value) {
    oc_graph *graph = oc_node_graph(t->node);
    claim *added = oc_scratch(t->rewriter, 1, sizeof *added);
    *added = (claim){text, original, oc_graph_output_count(graph), t->claims};
    t->claims = added;
    oc_graph_add_output(graph, value);
}

static bool has_result_axes(const trial *t, size_t output) {
    return oc_value_rank(oc_node_output(t->node, output)) == t->map.result_rank;
}

static oc_value *at_position(const trial *t, size_t index, int64_t axis, int64_t position) {
    oc_value *input = oc_node_input(t->node, index);
    int64_t own = oc_source_axis(&t->map, index, axis);
    if (own == OC_NO_AXIS || t->map.inputs[index].links[own].is_mixed ||
        (t->map.inputs[index].broadcasts && oc_dim_is(oc_value_dim(input, own), 1)))
        return input;
    if (!oc_dim_equal(oc_value_dim(input, own), oc_value_dim(oc_node_output(t->node, 0), axis)))
        oc_rewriter_fail(t->rewriter, OC_ERROR_MODEL, "input %zu differs in size on axis %d", index,
                         (int)own);
    oc_node *gather = OC_EMIT(t->rewriter, "Gather", input,
                              oc_constant_ints(t->rewriter, "position", 1, &position));
    oc_node_set_int(gather, "axis", own);
    return oc_result(t->rewriter, gather);
}

static oc_node *emit_for_position(const trial *t, int64_t axis, int64_t position) {
    size_t count = oc_node_input_count(t->node);
    oc_value **inputs = oc_scratch(t->rewriter, count, sizeof(oc_value *));
    for (size_t i = 0; i < count; i++)
        inputs[i] = at_position(t, i, axis, position);
    int64_t sizes[HIGHEST_RANK] = {0};
    for (int64_t i = 0; i < t->map.result_rank; i++)
        oc_dim_is_number(oc_value_dim(oc_node_output(t->node, 0), i), &sizes[i]);
    sizes[axis] = 1;
    for (const oc_axis_arg *arg = t->map.args; arg; arg = arg->next)
        if (arg->kind == OC_ARG_SIZES)
            inputs[arg->input] =
                oc_constant_ints(t->rewriter, "sizes", (size_t)t->map.result_rank, sizes);
    oc_node *copy = oc_emit_in(t->rewriter, oc_node_domain(t->node), oc_node_op_type(t->node),
                               count, inputs, oc_node_output_count(t->node));
    oc_copy_attrs(copy, t->node);
    oc_result(t->rewriter, copy);
    return copy;
}

static void claim_independence(trial *t, int64_t axis) {
    int64_t size = 0;
    bool is_claimed = false;
    for (size_t i = 0; i < oc_node_input_count(t->node); i++) {
        int64_t own = oc_source_axis(&t->map, i, axis);
        is_claimed |= own != OC_NO_AXIS && !t->map.inputs[i].links[own].is_mixed;
    }
    if (!is_claimed || !oc_dim_is_number(oc_value_dim(oc_node_output(t->node, 0), axis), &size) ||
        size < 1 || size > LONGEST_AXIS)
        return;
    oc_value *parts[MOST_OUTPUTS][LONGEST_AXIS];
    size_t count = oc_node_output_count(t->node);
    for (int64_t position = 0; position < size; position++) {
        const oc_node *copy = emit_for_position(t, axis, position);
        for (size_t i = 0; i < count; i++)
            parts[i][position] = oc_node_output(copy, i);
    }
    for (size_t i = 0; i < count; i++)
        if (has_result_axes(t, i))
            add_claim(t, oc_scratch_format(t->rewriter, "axis %d is not mixed", (int)axis), i,
                      oc_concatenated(t->rewriter, axis, (size_t)size, parts[i]));
    t->independent_axes++;
}

/* Every permutation of `rank` axes, and of those with a new one. */
static size_t list_orders(oc_rewriter *rewriter, int64_t rank, oc_axis_order *orders) {
    size_t count = 0;
    for (int64_t length = rank; length <= rank + 1 && length <= HIGHEST_RANK; length++)
        for (int64_t number = 0;; number++) {
            int64_t *axes = oc_int_range(rewriter, 0, length).items;
            int64_t rest = number;
            for (int64_t i = 0; i < length; rest /= length - i, i++) {
                int64_t chosen = axes[i + rest % (length - i)];
                axes[i + rest % (length - i)] = axes[i];
                axes[i] = chosen == rank ? OC_NO_AXIS : chosen;
            }
            if (rest > 0)
                break;
            orders[count++] = (oc_axis_order){length, axes};
        }
    return count;
}

static oc_value *rearranged(oc_rewriter *rewriter, oc_value *value, int64_t rank,
                            oc_axis_order order) {
    int64_t perm[HIGHEST_RANK];
    for (int64_t i = 0; i < order.rank; i++)
        perm[i] = order.axes[i] == OC_NO_AXIS ? rank : order.axes[i];
    oc_ints last = oc_int_range(rewriter, rank, order.rank);
    value = oc_over_axes(rewriter, "Unsqueeze", oc_unsqueezed_to(rewriter, value, rank), &last);
    return order.rank > 1 ? oc_emit_transpose(rewriter, value, order.rank, perm) : value;
}

static oc_value *restored(oc_rewriter *rewriter, oc_value *value, int64_t rank,
                          oc_axis_order order) {
    int64_t perm[HIGHEST_RANK];
    for (int64_t i = 0; i < order.rank; i++)
        perm[order.axes[i] == OC_NO_AXIS ? rank : order.axes[i]] = i;
    oc_ints last = oc_int_range(rewriter, rank, order.rank);
    value = order.rank > 1 ? oc_emit_transpose(rewriter, value, order.rank, perm) : value;
    return oc_over_axes(rewriter, "Squeeze", value, &last);
}

static const char *describe(oc_rewriter *rewriter, oc_axis_order order) {
    const char *text = "";
    for (int64_t i = 0; i < order.rank; i++)
        text = oc_scratch_format(rewriter, "%s %d", text, (int)order.axes[i]);
    return text;
}

static void claim_order(trial *t, oc_rearrangement change) {
    oc_rewriter *rewriter = t->rewriter;
    oc_value **inputs = oc_scratch(rewriter, oc_node_input_count(t->node), sizeof(oc_value *));
    for (size_t i = 0; i < oc_node_input_count(t->node); i++) {
        inputs[i] = oc_node_input(t->node, i);
        bool is_scalar = i > 0 && t->map.inputs[i].broadcasts && oc_value_rank(inputs[i]) == 0;
        if (t->map.inputs[i].is_data && !is_scalar)
            inputs[i] = rearranged(rewriter, inputs[i], t->map.data_rank, change.data);
    }
    oc_node *moved = oc_emit_rearranged(&t->map, change, inputs);
    oc_result(rewriter, moved);
    const char *text =
        oc_scratch_format(rewriter, "the order%s gives%s", describe(rewriter, change.data),
                          describe(rewriter, change.results));
    for (size_t i = 0; i < oc_node_output_count(moved); i++) {
        oc_value *result = oc_node_output(moved, i);
        add_claim(t, text, i,
                  has_result_axes(t, i)
                      ? restored(rewriter, result, t->map.result_rank, change.results)
                      : result);
    }
    t->orders++;
}

static void claim_orders(trial *t) {
    oc_axis_order *data = oc_scratch(t->rewriter, MOST_ORDERS, sizeof *data);
    oc_axis_order *results = oc_scratch(t->rewriter, MOST_ORDERS, sizeof *results);
    size_t data_count = list_orders(t->rewriter, t->map.data_rank, data);
    size_t result_count = list_orders(t->rewriter, t->map.result_rank, results);
    for (size_t i = 0; i < data_count * result_count && t->orders < MOST_TRIES; i++) {
        oc_rearrangement change = {data[i / result_count], results[i % result_count]};
        if (!oc_why_not_rearranged(&t->map, change))
            claim_order(t, change);
    }
}

/* Sums may be taken in another order. */
static bool agree(const oc_tensor *a, const oc_tensor *b) {
    if (oc_tensor_equal(a, b))
        return true;
    int64_t rank = oc_tensor_rank(a);
    bool is_close = oc_dtype_is_float(oc_tensor_dtype(a)) && rank == oc_tensor_rank(b) &&
                    (rank == 0 || memcmp(oc_tensor_dims(a), oc_tensor_dims(b),
                                         (size_t)rank * sizeof(int64_t)) == 0);
    for (int64_t i = 0; is_close && i < oc_tensor_count(a); i++) {
        double x = oc_tensor_real(a, i), y = oc_tensor_real(b, i);
        is_close = x == y || (isnan(x) && isnan(y)) || fabs(x - y) <= 1e-5 * (1 + fabs(x));
    }
    return is_close;
}

static void judge(const trial *t) {
    oc_model *model = oc_rewriter_model(t->rewriter);
    size_t count = oc_graph_output_count(oc_model_graph(model));
    oc_datum **outputs = oc_scratch(t->rewriter, count, sizeof(oc_datum *));
    oc_executor *executor = oc_executor_new(model);
    oc_error error;
    bool ran = oc_execute(executor, NULL, outputs, &error);
    if (!ran)
        oc_rewriter_fail(t->rewriter, OC_ERROR_MODEL, "%s", error.message);
    for (const claim *c = t->claims; ran && c; c = c->next)
        if (!agree(oc_datum_tensor(outputs[c->original]), oc_datum_tensor(outputs[c->output])))
            oc_rewriter_fail(t->rewriter, OC_ERROR_MODEL, "it is not true that %s", c->text);
    for (size_t i = 0; ran && i < count; i++)
        oc_datum_release(outputs[i]);
    oc_executor_free(executor);
}

static void run(oc_rewriter *rewriter) {
    trial t = {rewriter, oc_graph_last_node(oc_model_graph(oc_rewriter_model(rewriter)))};
    if (!oc_map_axes(rewriter, t.node, &t.map) || t.map.data_rank > HIGHEST_RANK ||
        t.map.result_rank > HIGHEST_RANK || oc_node_output_count(t.node) > MOST_OUTPUTS)
        return;
    oc_rewriter_move_to(rewriter, t.node);
    for (int64_t axis = 0; axis < t.map.result_rank; axis++)
        claim_independence(&t, axis);
    claim_orders(&t);
    if (t.claims)
        judge(&t);
    oc_note(rewriter, "tried %d axes and %d orders", t.independent_axes, t.orders);
}

static const oc_pass pass = {OC_ABI, "TryAxisMap", "Check the axis map of the last node",
                             .run = run};

const oc_plugin oc_plugin_contents = {OC_ABI, (const oc_pass *const[]){&pass, NULL}};
