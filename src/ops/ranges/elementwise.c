/* Ranges through elementwise operators, whose kernels are tried at the ends and turning points. */
#include "ops/ranges/rule.h"

#include <float.h>

static const oc_curve *curve_of(const oc_site *site) {
    static const oc_curve usual = {OC_NO_UNIT, OC_LIBRARY_ROUNDINGS};
    return site->op->curve ? site->op->curve : &usual;
}

/* The operands in one shape, which gives up its longest axes if it has to. */
static oc_range *align_operands(const oc_site *site, size_t count) {
    int64_t *dims = oc_unit_dims(site->arena, site->rank);
    for (size_t i = 0; i < count; i++)
        oc_cover_dims(site->rank, dims, site->inputs[i].range.rank, site->inputs[i].range.dims);
    while (!oc_cells_fit(site->rank, dims) ||
           (oc_product(dims, site->rank) - 1) * (int64_t)count > (int64_t)4 * OC_MOST_CELLS) {
        int64_t longest = 0;
        for (int64_t i = 1; i < site->rank; i++)
            longest = dims[i] > dims[longest] ? i : longest;
        dims[longest] = 1;
    }
    oc_range *ranges = OC_NEW_ARRAY(site->arena, oc_range, count);
    for (size_t i = 0; i < count; i++)
        ranges[i] = oc_range_over(site->arena, site->inputs[i].range, site->rank, dims);
    return ranges;
}

/* Of two constants, the smaller one scales the other. */
static bool is_scale(const oc_site *site, size_t index) {
    const oc_tensor *own = oc_site_constant(site, index), *other = oc_site_constant(site, !index);
    return own && (!other || own->count < other->count + (int64_t)index);
}

static oc_cell as_factor(const oc_site *site, const oc_range *operands, size_t index, int64_t i) {
    oc_cell cell = operands[index].cells[i];
    if (is_scale(site, index) && oc_cell_is_point(cell))
        cell.unit = fabs(cell.low);
    return cell;
}

/* A cell with the unit and the grain of a result. */
static oc_cell lattice_of(const oc_site *site, const oc_sampling *probe, int64_t i) {
    const oc_curve *f = curve_of(site);
    const oc_range *operands = probe->ranges;
    oc_cell cell = oc_cell_empty();
    switch (f->units) {
    case OC_WHOLE: return (oc_cell){.unit = 1, .grain = 1};
    case OC_SHARED_UNIT:
        for (size_t k = oc_site_is(site, "Where"); k < probe->operands; k++)
            cell = oc_cell_join(cell, operands[k].cells[i]);
        return cell;
    case OC_UNIT_PRODUCT:
        return oc_cell_times(as_factor(site, operands, 0, i), as_factor(site, operands, 1, i));
    case OC_UNIT_QUOTIENT:
        cell = operands[1].cells[i];
        if (!oc_cell_is_point(cell) || cell.low == 0 || isinf(cell.low))
            return (oc_cell){0};
        return (oc_cell){
            .unit = operands[0].cells[i].unit / fabs(cell.low),
            .grain = cell.grain == fabs(cell.low) ? operands[0].cells[i].grain / cell.grain : 0};
    default: return (oc_cell){0};
    }
}

static bool is_parameter(const oc_site *site, const oc_range *operands, size_t index, int64_t i) {
    return is_scale(site, index) && oc_cell_is_point(operands[index].cells[i]);
}

/* Of a + sign * b. */
static oc_lattice shifted_sum(const oc_site *site, const oc_range *operands, int64_t i,
                              double sign) {
    oc_cell a = operands[0].cells[i], b = operands[1].cells[i];
    if (is_parameter(site, operands, 1, i))
        return oc_lattice_moved(oc_cell_lattice(a), 1, sign * b.low);
    if (is_parameter(site, operands, 0, i))
        return oc_lattice_moved(oc_cell_lattice(b), sign, a.low);
    return oc_lattice_sum(oc_cell_lattice(a), oc_lattice_moved(oc_cell_lattice(b), sign, 0));
}

