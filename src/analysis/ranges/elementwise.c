/* Ranges through elementwise operators, whose kernels are tried at the ends and turning points. */
#include "analysis/ranges/rule.h"

#include <float.h>

typedef enum { NO_UNIT, INTEGERS, SHARED_UNIT, PRODUCT, QUOTIENT } unit_rule;

/* How many roundings a kernel may stray from being monotonic. Products of a rising and a falling
 * factor stray most, and their turns are only known to single precision. */
enum { LIBRARY = 8, GATED = 512 };

typedef struct {
    unit_rule units;
    int roundings;
    double turn;      /* besides 0; both signs are tried */
    double low, high; /* that no result passes, if they differ */
} function;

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
static oc_cell lattice_of(const oc_site *site, const oc_probe *probe, int64_t i) {
    const function *f = site->data;
    const oc_range *operands = probe->ranges;
    oc_cell cell = oc_cell_empty();
    switch (f->units) {
    case INTEGERS: return (oc_cell){.unit = 1, .grain = 1};
    case SHARED_UNIT:
        for (size_t k = oc_site_is(site, "Where"); k < probe->operands; k++)
            cell = oc_cell_join(cell, operands[k].cells[i]);
        return cell;
    case PRODUCT:
        return oc_cell_times(as_factor(site, operands, 0, i), as_factor(site, operands, 1, i));
    case QUOTIENT:
        cell = operands[1].cells[i];
        if (!oc_cell_is_point(cell) || cell.low == 0 || isinf(cell.low))
            return (oc_cell){0};
        return (oc_cell){
            .unit = operands[0].cells[i].unit / fabs(cell.low),
            .grain = cell.grain == fabs(cell.low) ? operands[0].cells[i].grain / cell.grain : 0};
    default: return (oc_cell){0};
    }
}

/* A function keeps its sign where it is rough, so an end at 0 stays. */
static oc_cell allow_for_roughness(const oc_site *site, oc_cell cell) {
    const function *f = site->data;
    bool is_double = site->dtype == OC_DOUBLE && f->roundings != GATED;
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

static bool derive_with(oc_site *site, oc_probe probe) {
    const function *f = site->data;
    oc_range result;
    probe.ranges = align_operands(site, probe.operands);
    probe.may_give_nan = probe.widens_integers = true;
    if (!broadcasts_as_usual(site) || !oc_site_probe(site, &probe, &result))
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
    }
    return oc_site_yield(site, result);
}

static bool derive_function(oc_site *site) {
    const function *f = site->data;
    double turn = f->turn;
    if (oc_site_is(site, "Swish"))
        turn /= oc_node_float(site->node, "alpha", 1);
    const double turns[] = {turn, -turn};
    bool is_square =
        oc_site_is(site, "Mul") && oc_node_input(site->node, 0) == oc_node_input(site->node, 1);
    return derive_with(
        site,
        (oc_probe){oc_node_input_count(site->node), .turn_count = turn != 0 ? 2 : 0, .turns = turns,
                   .is_in_step = is_square || oc_site_is(site, "Max") || oc_site_is(site, "Min")});
}

/* It jumps at a threshold, so the numbers on both sides are tried. */
static bool derive_jump(oc_site *site) {
    double at = oc_node_float(site->node, oc_site_is(site, "Shrink") ? "lambd" : "alpha", 0);
    bool is_single = site->dtype == OC_FLOAT;
    double above = is_single ? nextafterf((float)at, INFINITY) : nextafter(at, INFINITY);
    double below = is_single ? nextafterf((float)at, -INFINITY) : nextafter(at, -INFINITY);
    const double turns[] = {at, above, below, -at, -above, -below};
    return (is_single || site->dtype == OC_DOUBLE) &&
           derive_with(site, (oc_probe){1, .turn_count = OC_COUNT(turns), .turns = turns});
}

/* The powers of a negative number swing from one exponent to the next. */
static bool derive_pow(oc_site *site) {
    oc_cell base = oc_range_hull(site->inputs[0].range);
    const oc_range *exponent = &align_operands(site, 2)[1];
    for (int64_t i = 0; base.low <= 0 && i < exponent->count; i++)
        if (!oc_cell_is_point(exponent->cells[i]) && (base.low < 0 || exponent->cells[i].low < 0))
            return false;
    return derive_function(site);
}

/* A limit that takes effect joins the numbers that pass. */
static bool derive_clip(oc_site *site) {
    size_t count = oc_node_input_count(site->node);
    bool has_all = oc_site_has(site, 1) && oc_site_has(site, count - 1);
    oc_probe probe = {has_all ? count : 1, .may_give_nan = true, .widens_integers = has_all};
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
    if (!is_exact || !oc_site_probe(site, &probe, &result))
        return false;
    for (int64_t i = 0; has_fixed_limits && i < result.count; i++) {
        oc_cell *y = &result.cells[i], x = ranges[0].cells[i], all = x;
        all = y->low != x.low ? oc_cell_join(all, oc_cell_of(y->low)) : all;
        all = y->high != x.high ? oc_cell_join(all, oc_cell_of(y->high)) : all;
        y->unit = all.unit;
        y->grain = all.grain;
    }
    return oc_site_yield(site, result);
}

