/* What the sizes of values were and are, and the nodes that compute an open size at run time. */
#include "onnxclean/naming.h"
#include "open_size.h"

oc_dim oc_size_now(const oc_value *value, int64_t axis) {
    return oc_dim_as_declared(oc_value_dim(value, axis));
}

oc_dim *oc_sizes_now(oc_rewriter *rewriter, const oc_value *value) {
    int64_t rank = oc_value_rank(value);
    oc_dim *sizes = oc_scratch(rewriter, rank > 0 ? (size_t)rank : 1, sizeof *sizes);
    for (int64_t axis = 0; axis < rank; axis++)
        sizes[axis] = oc_size_now(value, axis);
    return sizes;
}

oc_opening oc_begin_opening(oc_rewriter *rewriter) {
    const oc_model *model = oc_rewriter_model(rewriter);
    size_t count = oc_model_value_ids(model);
    oc_opening opening = {rewriter, oc_scratch(rewriter, count, sizeof *opening.values), count};
    for (oc_value **value = oc_list_values(rewriter, oc_model_graph(model)); *value; value++) {
        int64_t rank = oc_value_rank(*value);
        opening.values[oc_value_id(*value)] = (oc_value_history){
            rank, oc_sizes_now(rewriter, *value),
            oc_scratch(rewriter, rank > 0 ? (size_t)rank : 1, sizeof(oc_factors))};
    }
    return opening;
}

oc_value_history *oc_history_of(const oc_opening *opening, const oc_value *value) {
    return value && oc_value_id(value) < opening->value_count ? &opening->values[oc_value_id(value)]
                                                              : NULL;
}

oc_dim oc_size_before(const oc_opening *opening, const oc_value *value, int64_t axis) {
    const oc_value_history *history = oc_history_of(opening, value);
    return history && axis >= 0 && axis < history->rank ? history->dims[axis] : oc_dim_unknown();
}

bool oc_axis_moves(const oc_opening *opening, const oc_value *value, int64_t axis) {
    const oc_value_history *history = oc_history_of(opening, value);
    return history && history->depends && axis != OC_NO_AXIS &&
           !oc_dim_equal(oc_size_before(opening, value, axis), oc_size_now(value, axis));
}

bool oc_shape_moves(const oc_opening *opening, const oc_value *value) {
    for (int64_t axis = 0; value && axis < oc_value_rank(value); axis++)
        if (oc_axis_moves(opening, value, axis))
            return true;
    return value && oc_value_rank(value) == OC_UNKNOWN_RANK && oc_axis_moves(opening, value, 0);
}

static oc_size_source *source_of(const oc_opening *opening, oc_dim size) {
    oc_size_source *source = opening->sources;
    while (source && !oc_dim_equal(source->size.is, size))
        source = source->next;
    return source;
}

static bool is_gone(const oc_value *value) {
    return oc_value_producer(value) && oc_node_is_removed(oc_value_producer(value));
}

void oc_record_sizes(oc_opening *opening, oc_value *value) {
    oc_history_of(opening, value)->is_followed = true;
    for (int64_t axis = 0; !oc_graph_owner(oc_value_graph(value)) && axis < oc_value_rank(value);
         axis++) {
        oc_factor size = {oc_size_before(opening, value, axis), oc_size_now(value, axis)};
        if (oc_dim_is_number(size.is, NULL) || oc_dim_is_unknown(size.is))
            continue;
        oc_size_source *source = source_of(opening, size.is);
        if (!source) {
            source = oc_scratch(opening->rewriter, 1, sizeof *source);
            *source = (oc_size_source){size, value, axis, .next = opening->sources};
            opening->sources = source;
        } else if (is_gone(source->value)) {
            *source = (oc_size_source){size, value, axis, .next = source->next};
        }
    }
}

size_t oc_count_sizes_that_were(const oc_opening *opening, oc_dim was, oc_dim *size) {
    size_t count = 0;
    for (const oc_size_source *source = opening->sources; source; source = source->next)
        if (oc_dim_equal(source->size.was, was) && !oc_dim_equal(source->size.is, was)) {
            *size = source->size.is;
            count++;
        }
    return count;
}

bool oc_divides(oc_dim part, oc_dim whole, oc_dim *rest) {
    *rest = oc_dim_equal(part, whole) ? oc_dim_of(1) : oc_dim_floor_div(whole, part);
    return oc_dim_equal(oc_dim_mul(*rest, part), whole);
}

