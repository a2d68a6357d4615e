/* SlicesToConv: one node for strided Slices of an image that are joined along the channels.
 *
 *     Concat(x[::2, ::2], x[1::2, ::2], ...)   ->   Conv <strides = [2, 2]> (x, ones and zeros)
 *
 * The zeros carry an infinity or a NaN to the rest of its window. So a target that has SpaceToDepth
 * gets that, and one that takes the Slices keeps them. */
#include "movement.h"

enum { CHANNELS = 1, FIRST_IMAGE_AXIS = 2, IMAGE_RANK = 4 };

static oc_run run_along(const oc_value *image, const oc_run *runs, int64_t axis) {
    return runs[axis].step ? runs[axis] : (oc_run){0, 1, oc_axis_size(image, axis)};
}

/* The shortest window that holds every start, and stops at no more places than the Slices do. */
static int64_t window_along(const oc_value *image, size_t count, oc_run *const *slices,
                            int64_t axis) {
    oc_run first = run_along(image, slices[0], axis);
    int64_t window = oc_axis_size(image, axis) - first.count * first.step + 1;
    for (size_t i = 0; i < count; i++) {
        oc_run run = run_along(image, slices[i], axis);
        if (run.step != first.step || run.count != first.count || run.step < 0 || run.count < 1)
            return 0;
        window = run.start < window ? window : run.start + 1;
    }
    return window;
}

oc_value *oc_picked_by_conv(oc_rewriter *rewriter, oc_value *image, size_t count,
                            oc_run *const *slices, const oc_value *result) {
    int64_t rank = oc_value_rank(image), channels = oc_table_size(image, CHANNELS, CHANNELS + 1);
    if (!oc_dtype_is_float(oc_value_dtype(image)) || channels < 1 || count < 1 || rank > IMAGE_RANK)
        return oc_cannot_lower(rewriter, "its data is no image of floats with fixed channels");
    int64_t groups = count == 1 ? channels : 1, taps = 1;
    int64_t dims[IMAGE_RANK] = {(int64_t)count * channels, count == 1 ? 1 : channels},
            strides[IMAGE_RANK];
    for (int64_t axis = FIRST_IMAGE_AXIS; axis < rank; axis++) {
        dims[axis] = window_along(image, count, slices, axis);
        strides[axis] = run_along(image, slices[0], axis).step;
        if (dims[axis] < 1 ||
            dims[axis] > OC_LARGEST_TABLE / (int64_t)count / channels / dims[1] / taps)
            return oc_cannot_lower(rewriter, "no window of a bearable size takes its steps");
        taps *= dims[axis];
    }
    if (!oc_may_round(rewriter, result,
                      OC_SIGN_OF_ZERO | (dims[1] * taps > 1 ? OC_SPREADS_NON_FINITE : 0)))
        return NULL;
    double *weights = oc_scratch(rewriter, (size_t)(dims[0] * dims[1] * taps), sizeof *weights);
    for (int64_t filter = 0; filter < dims[0]; filter++) {
        int64_t place = filter * dims[1] + filter % dims[1];
        for (int64_t axis = FIRST_IMAGE_AXIS; axis < rank; axis++)
            place = place * dims[axis] + slices[filter / channels][axis].start;
        weights[place] = 1;
    }
    oc_node *conv =
        OC_EMIT(rewriter, "Conv", image,
                oc_constant_reals(rewriter, "picks", oc_value_dtype(image), rank, dims, weights));
    size_t axes = (size_t)rank - FIRST_IMAGE_AXIS;
    oc_node_set_ints(conv, "kernel_shape", axes, dims + FIRST_IMAGE_AXIS);
    oc_node_set_ints(conv, "strides", axes, strides + FIRST_IMAGE_AXIS);
    if (groups > 1)
        oc_node_set_int(conv, "group", groups);
    return oc_result(rewriter, conv);
}

/* A Slice that the target only wants spelled otherwise is no reason. */
static bool takes_steps(oc_rewriter *rewriter, oc_value *image, const oc_run *runs) {
    const oc_profile *target = oc_rewriter_target(rewriter);
    oc_cut cuts[IMAGE_RANK] = {0};
    for (int64_t axis = FIRST_IMAGE_AXIS; axis < oc_value_rank(image); axis++) {
        oc_run run = runs[axis];
        cuts[axis] = (oc_cut){run.start, run.start + (run.count - 1) * run.step + 1, run.step};
    }
    oc_node *plain = OC_EMIT(rewriter, "Slice", image);
    oc_give_cuts(rewriter, plain, cuts, true);
    oc_result(rewriter, plain);
    bool is_taken = target && oc_profile_fit(target, plain, NULL) == OC_FITS;
    oc_node_remove(plain);
    return is_taken;
}

