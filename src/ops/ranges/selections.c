/* Ranges through operators that pick, permute, repeat, pad or blend elements along some axes. */
#include "onnxclean/window.h"
#include "ops/ranges/rule.h"

static oc_range joined_along(const oc_site *site, const bool *is_touched) {
    return oc_range_joining(site->arena, site->inputs[0].range, is_touched);
}

bool oc_derive_any_element(oc_site *site) {
    oc_cell all = oc_range_hull(site->inputs[0].range);
    return oc_site_yield(site, oc_range_uniform(site->arena, site->rank, all));
}

static oc_range cells_numbered(const oc_site *site, oc_range x, const oc_tensor *numbers) {
    if (!numbers || !oc_cells_fit(numbers->rank, numbers->dims))
        return (oc_range){0};
    oc_range y = oc_range_new(site->arena, numbers->rank, numbers->dims);
    for (int64_t i = 0; i < y.count; i++)
        y.cells[i] = x.cells[oc_tensor_int(numbers, i)];
    return y;
}

/* Has the kernel move the cells of `x`, by their numbers. Sets the outputs that this works for. */
static void move_cells(oc_site *site, oc_range x) {
    size_t input_count = oc_node_input_count(site->node), count = oc_node_output_count(site->node);
    const oc_tensor **inputs = OC_NEW_ARRAY(site->arena, const oc_tensor *, input_count);
    for (size_t i = 1; i < input_count; i++)
        if (oc_site_has(site, i) && !(inputs[i] = oc_site_constant(site, i)))
            return;
    double *numbers = OC_NEW_ARRAY(site->arena, double, x.count);
    for (int64_t i = 0; i < x.count; i++)
        numbers[i] = (double)i;
    oc_error error;
    oc_tensor *numbered = oc_tensor_new_from_reals(OC_FLOAT, x.rank, x.dims, numbers, &error);
    oc_tensor **moved = OC_NEW_ARRAY(site->arena, oc_tensor *, count);
    inputs[0] = numbered;
    bool ok = numbered && oc_site_run(site, inputs, moved);
    for (size_t i = 0; ok && i < count; i++) {
        oc_range y = cells_numbered(site, x, moved[i]);
        if (y.cells)
            site->outputs[i].range = y;
        oc_tensor_release(moved[i]);
    }
    oc_tensor_release(numbered);
}

/* Improves on the outputs' ranges, if the input varies along the axes that are worked on. */
static bool follow_cells(oc_site *site, const bool *is_touched) {
    oc_range x = site->inputs[0].range;
    int64_t *dims = OC_COPY_ARRAY(site->arena, int64_t, x.dims, x.rank);
    bool varies = false;
    for (int64_t i = 0; i < x.rank; i++) {
        varies |= is_touched[i] && dims[i] > 1;
        dims[i] = is_touched[i] ? oc_fixed_size(oc_node_input(site->node, 0), i) : dims[i];
    }
    if (varies && oc_cells_fit(x.rank, dims))
        move_cells(site, oc_range_over(site->arena, x, x.rank, dims));
    return true;
}

static bool select_along(oc_site *site, const bool *is_touched) {
    oc_range joined = joined_along(site, is_touched);
    for (size_t i = 0; i < oc_node_output_count(site->node); i++)
        site->outputs[i].range = joined;
    return follow_cells(site, is_touched);
}

bool oc_derive_transpose(oc_site *site) {
    for (int64_t i = 0; site->rank > 2 && i < site->rank; i++) {
        int64_t source = oc_list_item(site->node, "perm", i, site->rank - 1 - i);
        if (oc_axis_from_start(source, site->rank) == site->inputs[0].channel_axis)
            site->outputs[0].channel_axis = i;
    }
    move_cells(site, site->inputs[0].range);
    return true;
}

bool oc_derive_split(oc_site *site) {
    return select_along(site, oc_site_mark_axes(site, 1, (int64_t[]){oc_site_axis(site, 0)}));
}

bool oc_derive_slice(oc_site *site) {
    enum { STARTS = 1, AXES = 3 };
    int64_t count = 0;
    const int64_t *axes = NULL, *starts = NULL;
    if (!oc_site_list(site, "axes", AXES, &count, &axes) ||
        (count == 0 && !oc_site_list(site, "starts", STARTS, &count, &starts)))
        return oc_derive_any_element(site);
    return select_along(site, oc_site_mark_axes(site, count, starts ? NULL : axes));
}

bool oc_derive_gather(oc_site *site) {
    int64_t axis = oc_site_axis(site, 0), *dims = oc_unit_dims(site->arena, site->rank);
    const bool *is_touched = oc_site_mark_axes(site, 1, &axis);
    oc_range x = joined_along(site, is_touched);
    for (int64_t i = 0; i < x.rank; i++)
        if (i != axis)
            dims[i < axis ? i : i + site->rank - x.rank] = x.dims[i];
    oc_site_yield(site, (oc_range){site->rank, x.count, dims, x.cells});
    return follow_cells(site, is_touched);
}

