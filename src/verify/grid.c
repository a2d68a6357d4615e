#include "verify/grid.h"

#include "base/text.h"

#include <math.h>

typedef enum { UNSCALED, LINEAR, INTEGER, BIPOLAR, SCALED, SCALED_AND_SHIFTED } spelling;

static const struct {
    const char *domain, *op_type;
    spelling spelling;
    oc_lean lean;
} rounders[] = {
    {"", "Round", UNSCALED, OC_TO_EVEN},
    {"", "Floor", UNSCALED, OC_UPWARD},
    {"", "Ceil", UNSCALED, OC_DOWNWARD},
    {"", "QuantizeLinear", LINEAR, OC_TO_EVEN},
    {OC_QONNX, "Quant", INTEGER, OC_TO_EVEN},
    {OC_QONNX, "IntQuant", INTEGER, OC_TO_EVEN},
    {OC_QONNX, "BipolarQuant", BIPOLAR, OC_UPWARD},
    {OC_QONNX, "FloatQuant", SCALED, OC_NO_LEAN},
    {OC_QONNX, "Trunc", SCALED_AND_SHIFTED, OC_TO_EVEN},
};

/* FLOOR gives at a whole position what it gives just above, and so leans upward. */
static const struct {
    const char *mode;
    oc_lean lean;
} leans[] = {{"FLOOR", OC_UPWARD}, {"CEIL", OC_DOWNWARD},   {"UP", OC_INWARD},
             {"DOWN", OC_OUTWARD}, {"HALF_UP", OC_OUTWARD}, {"HALF_DOWN", OC_INWARD}};

oc_grid oc_plain_grid(const oc_tensor *x) {
    return (oc_grid){x, .scale.only = 1};
}

static const oc_tensor *numeric_input(const oc_step *step, size_t index) {
    const oc_datum *datum = index < step->node->inputs.count ? step->inputs[index] : NULL;
    const oc_tensor *tensor = datum ? oc_datum_tensor(datum) : NULL;
    return tensor && tensor->count > 0 && oc_dtype_is_numeric(tensor->dtype) ? tensor : NULL;
}

/* Its last axis lies along `last` of `x`. It may vary only along axes that are next to each other.
 */
static bool spread(oc_grid_operand *operand, const oc_tensor *tensor, const oc_tensor *x,
                   int64_t last) {
    if (!tensor)
        return true;
    *operand = (oc_grid_operand){tensor, 0, oc_tensor_real(tensor, 0)};
    int64_t run = 1;
    int64_t covered = 1;
    for (int64_t axis = x->rank - 1; axis >= 0 && covered < tensor->count; axis--) {
        int64_t own = axis - last + tensor->rank - 1;
        int64_t size = own >= 0 && own < tensor->rank ? tensor->dims[own] : 1;
        if (size != x->dims[axis] && (size != 1 || covered > 1))
            return false;
        if (covered == 1 && size > 1)
            operand->run = run;
        covered *= size;
        run *= x->dims[axis];
    }
    return covered == tensor->count;
}

static void bound(oc_grid *grid, double lowest, double highest) {
    grid->is_bounded = isfinite(lowest) && isfinite(highest) && lowest <= highest;
    grid->lowest = lowest;
    grid->highest = highest;
}

static void describe_integer(oc_grid *grid, const oc_step *step) {
    const char *mode = oc_node_string(step->node, "rounding_mode", "");
    for (size_t i = 0; i < OC_COUNT(leans); i++)
        if (oc_same_letters(mode, leans[i].mode))
            grid->lean = leans[i].lean;
    const oc_tensor *bits = numeric_input(step, 3);
    double levels = bits ? exp2(oc_tensor_real(bits, 0)) : INFINITY;
    bool is_narrow = oc_node_int(step->node, "narrow", 0);
    grid->is_sole_clamp &= bits && bits->count == 1;
    if (!oc_node_int(step->node, "signed", 0)) {
        bound(grid, 0, levels - 1 - is_narrow);
    } else if (levels == 2) {
        bound(grid, 0, 0);
        grid->lean = OC_UPWARD;
    } else {
        bound(grid, is_narrow - levels / 2, levels / 2 - 1);
    }
}

static double clip_bound(oc_grid *grid, const oc_node *clip, size_t index, double fallback) {
    const oc_value *value = oc_node_is(clip, "Clip") ? oc_node_input(clip, index) : NULL;
    const oc_tensor *limit = value ? oc_value_constant(value) : NULL;
    bool is_known = limit && limit->count == 1 && oc_dtype_is_numeric(limit->dtype);
    grid->is_sole_clamp &= is_known || !value;
    return is_known ? oc_tensor_real(limit, 0) : fallback;
}

static bool is_only_dequantized(const oc_value *value) {
    OC_FOR_USES(use, value)
        if (use->node && !oc_node_is(use->node, "DequantizeLinear"))
            return false;
    return true;
}

