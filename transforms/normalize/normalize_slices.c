/* NormalizeSlices: leaves an importer nothing to work out. A Slice gets axes from 0 up and in
 * order, steps, and bounds that lie within each axis of fixed size.
 *
 *     Slice(x[5], [-2], [99])              ->   Slice(x, [3], [5], [0], [1])
 *     Slice(x[3], [-1], [-9], [0], [-1])   ->   Gather(x, [2, 1, 0])     negative_steps: gather */
#include "onnxclean/emit.h"

#include <string.h>

enum { MOST_INDICES = 1 << 20 };
enum { STARTS, ENDS, AXES, STEPS, LISTS };
enum { KEEP, GATHER };
static const char *const list_names[LISTS] = {"starts", "ends", "axes", "steps"};

typedef struct {
    int64_t start, end, step; /* the step is 0 on an axis that is not sliced */
} range;

static int64_t position(int64_t bound, int64_t size, int64_t lowest, int64_t highest) {
    int64_t from_start = bound < 0 ? bound + size : bound;
    return from_start < lowest ? lowest : from_start > highest ? highest : from_start;
}

/* A backward range that takes the first element ends at -size - 1, as -1 is the last element. */
static range clamped(range r, int64_t size) {
    if (r.step > 0) {
        int64_t start = position(r.start, size, 0, size);
        int64_t end = position(r.end, size, start, size);
        if (r.step >= end - start) /* at most one element */
            return (range){start, start + (end > start), 1};
        return (range){start, end, r.step};
    }
    if (size == 0)
        return (range){0, 0, 1};
    int64_t start = position(r.start, size, 0, size - 1);
    int64_t end = position(r.end, size, -1, start);
    if (r.step <= end - start) /* at most one element */
        return (range){start, start + (end < start), 1};
    return (range){start, end < 0 ? -size - 1 : end, r.step};
}

static bool read_lists(oc_rewriter *rewriter, const oc_node *node, oc_ints *lists) {
    for (size_t i = 0; i < LISTS; i++)
        if (!oc_read_ints(rewriter, node, i + 1, list_names[i], &lists[i]) ||
            (lists[i].is_given && lists[i].count != lists[STARTS].count))
            return false;
    return lists[ENDS].is_given;
}

static bool find_ranges(oc_rewriter *rewriter, const oc_value *data, const oc_ints *lists,
                        range *ranges) {
    for (size_t i = 0; i < lists[STARTS].count; i++) {
        int64_t axis = oc_axis_from_start(lists[AXES].is_given ? lists[AXES].items[i] : (int64_t)i,
                                          oc_value_rank(data));
        range r = {lists[STARTS].items[i], lists[ENDS].items[i],
                   lists[STEPS].is_given ? lists[STEPS].items[i] : 1};
        if (axis < 0 || ranges[axis].step != 0 || r.step == 0)
            return oc_decline(rewriter, "its axes or steps are not valid");
        if (r.step < 0 && (r.end == INT32_MAX || r.end == INT64_MAX))
            return oc_decline(rewriter, "runtimes disagree on a backward range to the largest end");
        int64_t size = 0;
        ranges[axis] = oc_dim_is_number(oc_value_dim(data, axis), &size) ? clamped(r, size) : r;
    }
    return true;
}

/* The indices of a clamped backward range, or NULL if they are too many. */
static oc_value *indices_of(oc_rewriter *rewriter, range r) {
    int64_t length = r.start - (r.end < 0 ? -1 : r.end);
    if ((length - 1) / -r.step >= MOST_INDICES)
        return NULL;
    size_t count = (size_t)((length - 1) / -r.step) + 1;
    int64_t *indices = oc_scratch(rewriter, count, sizeof *indices);
    for (size_t i = 0; i < count; i++)
        indices[i] = r.start + (int64_t)i * r.step;
    return oc_constant_ints(rewriter, "indices", count, indices);
}

/* Returns the data with its backward ranges taken, and strikes those out. */
static oc_value *gather_backward(oc_rewriter *rewriter, oc_value *data, range *ranges) {
    for (int64_t axis = 0; axis < oc_value_rank(data); axis++) {
        if (ranges[axis].step >= 0)
            continue;
        oc_value *indices = oc_dim_is_number(oc_value_dim(data, axis), NULL)
                                ? indices_of(rewriter, ranges[axis])
                                : NULL;
        if (!indices) {
            oc_decline(rewriter, "it steps backward along an axis that is open or too long");
            continue;
        }
        oc_node *gather = OC_EMIT(rewriter, "Gather", data, indices);
        oc_node_set_int(gather, "axis", axis);
        data = oc_with_datatype_of(oc_result(rewriter, gather), data);
        ranges[axis].step = 0;
    }
    return data;
}

static void list_ranges(oc_rewriter *rewriter, const range *ranges, size_t rank, oc_ints *lists) {
    for (size_t i = 0; i < LISTS; i++) {
        lists[i] = (oc_ints){true, 0, oc_scratch(rewriter, rank, sizeof(int64_t))};
        for (size_t axis = 0; axis < rank; axis++) {
            range r = ranges[axis];
            if (r.step != 0)
                lists[i].items[lists[i].count++] =
                    (int64_t[]){r.start, r.end, (int64_t)axis, r.step}[i];
        }
    }
}

static bool says_already(const oc_node *node, size_t list, const oc_ints *old, const oc_ints *new) {
    const oc_value *input = oc_node_input(node, list + 1);
    return old->is_given && old->count == new->count &&
           (!input || oc_value_dtype(input) == OC_INT64) &&
           memcmp(old->items, new->items, new->count * sizeof(int64_t)) == 0;
}

static bool normalize(oc_rewriter *rewriter, oc_node *node) {
    oc_value *data = oc_node_input(node, 0);
    oc_ints old[LISTS];
    if (oc_value_rank(data) < 1 || !read_lists(rewriter, node, old))
        return oc_decline(rewriter, "its rank or its bounds are known only at run time");
    size_t rank = (size_t)oc_value_rank(data);
    range *ranges = oc_scratch(rewriter, rank, sizeof *ranges);
    if (!find_ranges(rewriter, data, old, ranges))
        return false;
    if (oc_option_choice(rewriter, "negative_steps") == GATHER)
        data = gather_backward(rewriter, data, ranges);
    oc_ints new[LISTS];
    list_ranges(rewriter, ranges, rank, new);
    if (new[AXES].count == 0)
        return oc_replace(rewriter, oc_node_output(node, 0), data);

    bool changed = false;
    for (size_t i = 0; i < (oc_node_takes(node, "starts") ? STEPS : LISTS); i++) {
        if (says_already(node, i, &old[i], &new[i]))
            continue;
        oc_give_ints(rewriter, node, i + 1, list_names[i], &new[i]);
        changed = true;
    }
    if (changed)
        oc_node_set_input(node, 0, data);
    return changed;
}

const oc_pass oc_normalize_slices = {
    OC_PASS_ABI,
    "NormalizeSlices",
    "Give each Slice explicit axes and steps, and bounds within its input",
    (const oc_option[]){
        {"negative_steps", OC_OPTION_CHOICE, "keep", "or make a Gather of each backward range",
         (const char *const[]){"keep", "gather", NULL}},
        {0},
    },
    .rules = (const oc_rule[]){{"Slice", normalize}, {0}},
};
