#include "ops/ranges/layer.h"

const oc_signature *oc_site_signature(const oc_site *site) {
    static const oc_signature plain = {
        .a_zero = OC_NO_INPUT, .b = 1, .b_zero = OC_NO_INPUT, .y_scale = OC_NO_INPUT, .bias = 2};
    return site->op->traits & OC_QUANTIZES ? site->op->data : &plain;
}

static bool requantizes(const oc_site *site) {
    return oc_site_signature(site)->y_scale != OC_NO_INPUT;
}

/* A parameter of an array of this rank. */
static oc_range parameter_along(const oc_site *site, size_t input, int64_t rank, int64_t axis) {
    oc_range given = site->inputs[input].range;
    int64_t *dims = oc_unit_dims(site->arena, rank);
    if (given.rank == 1 && axis >= 0) {
        dims[axis] = given.count;
        return (oc_range){rank, given.count, dims, given.cells};
    }
    oc_cover_dims(rank, dims, given.rank, given.dims);
    return oc_range_over(site->arena, given, rank, dims);
}

/* Inference has checked only the sizes that it knows. */
static const oc_tensor *readable_constant(const oc_site *site, size_t input) {
    const oc_tensor *constant = oc_site_constant(site, input);
    if (!constant || constant->count == 0 || constant->rank != site->inputs[input].range.rank)
        return NULL;
    for (int64_t i = 0; i < constant->rank; i++)
        if (constant->dims[i] != oc_fixed_size(oc_node_input(site->node, input), i))
            return NULL;
    return constant;
}

oc_factor oc_site_factor(const oc_site *site, size_t input, size_t zero_input, int64_t zero_axis) {
    oc_factor factor = {site->inputs[input].range, .constant = readable_constant(site, input)};
    if (oc_site_has(site, zero_input))
        factor.zeros = parameter_along(site, zero_input, factor.range.rank, zero_axis);
    return factor;
}

int64_t oc_factor_size(const oc_factor *factor, int64_t axis) {
    int64_t size = factor->constant ? factor->constant->dims[axis] : factor->range.dims[axis];
    return factor->zeros.cells ? oc_max(size, factor->zeros.dims[axis]) : size;
}

typedef struct {
    int64_t first, step;
} line;

static line line_in(int64_t rank, const int64_t *dims, const int64_t *position, int64_t axis) {
    line found = {0};
    for (int64_t i = rank - 1, stride = 1; i >= 0; stride *= dims[i--]) {
        found.first += dims[i] > 1 ? position[i] * stride : 0;
        found.step += dims[i] > 1 && i == axis ? stride : 0;
    }
    return found;
}

void oc_factor_read(const oc_factor *factor, const int64_t *position, int64_t axis, int64_t count,
                    oc_cell *cells) {
    line at = line_in(factor->range.rank, factor->range.dims, position, axis);
    for (int64_t i = 0; i < count; i++)
        cells[i] = factor->range.cells[at.first + i * at.step];
    if (factor->constant) {
        at = line_in(factor->constant->rank, factor->constant->dims, position, axis);
        for (int64_t i = 0; i < count; i++) {
            double number = oc_tensor_real(factor->constant, at.first + i * at.step);
            if (isfinite(number))
                cells[i].low = cells[i].high = number;
        }
    }
    at = line_in(factor->zeros.rank, factor->zeros.dims, position, axis);
    for (int64_t i = 0; factor->zeros.cells && i < count; i++)
        cells[i] = oc_cell_minus(cells[i], factor->zeros.cells[at.first + i * at.step]);
}

double oc_shared_unit(const oc_cell *cells, int64_t count) {
    for (int64_t i = 1; i < count; i++)
        if (cells[i].unit != cells->unit)
            return oc_range_hull((oc_range){.count = count, .cells = (oc_cell *)cells}).unit;
    return cells->unit;
}

oc_layer oc_layer_begin(oc_site *site) {
    oc_accumulator empty = {site->node, oc_cell_empty(), oc_cell_empty()};
    return (oc_layer){site, .plain = empty, .biased = empty};
}

static oc_cell in_units(oc_cell cell, double unit) {
    return (oc_cell){rint(cell.low / unit), rint(cell.high / unit), 1, 1};
}

/* Whether two bits are the same. */
static oc_cell agreement(oc_cell a, oc_cell b) {
    bool is_known = oc_cell_is_point(a) && oc_cell_is_point(b);
    return (oc_cell){is_known && a.low == b.low, !is_known || a.low == b.low, 1, 1};
}

/* Each bias of `a` comes into the sum times its weight. */
static oc_lattice shifted_products(const oc_layer *layer, const oc_cell *a, const oc_cell *b,
                                   int64_t count, double times) {
    double scale = 0, bias = 0;
    for (int64_t i = 0; i < count; i++) {
        oc_lattice own = oc_cell_lattice(a[i]);
        bool is_fixed = oc_cell_is_point(a[i]) && own.scale == 0;
        scale = scale > 0 ? scale : own.scale;
        if (!oc_cell_is_point(b[i]) || (!is_fixed && (own.scale == 0 || own.scale != scale)))
            return (oc_lattice){0};
        bias += times * b[i].low * (is_fixed ? a[i].low : own.bias);
    }
    return oc_lattice_moved((oc_lattice){scale, 0}, layer->b_unit, bias);
}

