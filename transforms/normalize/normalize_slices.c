/* NormalizeSlices: leaves an importer nothing to work out. A Slice gets axes from 0 up and in
 * order, steps, and bounds that lie within each axis of fixed size.
 *
 *     Slice(x[5], [-2], [99])              ->   Slice(x, [3], [5], [0], [1])
 *     Slice(x[3], [-1], [-9], [0], [-1])   ->   Gather(x, [2, 1, 0])     negative_steps: gather */
#include "onnxclean/emit.h"

enum { MOST_INDICES = 1 << 20 };
enum { KEEP, GATHER };

/* A backward range that takes the first element ends at -size - 1, as -1 is the last element. */
static oc_cut clamped(oc_cut r, int64_t size) {
    if (r.step > 0) {
        int64_t start = oc_clamped_bound(r.start, size, 0, size);
        int64_t end = oc_clamped_bound(r.end, size, start, size);
        if (r.step >= end - start) /* at most one element */
            return (oc_cut){start, start + (end > start), 1};
        return (oc_cut){start, end, r.step};
    }
    if (size == 0)
        return (oc_cut){0, 0, 1};
    int64_t start = oc_clamped_bound(r.start, size, 0, size - 1);
    int64_t end = oc_clamped_bound(r.end, size, -1, start);
    if (r.step <= end - start) /* at most one element */
        return (oc_cut){start, start + (end < start), 1};
    return (oc_cut){start, end < 0 ? -size - 1 : end, r.step};
}

static bool clamp_all(oc_rewriter *rewriter, const oc_value *data, oc_cut *ranges) {
    for (int64_t axis = 0; axis < oc_value_rank(data); axis++) {
        oc_cut r = ranges[axis];
        if (r.step < 0 && (r.end == INT32_MAX || r.end == INT64_MAX))
            return oc_decline(rewriter, "runtimes disagree on a backward range to the largest end");
        if (r.step != 0 && oc_axis_size(data, axis) >= 0)
            ranges[axis] = clamped(r, oc_axis_size(data, axis));
    }
    return true;
}

/* The indices of a clamped backward range, or NULL if they are too many. */
static oc_value *indices_of(oc_rewriter *rewriter, oc_cut r) {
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
static oc_value *gather_backward(oc_rewriter *rewriter, oc_value *data, oc_cut *ranges) {
    for (int64_t axis = 0; axis < oc_value_rank(data); axis++) {
        if (ranges[axis].step >= 0)
            continue;
        oc_value *indices =
            oc_axis_size(data, axis) >= 0 ? indices_of(rewriter, ranges[axis]) : NULL;
        if (!indices) {
            oc_decline(rewriter, "it steps backward along an axis that is open or too long");
            continue;
        }
        data = oc_gathered(rewriter, data, axis, indices);
        ranges[axis].step = 0;
    }
    return data;
}

static bool normalize(oc_rewriter *rewriter, oc_node *node) {
    oc_value *data = oc_node_input(node, 0);
    oc_cut *ranges = NULL;
    const char *obstacle = oc_read_cuts(rewriter, node, &ranges);
    if (obstacle)
        return oc_decline(rewriter, "%s", obstacle);
    if (!clamp_all(rewriter, data, ranges))
        return false;
    if (oc_option_choice(rewriter, "negative_steps") == GATHER)
        data = gather_backward(rewriter, data, ranges);
    bool cuts = false;
    for (int64_t axis = 0; axis < oc_value_rank(data); axis++)
        cuts |= ranges[axis].step != 0;
    if (!cuts)
        return oc_replace_result(rewriter, node, data);
    if (!oc_give_cuts(rewriter, node, ranges, !oc_node_takes(node, "starts")))
        return false;
    oc_node_set_input(node, 0, data);
    return true;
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
