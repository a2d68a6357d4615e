#include "base/integer.h"
#include "ir/graph.h"
#include "ir/tensor.h"
#include "onnxclean/execute.h"
#include "onnxclean/match.h"

#include <math.h>
#include <string.h>

oc_graph *oc_next_subgraph(const oc_graph *graph) {
    oc_graph *next = oc_graph_successor(graph);
    return next && oc_graph_owner(next) ? next : NULL;
}

oc_value **oc_inputs_of(oc_rewriter *rewriter, const oc_node *node) {
    oc_value **inputs = oc_scratch(rewriter, node->inputs.count, sizeof(oc_value *));
    for (size_t i = 0; i < node->inputs.count; i++)
        inputs[i] = oc_node_input(node, i);
    return inputs;
}

oc_value **oc_reads_of(oc_rewriter *rewriter, const oc_node *node) {
    size_t captured = 0, count = 0;
    oc_value *const *captures = oc_node_captures(node, &captured);
    oc_value **reads = oc_scratch(rewriter, node->inputs.count + captured + 1, sizeof(oc_value *));
    OC_FOR_INPUTS(input, node)
        reads[count++] = input;
    for (size_t i = 0; i < captured; i++)
        reads[count++] = captures[i];
    return reads;
}

bool oc_is_editable(const oc_node *node) {
    return node && !oc_node_is_kept(node) && !oc_node_has_reference(node);
}

bool oc_is_open(const oc_node *node) {
    return oc_is_editable(node) && oc_node_version(node);
}

bool oc_is_reduction(const oc_node *node) {
    return oc_node_version(node) && oc_node_class(node) == OC_REDUCTION;
}

oc_node *oc_made_by(const oc_value *value, const char *op_type) {
    oc_node *producer = value ? oc_value_producer(value) : NULL;
    return oc_node_is(producer, op_type) && oc_is_open(producer) ? producer : NULL;
}

oc_node *oc_only_reader(const oc_value *value) {
    oc_node *reader =
        value && oc_value_use_count(value) == 1 ? oc_use_node(oc_value_first_use(value)) : NULL;
    return oc_is_open(reader) && oc_node_graph(reader) == oc_value_graph(value) ? reader : NULL;
}

oc_node *oc_made_only_for(const oc_value *value, const char *op_type) {
    return oc_only_reader(value) ? oc_made_by(value, op_type) : NULL;
}

bool oc_says(const oc_node *node, const char *attr, const char *text) {
    return strcmp(oc_node_string(node, attr, ""), text) == 0;
}

bool oc_states_default(const oc_node *node, const oc_attr *usual) {
    const oc_attr *stated = oc_node_attr(node, oc_attr_name(usual));
    if (oc_attr_count(stated) != 1 || oc_attr_count(usual) != 1)
        return false;
    if (oc_attr_ints(usual))
        return *oc_attr_ints(stated) == *oc_attr_ints(usual);
    if (oc_attr_floats(usual))
        return *oc_attr_floats(stated) == *oc_attr_floats(usual);
    return strcmp(oc_attr_strings(stated)->bytes, oc_attr_strings(usual)->bytes) == 0;
}

bool oc_read_ints(oc_rewriter *rewriter, const oc_node *node, size_t input, const char *attr,
                  oc_ints *ints) {
    const oc_attr *stated = attr ? oc_node_attr(node, attr) : NULL;
    const oc_value *given = stated ? NULL : oc_node_input(node, input);
    const oc_tensor *tensor = given ? oc_value_constant(given) : NULL;
    size_t count = tensor ? (size_t)oc_tensor_count(tensor) : oc_attr_count(stated);
    *ints = (oc_ints){stated || given, count, oc_scratch(rewriter, count, sizeof(int64_t))};
    if (given && !(tensor && oc_dtype_is_integer(oc_tensor_dtype(tensor))))
        return false;
    for (size_t i = 0; i < count; i++)
        ints->items[i] = tensor ? oc_tensor_int(tensor, (int64_t)i) : oc_attr_ints(stated)[i];
    return true;
}

int64_t oc_axis_from_start(int64_t axis, int64_t rank) {
    return axis < -rank || axis >= rank ? -1 : axis < 0 ? axis + rank : axis;
}

int64_t oc_clamped_bound(int64_t bound, int64_t size, int64_t lowest, int64_t highest) {
    return oc_min(oc_max(bound < 0 ? bound + size : bound, lowest), highest);
}