oc_summands oc_layer_multiply(const oc_layer *layer, const oc_cell *a, const oc_cell *b,
                              int64_t count, double times) {
    oc_summands terms = {oc_sum_empty(), oc_sum_empty()};
    oc_cell (*multiply)(oc_cell, oc_cell) =
        oc_site_is(layer->site, "XnorPopcountMatMul") ? agreement : oc_cell_times;
    for (int64_t i = 0; i < count; i++)
        oc_sum_add(&terms.real, multiply(a[i], b[i]), times);
    for (int64_t i = 0; layer->a_unit * layer->b_unit > 0 && i < count; i++)
        oc_sum_add(&terms.integer,
                   multiply(in_units(a[i], layer->a_unit), in_units(b[i], layer->b_unit)), times);
    if (layer->a_unit == 0 && layer->b_unit > 0)
        terms.shifted = shifted_products(layer, a, b, count, times);
    return terms;
}

static void hold(oc_accumulator *accumulator, const oc_sum *sum) {
    oc_cell total = oc_sum_total(sum, OC_DOUBLE);
    oc_cell partial = oc_cell_join(total, (oc_cell){sum->least, sum->most});
    accumulator->total = oc_cell_join(accumulator->total, total);
    accumulator->partial = oc_cell_join(accumulator->partial, partial);
}

/* An exporter rounds the product of the two scales, and then the bias. */
static bool is_in_units(oc_cell bias, double unit) {
    double steps = (oc_cell_is_point(bias) ? bias.low : bias.unit) / unit;
    return (oc_cell_is_point(bias) || bias.unit > 0) &&
           fabs(steps - rint(steps)) <= 4 * oc_roundoff(OC_FLOAT) * fabs(steps);
}

oc_cell oc_layer_total(oc_layer *layer, oc_summands terms, const oc_cell *bias) {
    double unit = layer->a_unit * layer->b_unit;
    oc_lattice products = unit > 0 ? (oc_lattice){unit, 0} : terms.shifted;
    layer->has_fractions |= unit == 0;
    hold(&layer->plain, &terms.integer);
    if (bias) {
        unit = unit > 0 && is_in_units(*bias, unit) ? unit : 0;
        layer->has_bias = true;
        layer->has_fractional_bias |= unit == 0;
        oc_sum_add(&terms.real, *bias, 1);
    }
    if (bias && unit > 0) {
        oc_sum_add(&terms.integer, in_units(*bias, unit), 1);
        hold(&layer->biased, &terms.integer);
    }
    oc_cell total =
        oc_sum_total(&terms.real, requantizes(layer->site) ? OC_INT64 : layer->site->dtype);
    total.unit = unit;
    if (!bias || oc_cell_is_point(*bias))
        total.shifted = oc_lattice_moved(products, 1, bias ? bias->low : 0);
    return total;
}

static bool requantize(const oc_site *site, oc_range sums, int64_t axis) {
    enum { ROUNDINGS = 8 };
    const oc_signature *in = oc_site_signature(site);
    oc_cell a_scale = oc_range_hull(site->inputs[in->a_scale].range);
    oc_cell y_scale = oc_range_hull(site->inputs[in->y_scale].range);
    oc_cell zero = oc_range_hull(site->inputs[in->y_zero].range), all = oc_cell_any(site->dtype);
    if (!oc_dtype_is_integer(site->dtype) || !(y_scale.low > 0))
        return false;
    oc_cell ratio = oc_cell_times(a_scale, (oc_cell){1 / y_scale.high, 1 / y_scale.low});
    oc_range b_scales = oc_range_over(
        site->arena, parameter_along(site, in->b_scale, sums.rank, axis), sums.rank, sums.dims);
    for (int64_t i = 0; i < sums.count; i++) {
        oc_cell y = oc_cell_times(sums.cells[i], oc_cell_times(ratio, b_scales.cells[i]));
        y = oc_cell_widen(y, ROUNDINGS * oc_roundoff(OC_FLOAT), 0);
        y.low = fmin(fmax(rint(y.low) + zero.low, all.low), all.high);
        y.high = fmax(fmin(rint(y.high) + zero.high, all.high), all.low);
        sums.cells[i] = y;
    }
    return true;
}

bool oc_layer_end(oc_layer *layer, oc_range sums, int64_t axis) {
    oc_site *site = layer->site;
    bool includes_bias = layer->has_bias && !layer->has_fractional_bias;
    oc_accumulator found = includes_bias ? layer->biased : layer->plain;
    if (layer->has_bias)
        found.bias = includes_bias ? OC_BIAS_INCLUDED : OC_BIAS_EXCLUDED;
    if (!layer->has_fractions && isfinite(oc_cell_magnitude(found.partial)))
        site->accumulator = found;
    site->outputs[0].channel_axis = axis;
    return (!requantizes(site) || requantize(site, sums, axis)) && oc_site_yield(site, sums);
}
