/* MergeSlices: merges runs of Slice and of Concat, and Slices that share out a tensor.
 *
 *     Slice(Slice(x, rows), columns)          ->   Slice(x, rows and columns)
 *     a = Slice(x, 0, 2); b = Slice(x, 2, 5)  ->   a, b = Split(x[5], [2, 3])
 *     Concat(a, Concat(b, c))                 ->   Concat(a, b, c)
 *     Concat(every part of Split(x))          ->   x
 *     Slice(Concat(a[2], b[5]), 3, 6)         ->   Slice(b, 1, 4) */
#include "onnxclean/emit.h"

#include <stdlib.h>

static const oc_cut whole_axis = {0, INT64_MAX, 1};

static bool is_whole(oc_cut r) {
    return r.start == 0 && r.end == INT64_MAX && r.step == 1;
}

/* On an axis of fixed size, a forward range gets bounds from 0 up, and the end is the end. */
static oc_cut normalized(oc_cut r, oc_dim size) {
    int64_t length = 0;
    if (r.step < 0 || !oc_dim_is_number(size, &length))
        return (oc_cut){r.start, r.step > 0 && r.end >= INT32_MAX ? INT64_MAX : r.end, r.step};
    int64_t end = oc_clamped_bound(r.end, length, 0, length);
    return (oc_cut){oc_clamped_bound(r.start, length, 0, length), end < length ? end : INT64_MAX,
                    r.step};
}

/* A range for every axis, or NULL if they are not constant. */
static oc_cut *read_ranges(oc_rewriter *rewriter, const oc_node *slice) {
    const oc_value *data = oc_node_input(slice, 0);
    oc_cut *ranges = NULL;
    if (oc_read_cuts(rewriter, slice, &ranges))
        return NULL;
    for (int64_t axis = 0; axis < oc_value_rank(data); axis++)
        ranges[axis] =
            ranges[axis].step ? normalized(ranges[axis], oc_value_dim(data, axis)) : whole_axis;
    return ranges;
}

static int64_t offset_by(int64_t bound, int64_t offset) {
    return bound > INT64_MAX - offset ? INT64_MAX : bound + offset;
}

/* Narrows `first` to what `second` then takes of it. */
static bool compose(oc_cut *first, oc_cut second) {
    if (is_whole(second) || is_whole(*first)) {
        *first = is_whole(second) ? *first : second;
        return true;
    }
    if (first->step != 1 || second.step < 0 || first->start < 0 || first->end < 0 ||
        second.start < 0 || second.end < 0)
        return false;
    int64_t end = offset_by(second.end, first->start);
    *first = (oc_cut){offset_by(second.start, first->start), end < first->end ? end : first->end,
                      second.step};
    return true;
}

static oc_value *emit_slice(oc_rewriter *rewriter, oc_value *data, oc_cut *ranges) {
    bool cuts = false, has_jumps = false;
    for (int64_t axis = 0; axis < oc_value_rank(data); axis++) {
        has_jumps |= ranges[axis].step != 1;
        if (is_whole(ranges[axis]))
            ranges[axis].step = 0;
        cuts |= ranges[axis].step != 0;
    }
    if (!cuts)
        return data;
    oc_node *slice = OC_EMIT(rewriter, "Slice", data);
    oc_give_cuts(rewriter, slice, ranges, has_jumps);
    return oc_result(rewriter, slice);
}

static bool merge_run(oc_rewriter *rewriter, oc_node *node) {
    const oc_node *inner = oc_made_by(oc_node_input(node, 0), "Slice");
    oc_cut *first = inner ? read_ranges(rewriter, inner) : NULL;
    const oc_cut *second = first ? read_ranges(rewriter, node) : NULL;
    if (!second)
        return false;
    oc_value *data = oc_node_input(inner, 0);
    for (int64_t axis = 0; axis < oc_value_rank(data); axis++)
        if (!compose(&first[axis], second[axis]))
            return oc_decline(rewriter, "the two ranges on one axis do not make one");
    return oc_replace_result(rewriter, node, emit_slice(rewriter, data, first));
}

typedef struct {
    int64_t axis, start, end;
    oc_value *value;
} part;

