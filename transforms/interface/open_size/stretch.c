/* Builds a value anew with open sizes in place of fixed ones. It goes back along the axes to where
 * the sizes come from: an operand that states them, or a constant with a pattern that goes on. */
#include "open_size.h"

#include <inttypes.h>
#include <math.h>

enum { FIRST_WITH_RANGE = 11, SHORTEST_PATTERN = 3 };

typedef struct oc_stretched {
    oc_value *value;
    struct oc_stretched *next;
} oc_stretched;

static bool has_sizes(const oc_value *value, const oc_dim *sizes) {
    for (int64_t axis = 0; axis < oc_value_rank(value); axis++)
        if (!oc_dim_equal(oc_size_now(value, axis), sizes[axis]))
            return false;
    return true;
}

static bool grows(const oc_value *value, const oc_dim *sizes, int64_t axis) {
    return !oc_dim_equal(oc_size_now(value, axis), sizes[axis]);
}

/* The numbers from 0 to before `size`, along one axis of that rank. */
static oc_value *positions(oc_opening *opening, oc_dim size, int64_t axis, int64_t rank) {
    oc_rewriter *rewriter = opening->rewriter;
    const oc_graph *graph = oc_model_graph(oc_rewriter_model(rewriter));
    if (oc_graph_opset(graph, "") < FIRST_WITH_RANGE)
        oc_rewriter_fail(rewriter, OC_ERROR_MODEL,
                         "positions need opset 11; try UpgradeOpset first");
    oc_value *count = oc_rewriter_has_failed(rewriter) ? NULL : oc_emit_sizes(opening, 1, &size);
    if (!count)
        return NULL;
    opening->is_bounded = true;
    oc_ints first = oc_int_range(rewriter, 0, 1), others = oc_int_range(rewriter, 0, rank);
    oc_value *start = oc_scalar(rewriter, "start", OC_INT64, 0);
    oc_value *limit = oc_over_axes(rewriter, "Squeeze", count, &first);
    oc_value *step = oc_scalar(rewriter, "step", OC_INT64, 1);
    others.count--;
    for (size_t i = (size_t)axis; i < others.count; i++)
        others.items[i]++;
    return oc_over_axes(rewriter, "Unsqueeze", OC_APPLY(rewriter, "Range", start, limit, step),
                        &others);
}

/* Unlike a Slice, a Gather fails where the table is too short. */
static oc_value *first_rows(oc_opening *opening, oc_value *table, int64_t axis, oc_dim size) {
    oc_value *rows = table ? positions(opening, size, 0, 1) : NULL;
    return rows ? oc_gathered(opening->rewriter, table, axis, rows) : NULL;
}

static oc_value *with_target(oc_opening *opening, oc_node *node, int64_t rank,
                             const oc_dim *sizes) {
    /* The operand's nodes have to come before the one that reads it. */
    oc_rewriter_move_to(opening->rewriter, node);
    oc_value *target = oc_emit_target(opening, node, oc_node_input(node, 0), rank, sizes);
    oc_rewriter_move_to(opening->rewriter, oc_node_next(node));
    if (!target)
        return NULL;
    oc_node_set_input(node, oc_target_index(node), target);
    return oc_result(opening->rewriter, node);
}

/* The elements of a constant, of which only the first is left on the axes where all are alike. */
typedef struct {
    const oc_tensor *tensor;
    int64_t rank, *dims, *strides;
} pattern;

static int64_t count_of(const pattern *p) {
    int64_t count = 1;
    for (int64_t axis = 0; axis < p->rank; axis++)
        count *= p->dims[axis];
    return count;
}

/* Where the element with this number lies in the tensor. */
static int64_t offset_of(const pattern *p, int64_t number) {
    int64_t offset = 0;
    for (int64_t axis = p->rank; axis-- > 0; number /= p->dims[axis])
        offset += number % p->dims[axis] * p->strides[axis];
    return offset;
}

static int64_t place_on(const pattern *p, int64_t offset, int64_t axis) {
    return offset / p->strides[axis] % p->dims[axis];
}