/* `joined` is what lattice_of gives. */
static oc_lattice shifted_lattice_of(const oc_site *site, const oc_range *operands, int64_t i,
                                     oc_cell joined) {
    oc_cell x = operands[0].cells[i];
    if (oc_site_is(site, "Add") || oc_site_is(site, "Sub"))
        return shifted_sum(site, operands, i, oc_site_is(site, "Add") ? 1 : -1);
    if (oc_site_is(site, "Mul") && is_parameter(site, operands, 0, i))
        return oc_lattice_moved(operands[1].cells[i].shifted, x.low, 0);
    if (oc_site_is(site, "Mul") && is_parameter(site, operands, 1, i))
        return oc_lattice_moved(x.shifted, operands[1].cells[i].low, 0);
    if (oc_site_is(site, "Div") && is_parameter(site, operands, 1, i))
        return oc_lattice_moved(x.shifted, 1 / operands[1].cells[i].low, 0);
    if (oc_site_is(site, "Neg"))
        return oc_lattice_moved(x.shifted, -1, 0);
    if (oc_site_is(site, "Relu"))
        return x.low >= 0 ? x.shifted : oc_cell_join(x, oc_cell_of(0)).shifted;
    bool chooses = oc_site_is(site, "Max") || oc_site_is(site, "Min") || oc_site_is(site, "Where");
    return chooses ? joined.shifted : (oc_lattice){0};
}

/* A function keeps its sign where it is rough, so an end at 0 stays. */
static oc_cell allow_for_roughness(const oc_site *site, oc_cell cell) {
    const oc_curve *f = curve_of(site);
    bool is_double = site->dtype == OC_DOUBLE && f->roundings != OC_GATED_ROUNDINGS;
    double share = fmax(f->roundings * oc_roundoff(is_double ? OC_DOUBLE : OC_FLOAT),
                        2 * oc_roundoff(site->dtype));
    oc_cell wide = oc_cell_widen(cell, share, is_double ? DBL_MIN : FLT_MIN);
    wide.low = cell.low >= 0 ? fmax(wide.low, 0) : wide.low;
    wide.high = cell.high <= 0 ? fmin(wide.high, 0) : wide.high;
    wide.low = f->low < f->high ? fmax(wide.low, f->low) : wide.low;
    wide.high = f->low < f->high ? fmin(wide.high, f->high) : wide.high;
    return wide;
}

/* Before opset 7, operands could be aligned at another axis than the last. */
static bool broadcasts_as_usual(const oc_site *site) {
    return oc_node_version(site->node) >= 7 ||
           !(oc_node_attr(site->node, "axis") || oc_site_is(site, "PRelu"));
}

static bool derive_with(oc_site *site, oc_sampling probe) {
    const oc_curve *f = curve_of(site);
    oc_range result;
    probe.ranges = align_operands(site, probe.operands);
    probe.may_give_nan = site->op->curve != NULL;
    probe.widens_integers = true;
    if (!broadcasts_as_usual(site) || !oc_site_sample(site, &probe, &result))
        return false;
    for (int64_t i = 0; i < result.count; i++) {
        oc_cell *cell = &result.cells[i], lattice = lattice_of(site, &probe, i);
        bool varies = false, has_nan = false;
        for (size_t k = 0; k < probe.operands; k++) {
            varies |= !oc_cell_is_point(probe.ranges[k].cells[i]);
            has_nan |= probe.ranges[k].cells[i].may_be_nan;
        }
        if (f->roundings && varies && oc_dtype_is_float(site->dtype))
            *cell = allow_for_roughness(site, *cell);
        cell->may_be_nan |= probe.is_in_step && has_nan;
        cell->unit = lattice.unit;
        cell->grain = lattice.grain;
        cell->shifted = shifted_lattice_of(site, probe.ranges, i, lattice);
    }
    return oc_site_yield(site, result);
}

bool oc_derive_monotonic(oc_site *site) {
    const oc_curve *f = curve_of(site);
    double turn = f->turn;
    if (oc_site_is(site, "Swish"))
        turn /= oc_node_float(site->node, "alpha", 1);
    const double turns[] = {turn, -turn};
    bool is_square =
        f->units == OC_UNIT_PRODUCT && oc_node_input(site->node, 0) == oc_node_input(site->node, 1);
    bool is_extremum = (site->op->traits & OC_CHOOSES) && (site->op->traits & OC_COMMUTATIVE);
    return derive_with(site, (oc_sampling){oc_node_input_count(site->node),
                                           .turn_count = turn != 0 ? 2 : 0, .turns = turns,
                                           .is_in_step = is_square || is_extremum});
}

/* It jumps at a threshold, so the numbers on both sides are tried. */
bool oc_derive_jump(oc_site *site) {
    double at = oc_node_float(site->node, oc_site_is(site, "Shrink") ? "lambd" : "alpha", 0);
    bool is_single = site->dtype == OC_FLOAT;
    double above = is_single ? nextafterf((float)at, INFINITY) : nextafter(at, INFINITY);
    double below = is_single ? nextafterf((float)at, -INFINITY) : nextafter(at, -INFINITY);
    const double turns[] = {at, above, below, -at, -above, -below};
    return (is_single || site->dtype == OC_DOUBLE) &&
           derive_with(site, (oc_sampling){1, .turn_count = OC_COUNT(turns), .turns = turns});
}