/* False unless the Slice takes one plain range, not empty, of one axis of fixed size. */
static bool read_part(oc_rewriter *rewriter, const oc_node *slice, part *p) {
    const oc_value *data = oc_node_input(slice, 0);
    const oc_cut *ranges = read_ranges(rewriter, slice);
    size_t sliced = 0;
    for (int64_t axis = 0; ranges && axis < oc_value_rank(data); axis++) {
        oc_cut r = ranges[axis];
        int64_t length = oc_axis_size(data, axis);
        if (is_whole(r))
            continue;
        if (r.step != 1 || length < 0)
            return false;
        *p = (part){axis, r.start, r.end < length ? r.end : length, oc_node_output(slice, 0)};
        sliced++;
    }
    return sliced == 1 && p->start < p->end;
}

static int by_start(const void *a, const void *b) {
    const part *left = a;
    const part *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return oc_value_id(left->value) < oc_value_id(right->value) ? -1 : 1;
}

/* Puts in `parts` the Slices that follow on from the first without a gap. */
static size_t find_tiling(oc_rewriter *rewriter, const oc_node *node, part *parts) {
    const oc_value *data = oc_node_input(node, 0);
    size_t count = 1;
    OC_FOR_USES(use, data) {
        const oc_node *sibling = oc_use_node(use);
        if (oc_use_index(use) == 0 && oc_node_is(sibling, "Slice") && oc_is_open(sibling) &&
            oc_node_graph(sibling) == oc_node_graph(node) &&
            read_part(rewriter, sibling, &parts[count]) && parts[count].axis == parts[0].axis &&
            parts[count].start > 0)
            count++;
    }
    qsort(parts, count, sizeof *parts, by_start);
    size_t tiled = 1;
    for (size_t i = 1; i < count; i++)
        if (parts[i].start == parts[tiled - 1].end)
            parts[tiled++] = parts[i];
    return tiled;
}

static bool siblings_to_split(oc_rewriter *rewriter, oc_node *node) {
    oc_value *data = oc_node_input(node, 0);
    part first;
    if (!read_part(rewriter, node, &first) || first.start != 0)
        return false;
    part *parts = oc_scratch(rewriter, oc_value_use_count(data) + 1, sizeof *parts);
    parts[0] = first;
    size_t count = find_tiling(rewriter, node, parts);
    if (count < 2 || !oc_dim_is(oc_value_dim(data, first.axis), parts[count - 1].end))
        return false;

    /* Any of the siblings may be the earliest. */
    const oc_graph *graph = oc_node_graph(node);
    const oc_node *producer = oc_value_graph(data) == graph ? oc_value_producer(data) : NULL;
    oc_rewriter_move_to(rewriter, producer ? oc_node_next(producer) : oc_graph_first_node(graph));
    oc_ints sizes = {true, count, oc_scratch(rewriter, count, sizeof(int64_t))};
    for (size_t i = 0; i < count; i++)
        sizes.items[i] = parts[i].end - parts[i].start;
    oc_node *split = oc_emit(rewriter, "Split", 1, &data, count);
    oc_node_set_int(split, "axis", first.axis);
    oc_give_ints(rewriter, split, 1, "split", &sizes);
    for (size_t i = 0; i < count; i++)
        oc_replace(rewriter, parts[i].value, oc_node_output(split, i));
    return true;
}

static bool same_axis(const oc_node *a, const oc_node *b) {
    int64_t rank = oc_value_rank(oc_node_input(a, 0));
    int64_t left = oc_node_int(a, "axis", 0);
    int64_t right = oc_node_int(b, "axis", 0);
    if (rank != OC_UNKNOWN_RANK) {
        left += left < 0 ? rank : 0;
        right += right < 0 ? rank : 0;
    }
    return oc_node_attr(a, "axis") && left == right;
}

static const oc_node *inner_concat(const oc_node *concat, size_t input) {
    const oc_node *inner = oc_made_by(oc_node_input(concat, input), "Concat");
    if (!inner || oc_node_graph(inner) != oc_node_graph(concat) || !same_axis(concat, inner))
        return NULL;
    OC_FOR_USES(use, oc_node_input(concat, input))
        if (oc_use_node(use) != concat)
            return NULL;
    return inner;
}

