/* QCDQToQuant: makes a Quant of standard quantization, where that gives the same numbers.
 *
 *     DequantizeLinear(Clip(QuantizeLinear(x, s), -8, 7), s)   ->   Quant(x, s, 0, 4)
 *     DequantizeLinear(int8 w, s, z)                           ->   Quant((w - z) s, s, z, 8)
 *
 * Quant adds its zero point before it rounds and QuantizeLinear after, which shows near a tie. So a
 * zero point is folded into the bounds, unless the data is stored and can be checked. */
#include "onnxclean/emit.h"

#include <math.h>
#include <stdlib.h>

/* The parameters of a QuantizeLinear or a DequantizeLinear. */
typedef struct {
    const oc_tensor *scale, *zero; /* `zero` may be NULL */
    int64_t channels, rank, axis;  /* with one channel, the last two are 0 */
} mapping;

static double zero_at(const mapping *m, int64_t channel) {
    return m->zero ? oc_tensor_real(m->zero, channel) : 0;
}

static bool has_one_zero(const mapping *m) {
    for (int64_t channel = 1; channel < m->channels; channel++)
        if (zero_at(m, channel) != zero_at(m, 0))
            return false;
    return true;
}

static bool read_axis(oc_rewriter *rewriter, const oc_node *node, mapping *m) {
    const oc_value *data = oc_node_input(node, OC_QUANT_DATA);
    int64_t axis = oc_node_int(node, "axis", 1);
    if (oc_node_int(node, "block_size", 0) != 0)
        return oc_decline(rewriter, "it has a scale for each block");
    oc_dim size = oc_value_dim(data, axis);
    if (!oc_dim_is(size, m->channels))
        return oc_decline(rewriter, "its axis is not known to have a scale for each channel");
    m->rank = oc_value_rank(data);
    m->axis = axis < 0 ? axis + m->rank : axis;
    return true;
}

static bool read_mapping(oc_rewriter *rewriter, const oc_node *node, mapping *m) {
    const oc_value *scale = oc_node_input(node, OC_QUANT_SCALE);
    const oc_value *zero = oc_node_input(node, OC_QUANT_ZERO);
    *m = (mapping){oc_value_constant(scale), zero ? oc_value_constant(zero) : NULL};
    if (!oc_is_plain_scale(scale))
        return oc_decline(rewriter, "its scale is not a positive float32 constant");
    m->channels = oc_tensor_count(m->scale);
    if (zero && (!m->zero || oc_tensor_count(m->zero) != m->channels))
        return oc_decline(rewriter, "its zero point is not a constant of the scale's size");
    return m->channels == 1 || read_axis(rewriter, node, m);
}

static bool same_mapping(const mapping *a, const mapping *b) {
    if (a->channels != b->channels || a->axis != b->axis)
        return false;
    for (int64_t c = 0; c < a->channels; c++)
        if (oc_tensor_real(a->scale, c) != oc_tensor_real(b->scale, c) ||
            zero_at(a, c) != zero_at(b, c))
            return false;
    return true;
}

static bool read_bound(const oc_node *clip, size_t index, double *bound) {
    return !oc_node_input(clip, index) || oc_is_uniform(oc_node_input(clip, index), bound);
}

/* A parameter, shaped to broadcast along the mapping's axis. */
static oc_value *along_axis(oc_rewriter *rewriter, const char *role, const mapping *m,
                            const oc_tensor *tensor) {
    int64_t *dims = oc_repeated_int(rewriter, m->rank + 1, 1);
    dims[m->axis] = m->channels;
    double *numbers = oc_scratch(rewriter, (size_t)m->channels, sizeof *numbers);
    oc_tensor_reals(tensor, numbers);
    return oc_constant_reals(rewriter, role, OC_FLOAT, m->rank, dims, numbers);
}

static oc_value *apply_quant(oc_rewriter *rewriter, oc_value *data, const mapping *m,
                             oc_code_format grid) {
    oc_value *scale = along_axis(rewriter, "scale", m, m->scale);
    oc_value *zero = has_one_zero(m) ? oc_scalar(rewriter, "zero_point", OC_FLOAT, zero_at(m, 0))
                                     : along_axis(rewriter, "zero_point", m, m->zero);
    return oc_emit_quant(rewriter, data, scale, zero, grid, "ROUND");
}

static bool find_grid(oc_rewriter *rewriter, oc_code_range range, oc_code_format *grid) {
    return oc_find_code_format(range, grid) ||
           oc_decline(rewriter, "no bit width has the bounds %g and %g", range.lowest,
                      range.highest);
}

/* Takes the zero point out of the mapping if it can be folded into the bounds. */
static bool choose_grid(oc_rewriter *rewriter, oc_code_range range, mapping *m,
                        oc_code_format *grid) {
    double zero = zero_at(m, 0);
    if (has_one_zero(m) &&
        oc_find_code_format((oc_code_range){range.lowest - zero, range.highest - zero}, grid)) {
        m->zero = NULL;
        return true;
    }
    if (oc_option_bool(rewriter, "round_first"))
        return find_grid(rewriter, range, grid);
    oc_approximate(rewriter);
    return find_grid(rewriter, range, grid) &&
           (oc_option_bool(rewriter, "any_zero_point") ||
            oc_decline(rewriter, "with its zero point Quant would round ties another way; set "
                                 "any_zero_point to accept that"));
}