bool oc_read_perm(oc_rewriter *rewriter, const oc_node *transpose, oc_ints *perm) {
    int64_t rank = oc_value_rank(oc_node_input(transpose, 0));
    oc_read_ints(rewriter, transpose, 1, "perm", perm);
    if (!perm->is_given && rank != OC_UNKNOWN_RANK) {
        *perm = (oc_ints){true, (size_t)rank, oc_scratch(rewriter, (size_t)rank, sizeof(int64_t))};
        for (int64_t i = 0; i < rank; i++)
            perm->items[i] = rank - 1 - i;
    }
    int64_t count = (int64_t)perm->count;
    bool *is_taken = oc_scratch(rewriter, perm->count, sizeof(bool));
    for (int64_t i = 0; i < count; i++) {
        if (perm->items[i] < 0 || perm->items[i] >= count || is_taken[perm->items[i]])
            return false;
        is_taken[perm->items[i]] = true;
    }
    return perm->is_given && (rank == OC_UNKNOWN_RANK || rank == count);
}

int64_t *oc_compose_perms(oc_rewriter *rewriter, const oc_value *value, int64_t rank,
                          const int64_t *perm, bool *cancels) {
    const oc_node *inner = oc_made_by(value, "Transpose");
    oc_ints first;
    if (!inner || !oc_read_perm(rewriter, inner, &first) || (int64_t)first.count != rank)
        return NULL;
    int64_t *both = oc_scratch(rewriter, first.count + 1, sizeof *both);
    *cancels = true;
    for (int64_t axis = 0; axis < rank; axis++) {
        both[axis] = first.items[perm[axis]];
        *cancels &= both[axis] == axis;
    }
    return both;
}

int64_t *oc_read_pads(oc_rewriter *rewriter, const oc_node *pad) {
    enum { PADS = 1, AXES = 3 };
    int64_t rank = oc_value_rank(oc_node_input(pad, 0));
    oc_ints pads, axes;
    if (rank == OC_UNKNOWN_RANK || !oc_read_ints(rewriter, pad, PADS, "pads", &pads) ||
        !oc_read_ints(rewriter, pad, AXES, NULL, &axes) ||
        pads.count != 2 * (axes.is_given ? axes.count : (size_t)rank))
        return NULL;
    int64_t *all = oc_scratch(rewriter, 2 * (size_t)rank, sizeof *all);
    for (size_t i = 0; i < pads.count / 2; i++) {
        int64_t axis = axes.is_given ? oc_axis_from_start(axes.items[i], rank) : (int64_t)i;
        if (axis < 0)
            return NULL;
        all[axis] = pads.items[i];
        all[rank + axis] = pads.items[pads.count / 2 + i];
    }
    return all;
}

bool oc_read_reduced_axes(oc_rewriter *rewriter, const oc_node *reduce, oc_ints *axes) {
    int64_t rank = oc_value_rank(oc_node_input(reduce, 0));
    oc_ints given;
    if (rank == OC_UNKNOWN_RANK || !oc_read_ints(rewriter, reduce, 1, "axes", &given))
        return false;
    *axes = (oc_ints){true, 0, oc_scratch(rewriter, (size_t)rank, sizeof(int64_t))};
    for (int64_t axis = 0; axis < rank; axis++) {
        bool is_reduced = given.count == 0 && !oc_node_int(reduce, "noop_with_empty_axes", 0);
        for (size_t i = 0; i < given.count; i++)
            is_reduced |= given.items[i] == axis || given.items[i] == axis - rank;
        if (is_reduced)
            axes->items[axes->count++] = axis;
    }
    return true;
}

static bool read_bound(const oc_node *clip, size_t input, const char *attr, double *bound) {
    if (oc_node_attr(clip, attr))
        *bound = oc_node_float(clip, attr, 0);
    return !oc_node_input(clip, input) || oc_is_uniform(oc_node_input(clip, input), bound);
}

bool oc_read_bounds(const oc_node *node, double *low, double *high) {
    *low = oc_node_is(node, "Relu") ? 0 : -INFINITY;
    *high = INFINITY;
    return (oc_node_is(node, "Relu") || oc_node_is(node, "Clip")) &&
           oc_dtype_is_float(oc_value_dtype(oc_node_input(node, 0))) &&
           read_bound(node, 1, "min", low) && read_bound(node, 2, "max", high) && *low <= *high;
}

int oc_constant_operand(const oc_node *node) {
    /* Before opset 7, an attribute says how the operands line up. */
    if (!node || oc_node_input_count(node) != 2 || !oc_node_input(node, 0) ||
        oc_node_attr(node, "broadcast"))
        return -1;
    bool left = oc_value_constant(oc_node_input(node, 0)) != NULL;
    bool right = oc_value_constant(oc_node_input(node, 1)) != NULL;
    return left == right ? -1 : right;
}