/* The axes whose size may change. */
static bool *resized_axes(const oc_site *site) {
    bool *is_resized = OC_NEW_ARRAY(site->arena, bool, site->rank);
    for (int64_t i = 0; i < site->rank; i++)
        is_resized[i] = !oc_dim_equal(oc_value_dim(oc_node_input(site->node, 0), i),
                                      oc_value_dim(oc_node_output(site->node, 0), i));
    return is_resized;
}

bool oc_derive_tile(oc_site *site) {
    return select_along(site, resized_axes(site));
}

/* One block of pixels shows where the channels go. */
bool oc_derive_blocks(oc_site *site) {
    oc_range x = site->inputs[0].range;
    int64_t side = oc_site_is(site, "SpaceToDepth") ? oc_node_int(site->node, "blocksize", 1) : 1;
    int64_t dims[] = {1, oc_fixed_size(oc_node_input(site->node, 0), 1), side, side};
    oc_derive_any_element(site);
    if (oc_cells_fit(x.rank, dims)) {
        x = oc_range_along(site->arena, x, 1, dims[1]);
        move_cells(site, oc_range_over(site->arena, x, x.rank, dims));
    }
    oc_range y = site->outputs[0].range;
    site->outputs[0].channel_axis = 1;
    return oc_site_yield(site, oc_range_along(site->arena, y, 1, y.dims[1]));
}

/* Pads of opposite signs shift an axis without changing its size. */
bool oc_derive_pad(oc_site *site) {
    enum { PADS = 1, FILLER };
    int64_t count = 0;
    const int64_t *pads = NULL;
    const char *name = oc_node_attr(site->node, "paddings") ? "paddings" : "pads";
    bool may_shift = !oc_site_list(site, name, PADS, &count, &pads), may_fill = may_shift;
    for (int64_t i = 0; i < count; i++) {
        may_shift |= pads[i] < 0;
        may_fill |= pads[i] > 0;
    }
    oc_range y = joined_along(site, may_shift ? oc_site_mark_axes(site, site->rank, NULL)
                                              : resized_axes(site));
    if (may_fill && oc_same(oc_node_string(site->node, "mode", "constant"), "constant"))
        oc_range_admit(y, oc_site_has(site, FILLER)
                              ? oc_range_hull(site->inputs[FILLER].range)
                              : oc_cell_of(oc_node_float(site->node, "value", 0)));
    return oc_site_yield(site, y);
}

/* A scale near 1 moves elements along an axis without changing its size. */
static bool resizes_plainly(const oc_site *site, const bool *is_resized) {
    bool is_old = oc_site_is(site, "Upsample") || oc_node_version(site->node) < 11;
    size_t input = is_old ? 1 : 2;
    const oc_tensor *scales = oc_site_constant(site, input);
    if (!is_old && (scales ? scales->count == 0 : !oc_site_has(site, input)))
        return oc_same(oc_node_string(site->node, "keep_aspect_ratio_policy", "stretch"),
                       "stretch");
    if (!scales || scales->count != site->rank || oc_node_attr(site->node, "axes"))
        return false;
    for (int64_t i = 0; i < site->rank; i++)
        if (!is_resized[i] && oc_tensor_real(scales, i) != 1)
            return false;
    return true;
}

/* Linear weights are positive and add up to 1, but for rounding. Cubic ones overshoot. */
bool oc_derive_resize(oc_site *site) {
    enum { ROUNDINGS = 64 };
    const char *mode = oc_node_string(site->node, "mode", "nearest");
    bool crops = oc_same(oc_node_string(site->node, "coordinate_transformation_mode", ""),
                         "tf_crop_and_resize");
    if (crops || oc_same(mode, "cubic"))
        return false;
    const bool *is_resized = resized_axes(site);
    oc_range y = joined_along(site, resizes_plainly(site, is_resized)
                                        ? is_resized
                                        : oc_site_mark_axes(site, site->rank, NULL));
    if (oc_same(mode, "nearest"))
        return oc_site_yield(site, y);
    if (oc_node_int(site->node, "exclude_outside", 0))
        oc_range_admit(y, oc_cell_of(0));
    for (int64_t i = 0; oc_dtype_is_float(site->dtype) && i < y.count; i++) {
        oc_cell x = y.cells[i];
        y.cells[i] = oc_cell_widen((oc_cell){x.low, x.high, .may_be_nan = !oc_cell_is_finite(x)},
                                   ROUNDINGS * oc_roundoff(OC_FLOAT), 0);
    }
    return oc_site_yield(site, y);
}
