/* Ranges through quantizers and BatchNormalization: monotonic, given constant parameters. */
#include "ops/ranges/rule.h"

enum { SCALE = 1, ZERO_POINT = 2, TRUNC_OUTPUT_SCALE = 4 };

/* Tries the kernel on `x`, spread over the shape `dims`. */
static bool probe_range(oc_site *site, oc_range x, const int64_t *dims) {
    if (!oc_cells_fit(site->rank, dims))
        return false;
    x = oc_range_over(site->arena, x, site->rank, dims);
    bool keeps_type = site->dtype == oc_value_dtype(oc_node_input(site->node, 0));
    return oc_site_sample(site, &(oc_sampling){1, &x, .widens_integers = keeps_type},
                          &site->outputs[0].range);
}

static bool probe_over(oc_site *site, const int64_t *dims) {
    return probe_range(site, site->inputs[0].range, dims);
}

static int64_t *dims_of_input(const oc_site *site) {
    oc_range x = site->inputs[0].range;
    int64_t *dims = oc_unit_dims(site->arena, site->rank);
    oc_cover_dims(site->rank, dims, x.rank, x.dims);
    return dims;
}

/* For parameters that lie along one axis, of which there may also be just one. */
static bool probe_along(oc_site *site, int64_t axis, int64_t size) {
    int64_t *dims = dims_of_input(site);
    if (size != 1 && (axis < 0 || axis >= site->rank))
        return false;
    if (size != 1) {
        dims[axis] = size;
        site->outputs[0].channel_axis = axis;
    }
    for (int64_t i = 0; i < site->rank && !oc_cells_fit(site->rank, dims); i++)
        dims[i] = i == axis ? dims[i] : 1;
    return probe_over(site, dims);
}

static oc_range parameter_over(const oc_site *site, size_t index, oc_range shape) {
    return oc_range_over(site->arena, site->inputs[index].range, shape.rank, shape.dims);
}

/* The cell holds integers, less `offset`, times `scale`. */
static void set_lattice(oc_cell *cell, oc_cell scale, oc_cell offset) {
    if (!oc_cell_is_point(scale) || !oc_cell_is_point(offset))
        return;
    oc_cell steps = oc_cell_join((oc_cell){0, 1, 1, 1}, offset);
    cell->unit = steps.unit * fabs(scale.low);
    cell->grain = scale.low == 0 ? 0 : steps.grain * scale.grain;
    if (offset.low != 0)
        cell->shifted = oc_lattice_moved((oc_lattice){1, -offset.low}, scale.low, 0);
}

static bool probe_with_parameters(oc_site *site) {
    int64_t *dims = dims_of_input(site), *needed = oc_unit_dims(site->arena, site->rank);
    for (size_t i = 1; i < oc_node_input_count(site->node); i++) {
        const oc_tensor *parameter = oc_site_constant(site, i);
        if (parameter)
            oc_cover_dims(site->rank, needed, parameter->rank, parameter->dims);
    }
    oc_cover_dims(site->rank, dims, site->rank, needed);
    return probe_over(site, oc_cells_fit(site->rank, dims) ? dims : needed);
}

/* Just below a power of two it takes the coarser step, so directed rounding is not monotonic. */
bool oc_derive_float_quant(oc_site *site) {
    const char *mode = oc_node_string(site->node, "rounding_mode", "ROUND");
    bool is_to_nearest = oc_same_letters(mode, "ROUND") || oc_same_letters(mode, "HALF_EVEN") ||
                         oc_same_letters(mode, "HALF_UP") || oc_same_letters(mode, "HALF_DOWN");
    return is_to_nearest && probe_with_parameters(site);
}

bool oc_derive_quant(oc_site *site) {
    if (!probe_with_parameters(site))
        return false;
    oc_range y = site->outputs[0].range;
    bool rescales = oc_site_is(site, "Trunc") && oc_node_input_count(site->node) == 6;
    oc_range scales = parameter_over(site, rescales ? TRUNC_OUTPUT_SCALE : SCALE, y);
    bool has_zero = oc_site_has(site, ZERO_POINT);
    oc_range zeros = has_zero ? parameter_over(site, ZERO_POINT, y) : scales;
    for (int64_t i = 0; i < y.count; i++) {
        oc_cell zero = has_zero ? zeros.cells[i] : oc_cell_of(0);
        if (!rescales || oc_cell_magnitude(zero) == 0)
            set_lattice(&y.cells[i], scales.cells[i], zero);
    }
    return true;
}

bool oc_derive_linear_quant(oc_site *site) {
    const oc_tensor *scale = oc_site_constant(site, SCALE);
    if (!scale)
        return false;
    if (oc_node_int(site->node, "block_size", 0) > 0 && scale->count > 1) {
        int64_t *dims = oc_unit_dims(site->arena, site->rank);
        for (int64_t i = 0; i < site->rank; i++)
            dims[i] = oc_fixed_size(oc_node_input(site->node, 0), i);
        return probe_over(site, dims);
    }
    int64_t axis = oc_site_axis(site, 1);
    if (!probe_along(site, axis, scale->count))
        return false;
    oc_range y = site->outputs[0].range;
    int64_t inner = scale->count > 1 ? oc_product(y.dims + axis + 1, y.rank - axis - 1) : 1;
    bool has_integers = oc_dtype_is_integer(oc_value_dtype(oc_node_input(site->node, 0)));
    const oc_tensor *zero = oc_site_constant(site, ZERO_POINT);
    for (int64_t i = 0; has_integers && i < y.count; i++) {
        int64_t c = i / inner % scale->count;
        bool has_zero = zero && zero->count == scale->count;
        set_lattice(&y.cells[i], oc_cell_of(oc_tensor_real(scale, c)),
                    oc_cell_of(has_zero ? oc_tensor_real(zero, c) : 0));
    }
    return true;
}