/* The powers of a negative number swing from one exponent to the next. */
bool oc_derive_pow(oc_site *site) {
    oc_cell base = oc_range_hull(site->inputs[0].range);
    const oc_range *exponent = &align_operands(site, 2)[1];
    for (int64_t i = 0; base.low <= 0 && i < exponent->count; i++)
        if (!oc_cell_is_point(exponent->cells[i]) && (base.low < 0 || exponent->cells[i].low < 0))
            return false;
    return oc_derive_monotonic(site);
}

/* A limit that takes effect joins the numbers that pass. */
bool oc_derive_clip(oc_site *site) {
    size_t count = oc_node_input_count(site->node);
    bool has_all = oc_site_has(site, 1) && oc_site_has(site, count - 1);
    oc_sampling probe = {has_all ? count : 1, .may_give_nan = true, .widens_integers = has_all};
    probe.ranges = align_operands(site, 1);
    oc_range *ranges = OC_NEW_ARRAY(site->arena, oc_range, count), result;
    ranges[0] = probe.ranges[0];
    bool has_fixed_limits = true;
    for (size_t i = 1; i < probe.operands; i++) {
        ranges[i] = site->inputs[i].range;
        has_fixed_limits &= oc_cell_is_point(ranges[i].cells[0]);
    }
    probe.ranges = ranges;
    bool is_exact = oc_dtype_bits(site->dtype) < 64 || !oc_dtype_is_integer(site->dtype) ||
                    has_all || oc_cell_magnitude(oc_range_hull(ranges[0])) < 0x1p53;
    if (!is_exact || !oc_site_sample(site, &probe, &result))
        return false;
    for (int64_t i = 0; has_fixed_limits && i < result.count; i++) {
        oc_cell *y = &result.cells[i], x = ranges[0].cells[i], all = x;
        all = y->low != x.low ? oc_cell_join(all, oc_cell_of(y->low)) : all;
        all = y->high != x.high ? oc_cell_join(all, oc_cell_of(y->high)) : all;
        y->unit = all.unit;
        y->grain = all.grain;
        y->shifted = all.shifted;
    }
    return oc_site_yield(site, result);
}

bool oc_derive_variadic(oc_site *site) {
    size_t count = oc_node_input_count(site->node);
    oc_range *operands = align_operands(site, count);
    for (int64_t i = 0; i < operands[0].count; i++) {
        oc_sum sum = oc_sum_empty();
        oc_cell all = oc_cell_empty();
        for (size_t k = 0; k < count; k++) {
            oc_sum_add(&sum, operands[k].cells[i], 1);
            all = oc_cell_join(all, operands[k].cells[i]);
        }
        oc_cell total = oc_sum_total(&sum, site->dtype);
        total.unit = all.unit;
        if (oc_site_is(site, "Mean"))
            total = (oc_cell){total.low / (double)count, total.high / (double)count,
                              .may_be_nan = total.may_be_nan};
        operands[0].cells[i] = total;
    }
    return oc_site_yield(site, operands[0]);
}

/* Storing the cells in the new type does the rest. */
bool oc_derive_cast(oc_site *site) {
    bool is_narrow = oc_dtype_is_float(site->dtype) && oc_dtype_bits(site->dtype) < 16;
    bool is_from_float = oc_dtype_is_float(oc_value_dtype(oc_node_input(site->node, 0)));
    oc_range range = *align_operands(site, 1);
    for (int64_t i = 0; site->dtype == OC_BOOL && i < range.count; i++) {
        oc_cell x = range.cells[i];
        range.cells[i] =
            (oc_cell){x.low > 0 || x.high < 0, x.low < 0 || x.high > 0 || x.may_be_nan};
    }
    /* Runtimes differ on whether a float is rounded or truncated to 4 bits and fewer. */
    bool rounds =
        is_from_float && oc_dtype_is_integer(site->dtype) && oc_dtype_bits(site->dtype) < 8;
    return !is_narrow && !rounds && oc_site_yield(site, range);
}

/* Its results lie between fixed limits, and are NaN only if some input is not finite. */
bool oc_derive_limits(oc_site *site) {
    const oc_curve *f = curve_of(site);
    oc_cell x = oc_range_hull(site->inputs[0].range);
    double unit = f->units == OC_WHOLE;
    oc_cell y = {f->low, f->high, unit, unit, !oc_cell_is_finite(x)};
    return oc_site_yield(site, oc_range_uniform(site->arena, site->rank, y));
}