static bool is_uniform_along(const pattern *p, int64_t axis) {
    for (int64_t i = 0, count = count_of(p); i < count; i++) {
        int64_t at = offset_of(p, i);
        if (place_on(p, at, axis) > 0 &&
            oc_tensor_real(p->tensor, at) != oc_tensor_real(p->tensor, at - p->strides[axis]))
            return false;
    }
    return true;
}

/* With `ahead`, the differences to the elements that lie so much further on. */
static oc_value *emit_pattern(oc_rewriter *rewriter, const pattern *p, int64_t ahead) {
    int64_t count = count_of(p);
    double *numbers = oc_scratch(rewriter, (size_t)count, sizeof *numbers);
    for (int64_t i = 0; i < count; i++) {
        int64_t at = offset_of(p, i);
        numbers[i] = oc_tensor_real(p->tensor, at);
        if (ahead)
            numbers[i] = oc_tensor_real(p->tensor, at + ahead) - numbers[i];
    }
    return oc_constant_reals(rewriter, ahead ? "steps" : "pattern", oc_tensor_dtype(p->tensor),
                             p->rank, p->dims, numbers);
}

/* Each line along the axis stays the same or counts up from one small number. A larger start, or
 * one for each line, may itself be made of the size. */
static bool counts_along(const pattern *p, int64_t axis) {
    double common = -1;
    for (int64_t i = 0, count = count_of(p); i < count; i++) {
        int64_t at = offset_of(p, i), place = place_on(p, at, axis);
        int64_t first = at - place * p->strides[axis];
        double start = oc_tensor_real(p->tensor, first);
        double step = oc_tensor_real(p->tensor, first + p->strides[axis]) - start;
        if (step == 1 && common < 0 && start >= 0 && start < SHORTEST_PATTERN)
            common = start;
        if ((step != 0 && (step != 1 || start != common || start < 0)) ||
            oc_tensor_real(p->tensor, at) != start + (double)place * step)
            return false;
    }
    return p->dims[axis] >= SHORTEST_PATTERN;
}

static oc_value *emit_count(oc_opening *opening, pattern *p, int64_t axis, oc_dim size) {
    oc_rewriter *rewriter = opening->rewriter;
    oc_value *count = positions(opening, size, axis, p->rank);
    if (!count)
        return NULL;
    p->dims[axis] = 1;
    count = oc_cast_to(rewriter, count, oc_tensor_dtype(p->tensor));
    oc_value *starts = emit_pattern(rewriter, p, 0);
    oc_value *steps = emit_pattern(rewriter, p, p->strides[axis]);
    if (!oc_is_all(steps, 1))
        count = OC_APPLY(rewriter, "Mul", count, steps);
    return oc_is_all(starts, 0) ? count : OC_APPLY(rewriter, "Add", count, starts);
}

/* One number below the diagonal of a square, another above it, and either on it. */
static oc_value *emit_triangle(oc_opening *opening, const pattern *p, const int64_t axes[2],
                               const oc_dim *sizes) {
    oc_rewriter *rewriter = opening->rewriter;
    int64_t rows = axes[0], columns = axes[1];
    if (p->dims[rows] != p->dims[columns] || p->dims[rows] < SHORTEST_PATTERN)
        return NULL;
    double below = oc_tensor_real(p->tensor, p->strides[rows]);
    double above = oc_tensor_real(p->tensor, p->strides[columns]);
    bool is_lower = oc_tensor_real(p->tensor, 0) == below;
    for (int64_t i = 0, count = count_of(p); i < count; i++) {
        int64_t at = offset_of(p, i);
        bool is_below = place_on(p, at, columns) < place_on(p, at, rows) + is_lower;
        if (oc_tensor_real(p->tensor, at) != (is_below ? below : above))
            return NULL;
    }
    oc_value *row = positions(opening, sizes[rows], rows, p->rank);
    oc_value *column = row ? positions(opening, sizes[columns], columns, p->rank) : NULL;
    if (!column)
        return NULL;
    oc_value *side = OC_APPLY(rewriter, is_lower ? "Greater" : "Less", column, row);
    oc_value *pair =
        oc_constant_reals(rewriter, "sides", oc_tensor_dtype(p->tensor), 1, (int64_t[]){2},
                          (double[]){is_lower ? below : above, is_lower ? above : below});
    return oc_gathered(rewriter, pair, 0, oc_cast_to(rewriter, side, OC_INT64));
}

