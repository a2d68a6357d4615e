/* The quantizers of qonnx. Each step is rounded as NumPy rounds it, so results agree bit for bit.
 * The parameters are first worked into a grid for each channel, and the data is then put on it. */
#include "ops/family.h"

#include <float.h>

enum { DATA, SCALE, MOST_INPUTS = 6 };

typedef enum { HALF_EVEN, CEIL, FLOOR, UP, DOWN, HALF_UP, HALF_DOWN } rounding;

/* What the attributes and the element type say. */
typedef struct {
    rounding rounding;
    bool is_double, is_signed, is_narrow, saturates, has_all_inputs;
    double overflow; /* what takes the place of too large a number, unless it saturates */
} settings;

/* What the parameters say at one place. */
typedef struct {
    double scale, lowest, highest;
    union {
        struct {
            double zero, divisor, output_zero, output_scale;
            bool is_bipolar;
        };
        struct {
            double mantissa_bits, finest_exponent;
        };
    };
} grid;

typedef struct {
    /* `inputs` has an element of each parameter, at the index of its input. */
    grid (*make_grid)(const settings *s, const double *inputs);
    double (*quantize)(const settings *s, const grid *g, double x);
} quantizer;

/* A double has digits enough for this to give what one operation on floats gives. */
static double fit(const settings *s, double v) {
    return s->is_double ? v : (float)v;
}

static double sign(double v) {
    return (v > 0) - (v < 0);
}

static double to_integer(const settings *s, double v) {
    switch (s->rounding) {
    case CEIL: return ceil(v);
    case FLOOR: return floor(v);
    case UP: return sign(v) * ceil(fabs(v));
    case DOWN: return trunc(v);
    case HALF_UP: return sign(v) * floor(fit(s, fabs(v) + 0.5));
    case HALF_DOWN: return sign(v) * ceil(fit(s, fabs(v) - 0.5));
    default: return rint(v);
    }
}

/* NaN stays. */
static double clamp(const grid *g, double v) {
    v = v > g->highest ? g->highest : v;
    return v < g->lowest ? g->lowest : v;
}

static double power_of_two(const settings *s, double exponent) {
    return fit(s, exp2(exponent));
}

static grid integer_grid(const settings *s, double scale, double zero, double bits) {
    double span = power_of_two(s, s->is_signed ? fit(s, bits - 1) : bits);
    return (grid){.scale = scale,
                  .lowest = s->is_signed ? fit(s, s->is_narrow - span) : 0,
                  .highest = fit(s, span - (s->is_narrow && !s->is_signed ? 2 : 1)),
                  .zero = zero};
}

static double in_steps(const settings *s, const grid *g, double x) {
    return fit(s, fit(s, x / g->scale) + g->zero);
}

static grid int_quant_grid(const settings *s, const double *inputs) {
    enum { ZERO = 2, BITS };
    grid g = integer_grid(s, inputs[SCALE], inputs[ZERO], inputs[BITS]);
    g.is_bipolar = s->is_signed && inputs[BITS] == 1;
    return g;
}

static double bipolar(double v) {
    return v >= 0 ? 1 : -1;
}

static double int_quant(const settings *s, const grid *g, double x) {
    double v = in_steps(s, g, x);
    double q = g->is_bipolar ? bipolar(v) : to_integer(s, clamp(g, v));
    return fit(s, q - g->zero) * g->scale;
}

static grid bipolar_quant_grid(const settings *s, const double *inputs) {
    return (grid){.scale = fit(s, inputs[SCALE])};
}

static double bipolar_quant(const settings *s, const grid *g, double x) {
    return fit(s, bipolar(x) * g->scale);
}

/* Version 1 drops low bits, and neither clamps nor changes the scale. */
static grid trunc_1_grid(const settings *s, const double *inputs) {
    enum { ZERO = 2, INPUT_BITS, OUTPUT_BITS };
    return (grid){.scale = inputs[SCALE],
                  .lowest = -INFINITY,
                  .highest = INFINITY,
                  .zero = inputs[ZERO],
                  .divisor = power_of_two(s, fit(s, inputs[INPUT_BITS] - inputs[OUTPUT_BITS])),
                  .output_zero = inputs[ZERO],
                  .output_scale = inputs[SCALE]};
}

