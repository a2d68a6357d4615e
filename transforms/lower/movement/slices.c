/* A Slice of constant bounds, on axes of fixed size, by other operators or with steps of 1. */
#include "movement.h"

enum { FIRST_IMAGE_AXIS = 2, IMAGE_RANK = 4 };

oc_run *oc_read_runs(oc_rewriter *rewriter, const oc_node *slice) {
    const oc_value *x = oc_node_input(slice, 0), *y = oc_node_output(slice, 0);
    oc_cut *cuts = NULL;
    const char *obstacle = oc_read_cuts(rewriter, slice, &cuts);
    oc_run *runs = obstacle ? NULL : oc_scratch(rewriter, (size_t)oc_value_rank(x), sizeof *runs);
    for (int64_t axis = 0; !obstacle && axis < oc_value_rank(x); axis++) {
        oc_cut cut = cuts[axis];
        int64_t size = oc_axis_size(x, axis), count = oc_axis_size(y, axis);
        if (cut.step >= 0 && oc_dim_equal(oc_value_dim(x, axis), oc_value_dim(y, axis)))
            continue;
        if (size < 1 || count < 1)
            obstacle = "it cuts an axis whose size is not fixed, or leaves it empty";
        else if (cut.step < 0 && (cut.end == INT32_MAX || cut.end == INT64_MAX))
            obstacle = "runtimes disagree on a backward range to the largest end";
        else
            runs[axis] = (oc_run){oc_clamped_bound(cut.start, size, 0, size - 1),
                                  count > 1 ? cut.step : 1, count};
    }
    if (obstacle)
        oc_decline(rewriter, "%s", obstacle);
    return obstacle ? NULL : runs;
}

typedef oc_value *run_taker(oc_rewriter *rewriter, const oc_node *slice, oc_value *x, int64_t axis,
                            oc_run run);

static oc_value *take_runs(oc_rewriter *rewriter, const oc_node *slice, run_taker *take) {
    const oc_run *runs = oc_read_runs(rewriter, slice);
    oc_value *y = runs ? oc_node_input(slice, 0) : NULL;
    for (int64_t axis = 0; y && axis < oc_value_rank(y); axis++)
        if (runs[axis].step != 0)
            y = take(rewriter, slice, y, axis, runs[axis]);
    return y;
}

static oc_value *split_off(oc_rewriter *rewriter, const oc_node *slice, oc_value *x, int64_t axis,
                           oc_run run) {
    (void)slice;
    if (run.step != 1)
        return NULL;
    int64_t sizes[] = {run.start, run.count, oc_axis_size(x, axis) - run.start - run.count};
    size_t before = sizes[0] > 0, count = before + 1 + (sizes[2] > 0);
    oc_node *split = oc_emit(rewriter, "Split", 1, &x, count);
    oc_node_set_int(split, "axis", axis);
    oc_give_ints(rewriter, split, 1, "split", &(oc_ints){true, count, sizes + 1 - before});
    oc_result(rewriter, split);
    return oc_node_output(split, before);
}

static oc_value *gather_run(oc_rewriter *rewriter, const oc_node *slice, oc_value *x, int64_t axis,
                            oc_run run) {
    (void)slice;
    oc_value *indices = oc_progression(rewriter, run.start, run.step, run.count);
    return indices ? oc_gathered(rewriter, x, axis, indices) : NULL;
}

/* The axis becomes rows as long as the step, of which each gives its first element. The last row
 * may be too short for that. */
static oc_value *first_of_rows(oc_rewriter *rewriter, const oc_node *slice, oc_value *x,
                               int64_t axis, oc_run run) {
    (void)slice;
    if (run.step < 0)
        return NULL;
    if (run.step == 1)
        return oc_sliced(rewriter, x, axis, run.start, run.start + run.count);
    int64_t spare = oc_axis_size(x, axis) - run.count * run.step;
    int64_t rows = run.count - (spare < 0);
    int64_t first = spare >= 0 && spare < run.start ? spare : run.start;
    int64_t end = first + rows * run.step;
    oc_value *y = oc_with_axes_as(rewriter, oc_sliced(rewriter, x, axis, first, end), axis,
                                  axis + 1, 2, (oc_dim[]){oc_dim_of(rows), oc_dim_of(run.step)});
    y = y ? oc_sliced(rewriter, y, axis + 1, run.start - first, run.start - first + 1) : NULL;
    y = oc_with_one_axis_for(rewriter, y, axis, axis + 2);
    if (!y || spare >= 0)
        return y;
    oc_value *last = oc_sliced(rewriter, x, axis, end, end + 1);
    return oc_concatenated(rewriter, axis, 2, (oc_value *[]){y, last});
}

/* The axis is the height of an image with one channel. */
static oc_value *convolve_run(oc_rewriter *rewriter, const oc_node *slice, oc_value *x,
                              int64_t axis, oc_run run) {
    int64_t rank = oc_value_rank(x);
    oc_dim *dims = oc_scratch(rewriter, (size_t)rank, sizeof *dims);
    for (int64_t i = 0; i < rank; i++)
        dims[i] = i == axis ? oc_dim_of(run.count) : oc_value_dim(x, i);
    oc_value *image =
        oc_in_shape(rewriter, x, IMAGE_RANK,
                    (oc_dim[]){oc_elements_along(x, 0, axis), oc_dim_of(1), oc_value_dim(x, axis),
                               oc_elements_along(x, axis + 1, rank)});
    oc_run runs[IMAGE_RANK] = {[FIRST_IMAGE_AXIS] = run};
    oc_value *y =
        image ? oc_picked_by_conv(rewriter, image, 1, (oc_run *[]){runs}, oc_node_output(slice, 0))
              : NULL;
    return oc_in_shape(rewriter, y, rank, dims);
}

static oc_value *by_splits(oc_rewriter *rewriter, oc_node *node) {
    return take_runs(rewriter, node, split_off);
}

static oc_value *by_gathers(oc_rewriter *rewriter, oc_node *node) {
    return take_runs(rewriter, node, gather_run);
}

static oc_value *by_convs(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    oc_run *runs = oc_read_runs(rewriter, node);
    bool cuts_image = runs && oc_value_rank(x) > FIRST_IMAGE_AXIS && !runs[0].step &&
                      !runs[1].step && oc_value_rank(x) <= IMAGE_RANK;
    return cuts_image ? oc_picked_by_conv(rewriter, x, 1, &runs, oc_node_output(node, 0))
                      : take_runs(rewriter, node, convolve_run);
}

static bool has_steps(const oc_node *node) {
    enum { STEPS = 4 };
    return oc_node_input(node, STEPS) && !oc_is_all(oc_node_input(node, STEPS), 1);
}

static oc_value *without_steps(oc_rewriter *rewriter, oc_node *node) {
    return take_runs(rewriter, node, first_of_rows);
}

const oc_decomposition oc_slice_lowerings[] = {
    {"Slice", by_splits, 2},
    {"Slice", by_gathers},
    {"Slice", by_convs},
    {0},
};

const oc_decomposition oc_slice_forms[] = {
    {"Slice", without_steps, .applies = has_steps},
    {0},
};