/* Every line along the axis goes in equal steps, and either spans 1, or ends at 0, at 1 or opposite
 * its start. At another size, such a line has other first entries. */
static bool is_ramp_to_the_end(const pattern *p, int64_t axis) {
    int64_t length = p->dims[axis], stride = p->strides[axis];
    double rounding = 4 * oc_rounding_of(oc_tensor_dtype(p->tensor));
    for (int64_t i = 0, count = count_of(p); i < count; i++) {
        int64_t at = offset_of(p, i), place = place_on(p, at, axis), first = at - place * stride;
        double start = oc_tensor_real(p->tensor, first);
        double end = oc_tensor_real(p->tensor, first + (length - 1) * stride);
        double step = (end - start) / (double)(length - 1);
        double slack = rounding * fmax(fabs(start), fabs(end));
        bool is_anchored = step == 0 || fabs(end) <= slack || fabs(fabs(end) - 1) <= slack ||
                           fabs(start + end) <= slack ||
                           fabs(fabs(step) * (double)length - 1) <= slack;
        if (!is_anchored ||
            !(fabs(oc_tensor_real(p->tensor, at) - start - (double)place * step) <= slack))
            return false;
    }
    return length >= SHORTEST_PATTERN;
}

static oc_value *cut_table(oc_opening *opening, const oc_value *value, const pattern *p,
                           const int64_t *axes, size_t count, const oc_dim *sizes) {
    oc_value *table = emit_pattern(opening->rewriter, p, 0);
    for (size_t i = 0; i < count; i++) {
        table = first_rows(opening, table, axes[i], sizes[axes[i]]);
        oc_note(opening->rewriter, "'%s' is cut to the size, which can be %" PRId64 " at most",
                oc_value_name(value), p->dims[axes[i]]);
    }
    return table;
}

static oc_value *stretch_constant(oc_opening *opening, const oc_value *value, const oc_dim *sizes,
                                  bool broadcasts) {
    oc_rewriter *rewriter = opening->rewriter;
    const oc_tensor *tensor = oc_value_constant(value);
    oc_dtype dtype = oc_value_dtype(value);
    if (!tensor || oc_tensor_count(tensor) == 0 || dtype == OC_STRING || dtype == OC_COMPLEX64 ||
        dtype == OC_COMPLEX128)
        return NULL;
    int64_t rank = oc_tensor_rank(tensor);
    pattern p = {tensor, rank, oc_repeated_int(rewriter, rank, 0),
                 oc_repeated_int(rewriter, rank, 0)};
    for (int64_t axis = rank, stride = 1; axis-- > 0; stride *= p.dims[axis]) {
        p.dims[axis] = oc_tensor_dims(tensor)[axis];
        p.strides[axis] = stride;
    }
    int64_t *varying = oc_repeated_int(rewriter, rank, 0);
    size_t count = 0;
    for (int64_t axis = 0; axis < rank; axis++)
        if (grows(value, sizes, axis) && is_uniform_along(&p, axis))
            p.dims[axis] = 1;
        else if (grows(value, sizes, axis))
            varying[count++] = axis;
    oc_value *result = NULL;
    if (count == 0)
        result = emit_pattern(rewriter, &p, 0);
    else if (count == 1 && counts_along(&p, *varying))
        result = emit_count(opening, &p, *varying, sizes[*varying]);
    else if (count == 2)
        result = emit_triangle(opening, &p, varying, sizes);
    for (size_t i = 0; !result && i < count; i++)
        opening->culprit_is_ramp |= is_ramp_to_the_end(&p, varying[i]);
    if (!result && opening->cuts_tables && !opening->culprit_is_ramp)
        result = cut_table(opening, value, &p, varying, count, sizes);
    if (!result || (broadcasts && count == 0) || has_sizes(result, sizes))
        return result;
    oc_value *unit = oc_one_int(rewriter, "sizes", 1);
    return with_target(opening, OC_EMIT(rewriter, "Expand", result, unit), rank, sizes);
}