/* Files often import the wrong version or none, so the number of inputs decides. */
static grid trunc_grid(const settings *s, const double *inputs) {
    enum { ZERO = 2, OUTPUT_SCALE = 4, OUTPUT_BITS };
    if (!s->has_all_inputs)
        return trunc_1_grid(s, inputs);
    grid g = integer_grid(s, inputs[SCALE], inputs[ZERO], inputs[OUTPUT_BITS]);
    g.output_scale = inputs[OUTPUT_SCALE];
    g.divisor = power_of_two(s, rint(fit(s, log2(fit(s, g.output_scale / g.scale)))));
    g.output_zero = fit(s, g.zero / g.divisor);
    return g;
}

static double truncate_bits(const settings *s, const grid *g, double x) {
    double v = fit(s, rint(in_steps(s, g, x)) / g->divisor);
    return fit(s, to_integer(s, clamp(g, v)) - g->output_zero) * g->output_scale;
}

static grid float_quant_grid(const settings *s, const double *inputs) {
    enum { EXPONENT_BITS = 2, MANTISSA_BITS, BIAS, LARGEST };
    double top = fit(s, fit(s, power_of_two(s, inputs[EXPONENT_BITS]) - 1) - inputs[BIAS]);
    double of_format = (2 - exp2(-ceil(inputs[MANTISSA_BITS]))) * power_of_two(s, top);
    double largest = of_format < inputs[LARGEST] ? of_format : inputs[LARGEST];
    return (grid){.scale = inputs[SCALE],
                  .lowest = -largest,
                  .highest = largest,
                  .mantissa_bits = inputs[MANTISSA_BITS],
                  .finest_exponent = fit(s, fit(s, 1 - inputs[BIAS]) - inputs[MANTISSA_BITS])};
}

static double float_quant(const settings *s, const grid *g, double x) {
    double v = fit(s, x / g->scale);
    /* Just below a power of two the logarithm rounds up, which the exact exponent would not. */
    double exponent = floor(fit(s, log2(fit(s, fabs(v) + (s->is_double ? DBL_MIN : FLT_MIN)))));
    double unit = power_of_two(s, fmax(fit(s, exponent - g->mantissa_bits), g->finest_exponent));
    double q = fit(s, unit * to_integer(s, fit(s, v / unit)));
    if (!s->saturates && fabs(q) > g->highest)
        return copysign(s->overflow, q) * g->scale;
    return clamp(g, q) * g->scale;
}

static bool read_rounding(oc_call *call, rounding *mode) {
    static const struct {
        const char *name;
        rounding mode;
    } modes[] = {
        {"ROUND", HALF_EVEN}, {"HALF_EVEN", HALF_EVEN},
        {"CEIL", CEIL},       {"FLOOR", FLOOR},
        {"UP", UP},           {"DOWN", DOWN},
        {"HALF_UP", HALF_UP}, {"HALF_DOWN", HALF_DOWN},
    };
    const char *name = oc_call_string(call, "rounding_mode", "ROUND");
    for (size_t i = 0; i < OC_COUNT(modes); i++) {
        *mode = modes[i].mode;
        if (oc_same_letters(name, modes[i].name))
            return true;
    }
    return oc_call_fail(call, "'%s' is no valid rounding_mode", name);
}

static bool read_settings(oc_call *call, settings *s) {
    /* qonnx reads the first spelling, and documents the second. */
    bool has_infinity = oc_call_int(call, "has_inf", 0) || oc_call_int(call, "has_infinity", 0);
    *s = (settings){.is_double = oc_input_dtype(call, DATA) == OC_DOUBLE,
                    .is_signed = oc_call_int(call, "signed", 1) != 0,
                    .is_narrow = oc_call_int(call, "narrow", 0) != 0,
                    .saturates = oc_call_int(call, "saturation", 1) != 0,
                    .has_all_inputs = oc_has_input(call, MOST_INPUTS - 1),
                    .overflow = has_infinity ? INFINITY : NAN};
    if (!s->saturates && !has_infinity && oc_call_int(call, "has_nan", 0) == 0)
        return oc_call_fail(call, "without saturation it needs has_inf or has_nan");
    return read_rounding(call, &s->rounding);
}