int64_t oc_axis_size(const oc_value *value, int64_t axis) {
    int64_t size = 0;
    return oc_dim_is_number(oc_value_dim(value, axis), &size) ? size : -1;
}

int64_t *oc_fixed_sizes(oc_rewriter *rewriter, int64_t rank, const oc_dim *dims) {
    int64_t *sizes = rank < 0 ? NULL : oc_scratch(rewriter, (size_t)rank + 1, sizeof *sizes);
    for (int64_t axis = 0; axis < rank; axis++)
        if (!oc_dim_is_number(dims[axis], &sizes[axis]))
            return NULL;
    return sizes;
}

oc_extremes oc_tensor_extremes(const oc_tensor *tensor) {
    oc_extremes all = {INFINITY, -INFINITY};
    for (int64_t i = 0; i < tensor->count; i++) {
        double number = oc_tensor_real(tensor, i);
        all = (oc_extremes){fmin(all.low, number), fmax(all.high, number),
                            all.may_be_nan || isnan(number)};
    }
    return all;
}

bool oc_is_uniform(const oc_value *value, double *number) {
    enum { BLOCK = 64 };
    const oc_tensor *tensor = value ? oc_value_constant(value) : NULL;
    oc_dtype dtype = tensor ? oc_tensor_dtype(tensor) : OC_UNDEFINED;
    if (!tensor || !(oc_dtype_is_float(dtype) || oc_dtype_is_integer(dtype) || dtype == OC_BOOL) ||
        oc_tensor_count(tensor) == 0)
        return false;
    *number = oc_tensor_real(tensor, 0);
    /* Doubles cannot tell all integers apart. */
    oc_dtype wide = oc_dtype_is_float(dtype) ? OC_DOUBLE : OC_INT64;
    int64_t integer = oc_tensor_int(tensor, 0);
    union {
        double reals[BLOCK];
        int64_t integers[BLOCK];
    } block;
    for (int64_t first = 1; first < tensor->count; first += BLOCK) {
        int64_t count = oc_min(BLOCK, tensor->count - first);
        oc_tensor_read(tensor, first, count, wide, &block);
        for (int64_t i = 0; i < count; i++)
            if (wide == OC_DOUBLE ? block.reals[i] != *number : block.integers[i] != integer)
                return false;
    }
    return true;
}

bool oc_is_all(const oc_value *value, double number) {
    double found = 0;
    return oc_is_uniform(value, &found) && found == number;
}

bool oc_is_wide_float(const oc_value *value) {
    return oc_value_dtype(value) == OC_FLOAT || oc_value_dtype(value) == OC_DOUBLE;
}

bool oc_has_one_element(const oc_value *value) {
    int64_t rank = oc_value_rank(value);
    return rank != OC_UNKNOWN_RANK &&
           oc_dim_is(oc_dim_product(oc_type_dims(oc_value_type(value)), rank), 1);
}

bool oc_same_shape(const oc_value *a, const oc_value *b) {
    int64_t rank = oc_value_rank(a);
    for (int64_t axis = 0; axis < rank; axis++)
        if (!oc_dim_equal(oc_value_dim(a, axis), oc_value_dim(b, axis)))
            return false;
    return rank != OC_UNKNOWN_RANK && rank == oc_value_rank(b);
}

bool oc_broadcasts_into(const oc_value *operand, const oc_value *value) {
    int64_t rank = oc_value_rank(operand);
    for (int64_t axis = -rank; rank != OC_UNKNOWN_RANK && axis < 0; axis++)
        if (!oc_dim_is(oc_value_dim(operand, axis), 1) &&
            !oc_dim_equal(oc_value_dim(operand, axis), oc_value_dim(value, axis)))
            return false;
    return rank == 0 || (rank > 0 && rank <= oc_value_rank(value));
}

static bool may_state(const oc_node *node, const char *name, bool truth) {
    const oc_attr *attr = oc_node_attr(node, name);
    return attr && (oc_attr_reference(attr) || (oc_node_int(node, name, 0) != 0) == truth);
}

bool oc_node_may_train(const oc_node *node) {
    if (oc_node_is(node, "Dropout"))
        return !oc_node_is_deterministic(node);
    if (!oc_is_layer(node, "BatchNormalization"))
        return false;
    /* Before there was an attribute for it, asking for statistics selected training. */
    for (size_t i = 1; i < oc_node_output_count(node); i++)
        if (oc_node_output(node, i))
            return true;
    return may_state(node, "training_mode", true) || may_state(node, "is_test", false);
}