/* As the kernel finds it, unless that depends on an open size. */
static int64_t threshold_axis(const oc_site *site, int64_t rows) {
    const char *layout = oc_node_string(site->node, "data_layout", ""),
               *letter = strchr(layout, 'C');
    int64_t last = oc_fixed_size(oc_node_input(site->node, 0), -1);
    if (!*layout && site->rank == 3)
        return last == 0 ? OC_NO_AXIS : last == rows ? 2 : 1;
    return oc_min(letter ? letter - layout : 1, site->rank - 1);
}

bool oc_derive_thresholds(oc_site *site) {
    const oc_tensor *thresholds = oc_site_constant(site, 1);
    double count = (double)oc_fixed_size(oc_node_input(site->node, 1), -1);
    double scale = oc_node_float(site->node, "out_scale", 1);
    oc_cell bias = oc_cell_of(oc_node_float(site->node, "out_bias", 0));
    oc_cell steps = oc_cell_times((oc_cell){0, count, 1, 1},
                                  (oc_cell){scale, scale, fabs(scale), oc_grain_of(scale)});
    if (!thresholds || thresholds->rank != 2 ||
        !probe_along(site, threshold_axis(site, thresholds->dims[0]), thresholds->dims[0])) {
        oc_sum sum = oc_sum_empty();
        oc_sum_add(&sum, steps, 1);
        oc_sum_add(&sum, bias, 1);
        oc_site_yield(site,
                      oc_range_uniform(site->arena, site->rank, oc_sum_total(&sum, site->dtype)));
    }
    oc_range y = site->outputs[0].range;
    oc_cell lattice = oc_cell_join(steps, bias);
    for (int64_t i = 0; i < y.count; i++) {
        y.cells[i].unit = lattice.unit;
        y.cells[i].grain = lattice.grain;
        if (lattice.unit == 0)
            y.cells[i].shifted = oc_lattice_moved((oc_lattice){1, 0}, scale, bias.low);
    }
    return count > 0;
}

/* A window full of a channel's lowest number gives its lowest result. */
bool oc_derive_quant_pool(oc_site *site) {
    int64_t axis = oc_site_channel_axis(site), side = oc_node_int(site->node, "kernel", 1);
    oc_range x = site->inputs[0].range, *y = &site->outputs[0].range;
    if (x.rank != 4)
        return false;
    x = oc_range_along(site->arena, x, axis, x.dims[axis]);
    int64_t dims[] = {1, side, side, side};
    dims[axis] = x.dims[axis];
    if (oc_cell_magnitude(oc_range_hull(x)) > 0x1p32 || !probe_range(site, x, dims))
        return false;
    for (int64_t i = 0; i < y->count; i++)
        y->cells[i].unit = y->cells[i].grain = 1;
    site->outputs[0].channel_axis = axis;
    return true;
}

/* Runtimes fold the parameters into a factor and an offset, each in its own way, so there is room
 * for a few roundings of the numbers that then cancel. */
bool oc_derive_batch_norm(oc_site *site) {
    enum { BIAS = 2, MEAN, VARIANCE, ROUNDINGS = 8 };
    const oc_tensor *scale = oc_site_constant(site, SCALE);
    int64_t axis = oc_site_channel_axis(site);
    if (!scale || scale->rank != 1 || oc_node_int(site->node, "training_mode", 0) ||
        !probe_along(site, axis, scale->count))
        return false;
    oc_range y = site->outputs[0].range;
    int64_t inner = oc_product(y.dims + axis + 1, y.rank - axis - 1);
    oc_range x = parameter_over(site, 0, y);
    double share = ROUNDINGS * oc_roundoff(site->dtype == OC_DOUBLE ? OC_DOUBLE : OC_FLOAT);
    for (int64_t i = 0; i < y.count; i++) {
        int64_t c = i / inner % scale->count;
        double deviation = sqrt(oc_tensor_real(oc_site_constant(site, VARIANCE), c) +
                                oc_node_float(site->node, "epsilon", 0));
        double shift = oc_tensor_real(oc_site_constant(site, MEAN), c) * oc_tensor_real(scale, c);
        double bias = oc_tensor_real(oc_site_constant(site, BIAS), c);
        double size = fabs(shift / deviation) + fabs(bias);
        y.cells[i].shifted =
            oc_lattice_moved(oc_cell_lattice(x.cells[i]), oc_tensor_real(scale, c) / deviation,
                             bias - shift / deviation);
        if (!(deviation > 0))
            y.cells[i] = oc_cell_any(OC_DOUBLE);
        else if (!oc_cell_is_point(y.cells[i]))
            y.cells[i] = oc_cell_widen(y.cells[i], share, share * size);
    }
    return true;
}