static bool infer_quantizer(oc_call *call) {
    return read_settings(call, &(settings){0}) && oc_infer_broadcast(call);
}

/* One for each element of the parameters' joint shape, with the strides that broadcast it to y. */
static const grid *make_grids(oc_call *call, const quantizer *kind, const settings *s,
                              const oc_tensor *y, const int64_t **strides) {
    oc_shape joint;
    if (!oc_broadcast_inputs(call, SCALE, &joint))
        return NULL;
    const int64_t *dims = oc_numbers(call->arena, joint.rank, joint.dims);
    const double *parameters[MOST_INPUTS] = {0};
    for (size_t i = SCALE; oc_has_input(call, i); i++)
        if (!(parameters[i] = oc_input_broadcast(call, i, OC_DOUBLE, joint.rank, dims)))
            return NULL;
    *strides = oc_broadcast_strides(call->arena, joint.rank, dims, y->rank);
    int64_t count = oc_product(dims, joint.rank);
    grid *grids = oc_call_scratch(call, count, sizeof *grids);
    for (int64_t g = 0; grids && g < count; g++) {
        double inputs[MOST_INPUTS] = {0};
        for (size_t i = SCALE; i < MOST_INPUTS && parameters[i]; i++)
            inputs[i] = fit(s, parameters[i][g]);
        grids[g] = kind->make_grid(s, inputs);
    }
    return grids;
}

static bool run_quantizer(oc_call *call, oc_tensor *y) {
    const quantizer *kind = call->op->data;
    settings s;
    const oc_tensor *x = oc_input(call, DATA);
    enum { Y, X, GRID, ARRAYS };
    const int64_t *strides[ARRAYS] = {oc_strides(call->arena, y->rank, y->dims),
                                      oc_broadcast_strides(call->arena, x->rank, x->dims, y->rank)};
    const grid *grids =
        read_settings(call, &s) ? make_grids(call, kind, &s, y, &strides[GRID]) : NULL;
    if (!grids)
        return false;
    for (oc_walk w = oc_walk_new(call->arena, y->rank, y->dims, ARRAYS, strides); oc_walk_next(&w);)
        for (int64_t i = 0; i < w.length; i++) {
            const grid *g = &grids[w.offset[GRID] + i * w.step[GRID]];
            int64_t from = w.offset[X] + i * w.step[X], to = w.offset[Y] + i * w.step[Y];
            if (s.is_double)
                ((double *)y->data)[to] = kind->quantize(&s, g, ((const double *)x->data)[from]);
            else
                ((float *)y->data)[to] =
                    (float)kind->quantize(&s, g, ((const float *)x->data)[from]);
        }
    return true;
}

enum { FLAGS = OC_WIDENS | OC_JUMPS | OC_QUANTIZES };

const oc_operator oc_qonnx_quantizer_ops[] = {
    OC_OP("BipolarQuant", OC_QONNX_QUANTIZER, infer_quantizer, run_quantizer, FLAGS,
          .data = &(const quantizer){bipolar_quant_grid, bipolar_quant}, .range = oc_derive_quant,
          .datatype = oc_typing_bipolar_quant),
    OC_OP("FloatQuant", OC_QONNX_QUANTIZER, infer_quantizer, run_quantizer, FLAGS,
          .data = &(const quantizer){float_quant_grid, float_quant}, .range = oc_derive_float_quant,
          .datatype = oc_typing_float_quant),
    OC_OP("IntQuant", OC_QONNX_QUANTIZER, infer_quantizer, run_quantizer, FLAGS | OC_NO_COST,
          .data = &(const quantizer){int_quant_grid, int_quant}, .range = oc_derive_quant,
          .datatype = oc_typing_int_quant),
    OC_OP("Quant", OC_QONNX_QUANTIZER, infer_quantizer, run_quantizer, FLAGS | OC_NO_COST,
          .data = &(const quantizer){int_quant_grid, int_quant}, .range = oc_derive_quant,
          .datatype = oc_typing_int_quant),
    OC_OP("Trunc", OC_QONNX_QUANTIZER, infer_quantizer, run_quantizer, FLAGS | OC_NO_COST,
          .data = &(const quantizer){trunc_grid, truncate_bits}, .range = oc_derive_quant,
          .datatype = oc_typing_float),
    {0},
};