static bool merge_concats(oc_rewriter *rewriter, oc_node *node) {
    /* Some runtimes limit the inputs, and a long run would be copied again at every step. */
    enum { MOST_INPUTS = 64 };
    oc_value *inputs[MOST_INPUTS];
    size_t count = 0;
    bool has_inner = false;
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        const oc_node *inner = inner_concat(node, i);
        size_t added = inner ? oc_node_input_count(inner) : 1;
        if (count + added > MOST_INPUTS)
            return false;
        for (size_t j = 0; j < added; j++)
            inputs[count++] = inner ? oc_node_input(inner, j) : oc_node_input(node, i);
        has_inner |= inner != NULL;
    }
    for (size_t i = 0; has_inner && i < count; i++)
        oc_node_set_input(node, i, inputs[i]);
    (void)rewriter;
    return has_inner;
}

static bool rejoin(oc_rewriter *rewriter, oc_node *node) {
    const oc_node *split = oc_made_by(oc_node_input(node, 0), "Split");
    bool rejoins =
        split && same_axis(node, split) && oc_node_output_count(split) == oc_node_input_count(node);
    for (size_t i = 0; rejoins && i < oc_node_input_count(node); i++)
        rejoins = oc_node_input(node, i) == oc_node_output(split, i);
    return rejoins && oc_replace_result(rewriter, node, oc_node_input(split, 0));
}

/* A Slice of one operand of the Concat, or a Concat of whole ones. NULL if the range is neither. */
static oc_value *from_operands(oc_rewriter *rewriter, const oc_node *concat, part p) {
    oc_value **operands = oc_inputs_of(rewriter, concat);
    size_t first = SIZE_MAX;
    int64_t start = 0;
    for (size_t i = 0; i < oc_node_input_count(concat); i++) {
        int64_t size = oc_axis_size(operands[i], p.axis);
        if (size < 1)
            return NULL;
        if (start <= p.start && p.end <= start + size)
            return oc_sliced(rewriter, operands[i], p.axis, p.start - start, p.end - start);
        first = start == p.start ? i : first;
        start += size;
        if (first <= i && start == p.end)
            return oc_concatenated(rewriter, p.axis, i + 1 - first, operands + first);
    }
    return NULL;
}

static bool slice_of_concat(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *data = oc_node_input(node, 0);
    const oc_node *concat = oc_made_by(data, "Concat");
    part p;
    return concat && read_part(rewriter, node, &p) &&
           oc_axis_from_start(oc_node_int(concat, "axis", 1), oc_value_rank(data)) == p.axis &&
           oc_replace_result(rewriter, node, from_operands(rewriter, concat, p));
}

static bool split_of_concat(oc_rewriter *rewriter, oc_node *node) {
    const oc_node *concat = oc_made_by(oc_node_input(node, 0), "Concat");
    size_t count = oc_node_output_count(node);
    bool undoes = concat && same_axis(concat, node) && oc_node_input_count(concat) == count;
    for (size_t i = 0; undoes && i < count; i++)
        undoes = oc_node_output(node, i) && !oc_value_is_output(oc_node_output(node, i)) &&
                 oc_same_shape(oc_node_output(node, i), oc_node_input(concat, i));
    bool replaced = false;
    for (size_t i = 0; undoes && i < count; i++)
        if (oc_value_use_count(oc_node_output(node, i)) > 0)
            replaced |= oc_replace(rewriter, oc_node_output(node, i), oc_node_input(concat, i));
    return replaced;
}

const oc_pass oc_merge_slices = {
    OC_PASS_ABI,
    "MergeSlices",
    "Merge runs of Slice and of Concat, and make one Split of Slices that share out a tensor",
    .rules = (const oc_rule[]){OC_RULE("Slice", merge_run),
                               OC_RULE("Slice", slice_of_concat),
                               OC_RULE("Slice", siblings_to_split),
                               OC_RULE("Split", split_of_concat),
                               OC_RULE("Concat", merge_concats),
                               OC_RULE("Concat", rejoin),
                               {0}},
};