/* The start of a table, as long as the size. */
static oc_value *stretch_slice(oc_opening *opening, const oc_node *node, const oc_dim *sizes) {
    oc_value *data = oc_node_input(node, 0);
    const oc_value *result = oc_node_output(node, 0);
    oc_cut *cuts = NULL;
    if (oc_read_cuts(opening->rewriter, node, &cuts))
        return NULL;
    oc_dim *wanted = oc_sizes_now(opening->rewriter, data);
    int64_t rank = oc_value_rank(result);
    for (int64_t axis = 0; axis < rank; axis++) {
        bool is_whole = oc_dim_equal(oc_size_now(result, axis), wanted[axis]);
        if (cuts[axis].step != 0 && cuts[axis].step != 1)
            return NULL;
        if (grows(result, sizes, axis) && is_whole) {
            wanted[axis] = sizes[axis];
            cuts[axis].step = 0;
        } else if (grows(result, sizes, axis) && cuts[axis].start != 0) {
            return NULL;
        }
    }
    data = oc_stretch(opening, data, wanted, false);
    for (int64_t axis = 0; data && axis < rank; axis++)
        if (cuts[axis].step && grows(result, sizes, axis))
            data = first_rows(opening, data, axis, sizes[axis]);
        else if (cuts[axis].step)
            data = oc_sliced(opening->rewriter, data, axis, cuts[axis].start, cuts[axis].end);
    return data;
}

/* Copies of a single entry, as many as the size. */
static oc_value *stretch_tile(oc_opening *opening, const oc_node *node, const oc_dim *sizes) {
    oc_rewriter *rewriter = opening->rewriter;
    const oc_value *result = oc_node_output(node, 0);
    oc_value *data = oc_node_input(node, 0);
    int64_t rank = oc_value_rank(result);
    oc_ints old;
    if (!oc_read_ints(rewriter, node, 1, "repeats", &old) || (int64_t)old.count != rank ||
        oc_value_rank(data) != rank)
        return NULL;
    oc_dim *repeats = oc_sizes_now(rewriter, result), *wanted = oc_sizes_now(rewriter, data);
    for (int64_t axis = 0; axis < rank; axis++) {
        repeats[axis] = oc_dim_of(old.items[axis]);
        if (!grows(result, sizes, axis))
            continue;
        if (old.items[axis] == 1)
            wanted[axis] = sizes[axis];
        else if (oc_dim_is(wanted[axis], 1))
            repeats[axis] = sizes[axis];
        else
            return NULL;
    }
    oc_value *inputs[] = {oc_stretch(opening, data, wanted, false), NULL};
    inputs[1] = inputs[0] ? oc_emit_sizes(opening, rank, repeats) : NULL;
    return inputs[1] ? oc_result(rewriter, oc_emit_like(rewriter, node, inputs, 1)) : NULL;
}

/* The axis of an input whose positions are those of this axis of the result. */
static int64_t axis_behind(const oc_node *node, const oc_axis_map *map, size_t input,
                           int64_t axis) {
    if (oc_node_is(node, "Trilu"))
        return input == 0 ? axis : OC_NO_AXIS;
    if (oc_node_is(node, "GatherND"))
        return input == 1 && axis < oc_value_rank(oc_node_input(node, 1)) - 1 ? axis : OC_NO_AXIS;
    int64_t own = map ? oc_source_axis(map, input, axis) : OC_NO_AXIS;
    if (own == OC_NO_AXIS || map->inputs[input].links[own].is_mixed ||
        oc_dim_is(oc_size_now(oc_node_input(node, input), own), 1))
        return OC_NO_AXIS;
    return own;
}