/* The runs of each operand, or NULL if the Concat is to stay. */
static oc_run **read_slices(oc_rewriter *rewriter, const oc_node *concat, oc_value **image) {
    size_t count = oc_node_input_count(concat);
    int64_t rank = oc_value_rank(oc_node_output(concat, 0));
    if (count < 2 || rank <= FIRST_IMAGE_AXIS || rank > IMAGE_RANK ||
        oc_axis_from_start(oc_node_int(concat, "axis", 1), rank) != CHANNELS)
        return NULL;
    oc_run **slices = oc_scratch(rewriter, count, sizeof(oc_run *));
    for (size_t i = 0; i < count; i++) {
        const oc_node *slice = oc_made_only_for(oc_node_input(concat, i), "Slice");
        if (!slice || (i > 0 && oc_node_input(slice, 0) != *image))
            return NULL;
        *image = oc_node_input(slice, 0);
        slices[i] = oc_read_runs(rewriter, slice);
        if (!slices[i] || slices[i][0].step || slices[i][CHANNELS].step)
            return NULL;
    }
    bool has_steps = slices[0][FIRST_IMAGE_AXIS].step > 1 || slices[0][rank - 1].step > 1;
    return has_steps && !takes_steps(rewriter, *image, slices[0]) ? slices : NULL;
}

static bool to_space_to_depth(oc_rewriter *rewriter, oc_node *node) {
    oc_value *image = NULL;
    oc_run **slices = oc_rewriter_target(rewriter) ? read_slices(rewriter, node, &image) : NULL;
    if (!slices || oc_value_rank(image) != IMAGE_RANK)
        return false;
    int64_t count = (int64_t)oc_node_input_count(node), side = slices[0][FIRST_IMAGE_AXIS].step;
    int64_t channels = oc_table_size(image, CHANNELS, CHANNELS + 1);
    if (channels < 0 || count > OC_LARGEST_TABLE / channels)
        return false;
    int64_t *order = oc_repeated_int(rewriter, count * channels, 0);
    bool is_in_order = true;
    for (int64_t i = 0; i < count * channels; i++) {
        for (int64_t axis = FIRST_IMAGE_AXIS; axis < IMAGE_RANK; axis++) {
            oc_run run = slices[i / channels][axis];
            if (side < 2 || run.step != side || run.count * side != oc_axis_size(image, axis))
                return false;
            order[i] = order[i] * side + run.start;
        }
        order[i] = order[i] * channels + i % channels;
        is_in_order &= order[i] == i && count == side * side;
    }
    oc_node *blocks = OC_EMIT(rewriter, "SpaceToDepth", image);
    oc_node_set_int(blocks, "blocksize", side);
    oc_value *y = oc_result(rewriter, blocks);
    if (!is_in_order)
        y = oc_gathered(rewriter, y, CHANNELS,
                        oc_constant_ints(rewriter, "order", (size_t)(count * channels), order));
    const oc_profile *target = oc_rewriter_target(rewriter);
    return oc_profile_fit(target, blocks, NULL) == OC_FITS &&
           oc_profile_fit(target, oc_value_producer(y), NULL) == OC_FITS &&
           oc_replace_result(rewriter, node, y);
}

/* Such a reader spreads a NaN or an infinity over the same channels anyway. */
static bool is_mixed_by_readers(const oc_value *value) {
    OC_FOR_USES(use, value)
        if (!oc_node_is(oc_use_node(use), "Conv") || oc_use_index(use) != 0 ||
            oc_node_int(oc_use_node(use), "group", 1) != 1)
            return false;
    return true;
}

static bool can_lower_exactly(oc_rewriter *rewriter, oc_node *concat, const oc_profile *target) {
    oc_lowering_goal goal = oc_goal_of_target(target);
    OC_FOR_INPUTS(part, concat)
        if (!oc_can_lower(rewriter, oc_value_producer(part), &goal))
            return false;
    return oc_can_lower(rewriter, concat, &goal);
}

static bool to_conv(oc_rewriter *rewriter, oc_node *node) {
    const oc_profile *target = oc_rewriter_target(rewriter);
    oc_value *result = oc_node_output(node, 0), *image = NULL;
    bool is_harmless =
        (target && oc_profile_has_finite_inputs(target)) || is_mixed_by_readers(result);
    oc_run **slices = read_slices(rewriter, node, &image);
    if (slices && !is_harmless && target && can_lower_exactly(rewriter, node, target))
        return false;
    oc_value *picked =
        slices ? oc_picked_by_conv(rewriter, image, oc_node_input_count(node), slices, result)
               : NULL;
    if (!oc_replace_result(rewriter, node, picked))
        return false;
    if (!is_harmless)
        oc_note(rewriter,
                "strided Slices of '%s' became a Conv, which spreads a NaN or an infinity",
                oc_value_name(image));
    return true;
}

const oc_pass oc_slices_to_conv = {
    OC_PASS_ABI,
    "SlicesToConv",
    "Make one Conv of strided Slices of an image and their Concat, unless the target takes those",
    .rules =
        (const oc_rule[]){OC_RULE("Concat", to_space_to_depth), OC_RULE("Concat", to_conv), {0}},
};