static bool derive_sum(oc_site *site) {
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
static bool derive_cast(oc_site *site) {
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
static bool derive_limits(oc_site *site) {
    const function *f = site->data;
    oc_cell x = oc_range_hull(site->inputs[0].range);
    double unit = f->units == INTEGERS;
    oc_cell y = {f->low, f->high, unit, unit, !oc_cell_is_finite(x)};
    return oc_site_yield(site, oc_range_uniform(site->arena, site->rank, y));
}

#define FUNCTION(...) (&(const function){__VA_ARGS__})

const oc_range_rule oc_elementwise_range_rules[] = {
    {"Abs", derive_function, FUNCTION(SHARED_UNIT)},
    {"Acos", derive_function, FUNCTION(NO_UNIT, LIBRARY, 1)},
    {"Acosh", derive_function, FUNCTION(NO_UNIT, LIBRARY, 1)},
    {"Add", derive_function, FUNCTION(SHARED_UNIT)},
    {"And", derive_function, FUNCTION(INTEGERS)},
    {"Asin", derive_function, FUNCTION(NO_UNIT, LIBRARY, 1)},
    {"Asinh", derive_function, FUNCTION(NO_UNIT, LIBRARY)},
    {"Atan", derive_function, FUNCTION(NO_UNIT, LIBRARY)},
    {"Atanh", derive_function, FUNCTION(NO_UNIT, LIBRARY, 1)},
    {"Cast", derive_cast},
    {"CastLike", derive_cast},
    {"Ceil", derive_function, FUNCTION(INTEGERS)},
    {"Celu", derive_function, FUNCTION(NO_UNIT, LIBRARY)},
    {"Clip", derive_clip},
    {"Cos", derive_limits, FUNCTION(.low = -1, .high = 1)},
    {"Cosh", derive_function, FUNCTION(NO_UNIT, LIBRARY, 0, 1, INFINITY)},
    {"Div", derive_function, FUNCTION(QUOTIENT)},
    {"Elu", derive_function, FUNCTION(NO_UNIT, LIBRARY)},
    {"Erf", derive_function, FUNCTION(NO_UNIT, LIBRARY, 0, -1, 1)},
    {"Exp", derive_function, FUNCTION(NO_UNIT, LIBRARY)},
    {"Expm1", derive_function, FUNCTION(NO_UNIT, LIBRARY, 0, -1, INFINITY)},
    {"Floor", derive_function, FUNCTION(INTEGERS)},
    {"Gelu", derive_function, FUNCTION(NO_UNIT, GATED, 0.7521)}, /* between those of its forms */
    {"Greater", derive_function, FUNCTION(INTEGERS)},
    {"GreaterOrEqual", derive_function, FUNCTION(INTEGERS)},
    {"HardSigmoid", derive_function, FUNCTION(NO_UNIT)},
    {"HardSwish", derive_function, FUNCTION(NO_UNIT, GATED, 1.5)},
    {"Hardmax", derive_limits, FUNCTION(INTEGERS, .high = 1)},
    {"LeakyRelu", derive_function, FUNCTION(NO_UNIT)},
    {"Less", derive_function, FUNCTION(INTEGERS)},
    {"LessOrEqual", derive_function, FUNCTION(INTEGERS)},
    {"Log", derive_function, FUNCTION(NO_UNIT, LIBRARY)},
    {"Log1p", derive_function, FUNCTION(NO_UNIT, LIBRARY, 1)},
    {"LogSoftmax", derive_limits, FUNCTION(.low = -INFINITY)},
    {"Max", derive_function, FUNCTION(SHARED_UNIT)},
    {"Mean", derive_sum},
    {"Min", derive_function, FUNCTION(SHARED_UNIT)},
    {"Mish", derive_function, FUNCTION(NO_UNIT, GATED, 1.1924312)},
    {"Mul", derive_function, FUNCTION(PRODUCT)},
    {"Neg", derive_function, FUNCTION(SHARED_UNIT)},
    {"Not", derive_function, FUNCTION(INTEGERS)},
    {"Or", derive_function, FUNCTION(INTEGERS)},
    {"PRelu", derive_function, FUNCTION(NO_UNIT)},
    {"Pow", derive_pow, FUNCTION(NO_UNIT, LIBRARY)},
    {"Reciprocal", derive_function, FUNCTION(NO_UNIT)},
    {"Relu", derive_function, FUNCTION(SHARED_UNIT)},
    {"Round", derive_function, FUNCTION(INTEGERS)},
    {"Selu", derive_function, FUNCTION(NO_UNIT, LIBRARY)},
    {"Shrink", derive_jump, FUNCTION(NO_UNIT)},
    {"Sigmoid", derive_function, FUNCTION(NO_UNIT, LIBRARY, 0, 0, 1)},
    {"Sign", derive_function, FUNCTION(INTEGERS)},
    {"Sin", derive_limits, FUNCTION(.low = -1, .high = 1)},
    {"Sinh", derive_function, FUNCTION(NO_UNIT, LIBRARY)},
    {"Softmax", derive_limits, FUNCTION(.high = 1)},
    {"Softplus", derive_function, FUNCTION(NO_UNIT, LIBRARY)},
    {"Softsign", derive_function, FUNCTION(NO_UNIT, LIBRARY, 0, -1, 1)},
    {"Sqrt", derive_function, FUNCTION(NO_UNIT)},
    {"Sub", derive_function, FUNCTION(SHARED_UNIT)},
    {"Sum", derive_sum},
    {"Swish", derive_function, FUNCTION(NO_UNIT, GATED, 1.2784645)},
    {"Tanh", derive_function, FUNCTION(NO_UNIT, LIBRARY, 0, -1, 1)},
    {"ThresholdedRelu", derive_jump, FUNCTION(SHARED_UNIT)},
    {"Where", derive_function, FUNCTION(SHARED_UNIT)},
    {"Xor", derive_function, FUNCTION(INTEGERS)},
    {0},
};