static oc_value *stretch_node(oc_opening *opening, const oc_node *node, const oc_dim *sizes) {
    oc_rewriter *rewriter = opening->rewriter;
    const oc_value *result = oc_node_output(node, 0);
    int64_t rank = oc_value_rank(result);
    if (oc_node_is(node, "Slice"))
        return stretch_slice(opening, node, sizes);
    if (oc_node_is(node, "Tile"))
        return stretch_tile(opening, node, sizes);
    if (oc_node_is(node, "Range") && oc_is_all(oc_node_input(node, 0), 0) &&
        oc_is_all(oc_node_input(node, 2), 1)) {
        oc_value *count = positions(opening, *sizes, 0, 1);
        return count ? oc_cast_to(rewriter, count, oc_value_dtype(result)) : NULL;
    }
    if (oc_node_is(node, "ConstantOfShape")) {
        oc_value *shape = oc_emit_sizes(opening, rank, sizes);
        return shape ? oc_result(rewriter, oc_emit_with_input(rewriter, node, 0, shape)) : NULL;
    }
    oc_axis_map map;
    bool has_map = oc_map_axes(rewriter, node, &map);
    bool makes_axes =
        oc_node_is(node, "Expand") || (oc_node_is(node, "Resize") && oc_node_input(node, 3));
    oc_value **inputs = oc_inputs_of(rewriter, node);
    bool *is_reached = oc_scratch(rewriter, (size_t)rank, sizeof *is_reached);
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        if (!inputs[i])
            continue;
        oc_dim *wanted = oc_sizes_now(rewriter, inputs[i]);
        bool changes = false;
        for (int64_t axis = 0; axis < rank; axis++) {
            int64_t own = axis_behind(node, has_map ? &map : NULL, i, axis);
            /* One entry that is cut from the open axis has size min(n, 1), and still broadcasts. */
            if (own != OC_NO_AXIS && grows(result, sizes, axis) &&
                !(oc_axis_moves(opening, inputs[i], own) &&
                  oc_dim_is(oc_size_before(opening, inputs[i], own), 1))) {
                wanted[own] = sizes[axis];
                is_reached[axis] = changes = true;
            }
        }
        inputs[i] = changes ? oc_stretch(opening, inputs[i], wanted, false) : inputs[i];
        if (!inputs[i])
            return NULL;
    }
    for (int64_t axis = 0; axis < rank; axis++)
        if (grows(result, sizes, axis) && !is_reached[axis] && !makes_axes)
            return NULL;
    oc_node *copy = oc_emit_like(rewriter, node, inputs, 1);
    return makes_axes || oc_node_is(node, "Reshape") ? with_target(opening, copy, rank, sizes)
                                                     : oc_result(rewriter, copy);
}

oc_value *oc_stretch(oc_opening *opening, oc_value *value, const oc_dim *sizes, bool broadcasts) {
    enum { DEEPEST = 256 };
    if (has_sizes(value, sizes))
        return value;
    oc_value_history *history = oc_history_of(opening, value);
    for (const oc_stretched *old = history ? history->stretched : NULL; old; old = old->next)
        if (!oc_node_is_removed(oc_value_producer(old->value)) && has_sizes(old->value, sizes))
            return old->value;
    const oc_node *node = oc_value_producer(value);
    oc_value *result = NULL;
    if (node && oc_is_open(node) && oc_node_output_count(node) == 1 && opening->depth < DEEPEST) {
        opening->depth++;
        result = stretch_node(opening, node, sizes);
        opening->depth--;
    }
    /* What is computed from a constant without a pattern has none either, except by chance. */
    if (!result && !opening->culprit)
        result = stretch_constant(opening, value, sizes, broadcasts);
    if (!result && !opening->culprit)
        opening->culprit = value;
    if (result && history && oc_value_producer(result)) {
        oc_stretched *entry = oc_scratch(opening->rewriter, 1, sizeof *entry);
        *entry = (oc_stretched){result, history->stretched};
        history->stretched = entry;
    }
    return result;
}
