/* ScatterToConcat: does without the indices of a ScatterND that overwrites one range of one axis.
 *
 *     x[:, 2:6] = u   ->   Concat(x[:, :2], u, x[:, 6:])          x[:] = u   ->   u
 *
 * Exporters spell out an index for each element, which can be larger than all the weights. This
 * takes over where FoldConstants has left those to be computed. Stored ones cost fewer nodes. */
#include "onnxclean/emit.h"
#include "onnxclean/execute.h"

enum { INDICES = 1, UPDATES, MOST_VALUES = 128, LARGEST_TENSOR = 64 << 20 };

/* The values that the indices are computed from. */
typedef struct {
    oc_model *model;
    oc_executor *executor; /* NULL until it is needed, since most indices depend on an input */
    size_t count, steps;
    const oc_value *values[MOST_VALUES];
    oc_datum *data[MOST_VALUES];
} evaluation;

static oc_datum *look_up(void *context, const oc_value *value) {
    const evaluation *e = context;
    for (size_t i = 0; i < e->count; i++)
        if (e->values[i] == value)
            return e->data[i];
    return NULL;
}

static bool evaluate(evaluation *e, const oc_value *value) {
    const oc_node *node = oc_value_producer(value);
    oc_datum *result = NULL;
    oc_error error;
    if (look_up(e, value))
        return true;
    if (++e->steps > MOST_VALUES)
        return false;
    if (oc_value_constant(value)) {
        result = oc_datum_new_tensor(oc_value_constant(value));
    } else {
        if (!oc_is_open(node) || oc_node_output_count(node) != 1 || oc_node_subgraph(node, 0) ||
            !oc_node_is_deterministic(node))
            return false;
        OC_FOR_INPUTS(input, node)
            if (!evaluate(e, input))
                return false;
        if (!e->executor) {
            e->executor = oc_executor_new_for_folding(e->model);
            oc_executor_set_tensor_limit(e->executor, LARGEST_TENSOR);
        }
        if (!oc_execute_node(e->executor, node, look_up, e, &result, &error))
            return false;
    }
    e->values[e->count] = value;
    e->data[e->count++] = result;
    return true;
}

/* NULL unless the value is the same in every run. */
static oc_tensor *new_contents(oc_rewriter *rewriter, const oc_value *value) {
    evaluation e = {oc_rewriter_model(rewriter)};
    oc_tensor *tensor =
        evaluate(&e, value) ? oc_tensor_retain(oc_datum_tensor(look_up(&e, value))) : NULL;
    for (size_t i = 0; i < e.count; i++)
        oc_datum_release(e.data[i]);
    if (e.executor)
        oc_executor_free(e.executor);
    return tensor;
}

typedef struct {
    int64_t axis, start, end; /* the axis is -1 if all of the data is overwritten */
} slab;

/* Whether the indices count through one slab in order. Its sizes go to `sizes`, which has those of
 * the data at first. */
static bool read_slab(const oc_tensor *indices, int64_t rank, int64_t *sizes, slab *s) {
    int64_t count = oc_tensor_count(indices), places = 1;
    int64_t depth = count > 0 ? oc_tensor_dims(indices)[oc_tensor_rank(indices) - 1] : 0;
    *s = (slab){-1};
    if (depth < 1 || depth > rank)
        return false;
    for (int64_t axis = 0; axis < depth; axis++) {
        int64_t first = oc_tensor_int(indices, axis);
        int64_t last = oc_tensor_int(indices, count - depth + axis);
        bool is_whole = first == 0 && last == sizes[axis] - 1;
        if (first < 0 || last < first || last >= sizes[axis] || (!is_whole && s->axis >= 0) ||
            last - first >= count / places)
            return false;
        if (!is_whole)
            *s = (slab){axis, first, last + 1};
        sizes[axis] = last + 1 - first;
        places *= sizes[axis];
    }
    if (places != count / depth)
        return false;
    for (int64_t place = 0; place < places; place++)
        for (int64_t axis = depth - 1, rest = place; axis >= 0; rest /= sizes[axis--])
            if (oc_tensor_int(indices, place * depth + axis) !=
                rest % sizes[axis] + (axis == s->axis ? s->start : 0))
                return false;
    return true;
}

/* NULL if they are in another shape, and no constant target gives them the slab's. */
static oc_value *fitted(oc_rewriter *rewriter, oc_value *updates, const oc_value *data,
                        const int64_t *sizes) {
    int64_t rank = oc_value_rank(data);
    bool fits = oc_value_rank(updates) == rank, is_fixed = true;
    for (int64_t axis = 0; axis < rank; axis++) {
        fits &= oc_dim_equal(oc_value_dim(updates, axis),
                             sizes[axis] < 0 ? oc_value_dim(data, axis) : oc_dim_of(sizes[axis]));
        is_fixed &= sizes[axis] > 0;
    }
    return fits ? updates : is_fixed ? oc_emit_reshape(rewriter, updates, rank, sizes) : NULL;
}

static bool replace(oc_rewriter *rewriter, oc_node *node) {
    oc_value *data = oc_node_input(node, 0);
    const oc_value *indices = oc_node_input(node, INDICES);
    int64_t rank = oc_value_rank(data);
    if (rank < 1 || oc_value_rank(indices) < 1 ||
        (oc_node_attr(node, "reduction") && !oc_says(node, "reduction", "none")))
        return false;
    int64_t *sizes = oc_scratch(rewriter, (size_t)rank, sizeof *sizes);
    for (int64_t axis = 0; axis < rank; axis++)
        sizes[axis] = oc_axis_size(data, axis);
    oc_tensor *contents = new_contents(rewriter, indices);
    slab s;
    bool is_slab = contents && read_slab(contents, rank, sizes, &s);
    oc_tensor_release(contents);
    if (!is_slab || (s.axis >= 0 && oc_value_constant(indices)))
        return false;
    oc_value *updates = fitted(rewriter, oc_node_input(node, UPDATES), data, sizes);
    if (!updates || s.axis < 0)
        return oc_replace_result(rewriter, node, updates);

    oc_value *parts[3];
    size_t count = 0;
    if (s.start > 0)
        parts[count++] = oc_sliced(rewriter, data, s.axis, 0, s.start);
    parts[count++] = updates;
    if (s.end < oc_axis_size(data, s.axis))
        parts[count++] = oc_sliced(rewriter, data, s.axis, s.end, oc_axis_size(data, s.axis));
    return oc_replace_result(rewriter, node, oc_concatenated(rewriter, s.axis, count, parts));
}

const oc_pass oc_scatter_to_concat = {
    OC_PASS_ABI,
    "ScatterToConcat",
    "Replace a ScatterND that overwrites all of its data, or one range by computed indices",
    .rules = (const oc_rule[]){{"ScatterND", replace}, {0}},
};