static oc_value *measure(oc_rewriter *rewriter, oc_size_source *source) {
    if (!source->measured || is_gone(source->measured))
        source->measured = oc_gathered(rewriter, OC_APPLY(rewriter, "Shape", source->value), 0,
                                       oc_one_int(rewriter, "axis", source->axis));
    return source->measured;
}

/* A size that some value has, or one that is a step away from such a size. */
static oc_value *emit_size(oc_opening *opening, oc_dim size, int depth) {
    enum { MOST_FACTORS = 4 };
    oc_rewriter *rewriter = opening->rewriter;
    int64_t number = 0;
    if (oc_dim_is_number(size, &number))
        return oc_one_int(rewriter, "size", number);
    oc_size_source *source = source_of(opening, size);
    if (source && !is_gone(source->value))
        return measure(rewriter, source);
    for (source = opening->sources; source && depth < MOST_FACTORS; source = source->next) {
        oc_dim rest = oc_dim_sub(size, source->size.is);
        bool is_sum = oc_dim_is_number(rest, NULL);
        oc_value *other =
            !is_gone(source->value) && (is_sum || oc_divides(source->size.is, size, &rest))
                ? emit_size(opening, rest, depth + 1)
                : NULL;
        if (other)
            return OC_APPLY(rewriter, is_sum ? "Add" : "Mul", measure(rewriter, source), other);
    }
    return NULL;
}

oc_value *oc_emit_sizes(oc_opening *opening, int64_t count, const oc_dim *sizes) {
    oc_rewriter *rewriter = opening->rewriter;
    const int64_t *numbers = oc_fixed_sizes(rewriter, count, sizes);
    if (numbers)
        return oc_constant_ints(rewriter, "sizes", (size_t)count, numbers);
    oc_value **parts = oc_scratch(rewriter, (size_t)count, sizeof *parts);
    for (int64_t i = 0; i < count; i++) {
        parts[i] = emit_size(opening, sizes[i], 0);
        if (!parts[i])
            return NULL;
    }
    return oc_concatenated(rewriter, 0, (size_t)count, parts);
}

/* A -1 has no answer where another size is 0, so it stands only among numbers. */
static oc_value *emit_new_shape(oc_opening *opening, oc_node *node, const oc_value *data,
                                int64_t rank, const oc_dim *sizes) {
    oc_dim *target = oc_scratch(opening->rewriter, (size_t)rank + 1, sizeof *target);
    int64_t open = 0, copied = 0;
    for (int64_t axis = 0; axis < rank; axis++)
        open += !oc_dim_is_number(sizes[axis], NULL);
    for (int64_t axis = 0; axis < rank; axis++) {
        bool is_open = !oc_dim_is_number(sizes[axis], NULL);
        bool is_copy = is_open && oc_dim_equal(sizes[axis], oc_size_now(data, axis));
        target[axis] = is_open && open == 1 ? oc_dim_of(-1) : is_copy ? oc_dim_of(0) : sizes[axis];
        copied += is_copy;
    }
    oc_node_remove_attr(node, "allowzero");
    if (open <= 1 || copied == open || oc_node_opset(node) < OC_FIRST_WITH_ALLOWZERO)
        return oc_emit_sizes(opening, rank, target);
    oc_node_set_int(node, "allowzero", 1);
    return oc_emit_sizes(opening, rank, sizes);
}

size_t oc_target_index(const oc_node *node) {
    return oc_node_is(node, "Resize") ? 3 : 1;
}

oc_value *oc_emit_target(oc_opening *opening, oc_node *node, const oc_value *data, int64_t rank,
                         const oc_dim *sizes) {
    if (oc_node_is(node, "Reshape"))
        return emit_new_shape(opening, node, data, rank, sizes);
    const oc_attr *axes = oc_node_attr(node, "axes");
    int64_t count = axes ? (int64_t)oc_attr_count(axes) : rank;
    oc_dim *target = oc_scratch(opening->rewriter, (size_t)count + 1, sizeof *target);
    for (int64_t i = 0; i < count; i++) {
        target[i] = sizes[axes ? oc_axis_from_start(oc_attr_ints(axes)[i], rank) : i];
        if (oc_node_is(node, "Expand") && oc_dim_equal(target[i], oc_size_now(data, i - rank)))
            target[i] = oc_dim_of(1);
    }
    return oc_emit_sizes(opening, count, target);
}