/* Then no tie is left for Quant to round after it has added the zero point. */
static oc_value *rounded_first(oc_rewriter *rewriter, oc_value *data, const mapping *m) {
    if (!m->zero || !oc_option_bool(rewriter, "round_first"))
        return data;
    oc_value *scale = along_axis(rewriter, "scale", m, m->scale);
    oc_value *steps = OC_APPLY(rewriter, "Round", OC_APPLY(rewriter, "Div", data, scale));
    return OC_APPLY(rewriter, "Mul", steps, scale);
}

static oc_value *fuse_pair(oc_rewriter *rewriter, const oc_node *quantize, mapping m,
                           oc_code_range range) {
    oc_value *data = oc_node_input(quantize, OC_QUANT_DATA);
    int64_t precision = oc_node_int(quantize, "precision", OC_UNDEFINED);
    mapping first;
    oc_code_format grid;
    if (!read_mapping(rewriter, quantize, &first))
        return NULL;
    if (!same_mapping(&first, &m))
        oc_decline(rewriter, "it is quantized with other parameters");
    else if (oc_value_dtype(data) != OC_FLOAT || (precision && precision != OC_FLOAT))
        oc_decline(rewriter, "it is not quantized in float32");
    else if (choose_grid(rewriter, range, &m, &grid))
        return apply_quant(rewriter, rounded_first(rewriter, data, &m), &m, grid);
    return NULL;
}

static double clamp(double number, oc_code_range range) {
    return fmin(fmax(number, range.lowest), range.highest);
}

/* False if Quant would not leave each weight as it is, as can happen past 22 bits. */
static bool dequantize(const oc_tensor *codes, const mapping *m, oc_code_range range,
                       double *weights) {
    int64_t run = 1;
    for (int64_t axis = m->axis + 1; axis < m->rank; axis++)
        run *= oc_tensor_dims(codes)[axis];
    for (int64_t i = 0; i < oc_tensor_count(codes); i++) {
        int64_t channel = m->channels > 1 ? i / run % m->channels : 0;
        double zero = zero_at(m, channel);
        float scale = (float)oc_tensor_real(m->scale, channel);
        float weight = (float)(clamp(oc_tensor_real(codes, i), range) - zero) * scale;
        float code = rintf((float)clamp(weight / scale + (float)zero, range));
        if ((code - (float)zero) * scale != weight)
            return false;
        weights[i] = weight;
    }
    return true;
}

static oc_value *requantize(oc_rewriter *rewriter, const oc_tensor *codes, const mapping *m,
                            oc_code_range range) {
    oc_code_format grid;
    if (!find_grid(rewriter, range, &grid))
        return NULL;
    oc_value *data = NULL;
    double *weights = calloc((size_t)oc_tensor_count(codes) + 1, sizeof *weights);
    if (!weights)
        oc_rewriter_fail(rewriter, OC_ERROR_LIMIT, "there is no memory for its weights");
    else if (!dequantize(codes, m, range, weights))
        oc_decline(rewriter, "float32 is too coarse to quantize its weights again");
    else
        data = oc_constant_reals(rewriter, "weights", OC_FLOAT, oc_tensor_rank(codes),
                                 oc_tensor_dims(codes), weights);
    free(weights);
    return data ? apply_quant(rewriter, data, m, grid) : NULL;
}

static bool fuse(oc_rewriter *rewriter, oc_node *node) {
    const oc_node *clip = oc_made_by(oc_node_input(node, OC_QUANT_DATA), "Clip");
    const oc_value *codes = oc_node_input(clip ? clip : node, 0);
    const oc_node *quantize = oc_made_by(codes, "QuantizeLinear");
    oc_value *result = oc_node_output(node, 0);
    if (!quantize && !oc_value_constant(codes))
        return oc_decline(rewriter, "its integers are neither constant nor from a QuantizeLinear");
    if (!oc_dtype_is_integer(oc_value_dtype(codes)) || oc_value_dtype(result) != OC_FLOAT)
        return oc_decline(rewriter, "it does not make float32 of integers");
    oc_code_range range = oc_dtype_range(oc_value_dtype(codes));
    if (clip && !(read_bound(clip, 1, &range.lowest) && read_bound(clip, 2, &range.highest)))
        return oc_decline(rewriter, "the bounds of its Clip are not constant");
    mapping m;
    if (!read_mapping(rewriter, node, &m))
        return false;
    oc_value *fused = quantize ? fuse_pair(rewriter, quantize, m, range)
                               : requantize(rewriter, oc_value_constant(codes), &m, range);
    return fused && oc_replace(rewriter, result, fused);
}

const oc_pass oc_qcdq_to_quant = {
    OC_PASS_ABI,
    "QCDQToQuant",
    "Replace QuantizeLinear, Clip and DequantizeLinear with Quant",
    (const oc_option[]){
        {"any_zero_point", OC_OPTION_BOOL, "false",
         "also convert where that is not exact: a value at or next to a tie may move by one step"},
        {"round_first", OC_OPTION_BOOL, "false",
         "convert those exactly, with a Div, a Round and a Mul before the Quant"},
        {0},
    },
    .rules = (const oc_rule[]){{"DequantizeLinear", fuse}, {0}},
    .declares_results = true,
};