/* A Clip after it stands for a narrower type. */
static void describe_linear(oc_grid *grid, const oc_step *step) {
    const oc_tensor *zero = grid->zero.tensor;
    int64_t stated = oc_node_int(step->node, "output_dtype", 0);
    oc_dtype dtype = stated > 0 && stated < OC_DTYPE_COUNT ? (oc_dtype)stated : OC_UINT8;
    dtype = zero ? zero->dtype : dtype;
    grid->adds_zero_last = true;
    if (!oc_dtype_is_integer(dtype))
        grid->lean = OC_NO_LEAN;
    const oc_value *output = oc_node_output(step->node, 0);
    const oc_node *reader = output && output->use_count == 1 ? output->first_use->node : NULL;
    const oc_value *last = oc_node_is(reader, "Clip") ? oc_node_output(reader, 0) : output;
    grid->is_sole_clamp &= last && is_only_dequantized(last);
    if (oc_dtype_is_numeric(dtype))
        bound(grid, clip_bound(grid, reader, 1, oc_dtype_lowest(dtype)),
              clip_bound(grid, reader, 2, oc_dtype_highest(dtype)));
}

static oc_grid describe(const oc_step *step, const oc_tensor *x, spelling kind, oc_lean lean) {
    oc_grid grid = oc_plain_grid(x);
    const oc_tensor *scale = kind == UNSCALED ? NULL : numeric_input(step, 1);
    bool has_zero = kind == LINEAR || kind == INTEGER || kind == SCALED_AND_SHIFTED;
    int64_t last = x->rank - 1;
    if (kind == LINEAR && scale && scale->rank == 1) {
        last = oc_node_int(step->node, "axis", 1);
        last = last < -x->rank || last >= x->rank ? 0 : last + (last < 0 ? x->rank : 0);
    }
    if (!spread(&grid.scale, scale, x, last) ||
        !spread(&grid.zero, has_zero ? numeric_input(step, 2) : NULL, x, last))
        return oc_plain_grid(x);
    grid.lean = lean;
    grid.is_sole_clamp = !oc_node_is(oc_node_input(step->node, 0)->producer, "Clip");
    const oc_tensor *largest = kind == SCALED ? numeric_input(step, 5) : NULL;
    if (kind == LINEAR)
        describe_linear(&grid, step);
    else if (kind == INTEGER)
        describe_integer(&grid, step);
    else if (kind == BIPOLAR)
        bound(&grid, 0, 0);
    else if (largest)
        bound(&grid, -oc_tensor_real(largest, 0), oc_tensor_real(largest, 0));
    return grid;
}

oc_grid oc_grid_of(const oc_step *step) {
    const oc_tensor *x = oc_datum_tensor(step->inputs[0]);
    for (size_t i = 0; x->count > 0 && i < OC_COUNT(rounders); i++)
        if (oc_node_is_in(step->node, rounders[i].domain, rounders[i].op_type))
            return describe(step, x, rounders[i].spelling, rounders[i].lean);
    return oc_plain_grid(x);
}

/* Its ties go to odd positions. */
static bool adds_odd_zero(const oc_grid *grid) {
    const oc_tensor *zero = grid->adds_zero_last ? grid->zero.tensor : NULL;
    for (int64_t i = 0; zero && i < zero->count; i++)
        if (fmod(oc_tensor_real(zero, i), 2) != 0)
            return true;
    return false;
}

const char *oc_grid_disagreement(const oc_grid *a, const oc_grid *b) {
    if (!a->lean || !b->lean || !a->is_bounded || !b->is_bounded)
        return NULL;
    if (a->is_sole_clamp && b->is_sole_clamp && a->highest - a->lowest != b->highest - b->lowest)
        return "range";
    bool is_shifted =
        a->adds_zero_last != b->adds_zero_last && (adds_odd_zero(a) || adds_odd_zero(b));
    return a->lean != b->lean || is_shifted ? "rounding of ties" : NULL;
}

static bool leans_upward(const oc_grid *grid, int64_t index, double position) {
    double shift = grid->adds_zero_last ? oc_operand_at(&grid->zero, index) : 0;
    switch (grid->lean) {
    case OC_TO_EVEN: return fmod(floor(position - shift), 2) != 0;
    case OC_OUTWARD: return position >= 0;
    case OC_INWARD: return position < 0;
    default: return grid->lean != OC_DOWNWARD;
    }
}

static double input_at(const oc_grid *grid, int64_t index, double position) {
    return (position - oc_operand_at(&grid->zero, index)) * oc_operand_at(&grid->scale, index);
}

/* The very same position is best, since it shows how each of the two treats a tie. Failing that, no
 * way of rounding tells two positions apart that lie within the same half of a step. */
double oc_grid_imitate(const oc_grid *grid, int64_t index, const oc_grid *model, int64_t source) {
    double x = oc_grid_input(model, source);
    double position = oc_grid_place(model, source, x);
    if (oc_grid_place(grid, index, x) == position)
        return x;
    x = input_at(grid, index, position);
    if (!grid->lean || oc_grid_place(grid, index, x) == position)
        return x;
    double half = floor(2 * position);
    if (half == 2 * position && !leans_upward(model, source, position))
        half--;
    return input_at(grid, index, half / 2 + 0.25);
}
