/* QuantToQCDQ: spells a Quant in standard operators, where that gives the same numbers.
 *
 *     Quant(x, s, 0, 4)   ->   DequantizeLinear(Clip(QuantizeLinear(x, s), -8, 7), s)
 *
 * Quant adds its zero point before it rounds and QuantizeLinear after, so only 0 is converted. */
#include "onnxclean/emit.h"

#include <math.h>
#include <strings.h>

enum {
    CODE_BITS = 8,
    QCDQ_OPSET = 13, /* for a Clip of integers, and a scale for each channel */
};

typedef struct {
    oc_code_format grid;
    bool is_per_axis;
    int64_t axis;
} plan;

/* The functions that return text give the reason to decline, or NULL. */

static const char *check_parameters(const oc_node *quant) {
    const oc_value *data = oc_node_input(quant, OC_QUANT_DATA);
    for (size_t i = OC_QUANT_SCALE; i <= OC_QUANT_BITS; i++) {
        const oc_value *parameter = oc_node_input(quant, i);
        if (!oc_value_constant(parameter))
            return oc_value_initializer(parameter)
                       ? "a parameter is an input; run RemoveStaticGraphInputs first"
                       : "a parameter is not constant";
        if (!oc_broadcasts_into(parameter, data))
            return "a parameter may change the shape of the data";
    }
    if (oc_value_dtype(data) != OC_FLOAT)
        return "its data is not float32";
    if (!oc_is_plain_scale(oc_node_input(quant, OC_QUANT_SCALE)))
        return "its scale is not a positive float32";
    if (!oc_is_all(oc_node_input(quant, OC_QUANT_ZERO), 0))
        return "its zero point is not 0; run ExtractQuantScaleZeroPt first";
    return NULL;
}

static const char *read_grid(const oc_node *quant, oc_code_format *grid) {
    const char *mode = oc_node_string(quant, "rounding_mode", "ROUND");
    if (strcasecmp(mode, "ROUND") != 0 && strcasecmp(mode, "HALF_EVEN") != 0)
        return "it does not round half to even";
    if (!oc_read_code_format(quant, grid) || grid->bits > CODE_BITS)
        return "its bit width is not one whole number from 1 to 8";
    return grid->is_signed && grid->bits == 1 ? "it is bipolar" : NULL;
}

static const char *read_axis(const oc_node *quant, plan *p) {
    const oc_value *scale = oc_node_input(quant, OC_QUANT_SCALE);
    p->is_per_axis = !oc_is_uniform(scale, &(double){0});
    if (!p->is_per_axis)
        return NULL;
    const oc_tensor *tensor = oc_value_constant(scale);
    int64_t added = oc_value_rank(oc_node_input(quant, OC_QUANT_DATA)) - oc_tensor_rank(tensor);
    for (int64_t axis = 0; axis < oc_tensor_rank(tensor); axis++)
        if (oc_tensor_dims(tensor)[axis] == oc_tensor_count(tensor)) {
            p->axis = added + axis;
            return NULL;
        }
    return "its scale varies along more than one axis";
}

static const char *make_plan(const oc_node *quant, plan *p) {
    if (oc_graph_opset(oc_node_graph(quant), "") > oc_newest_opset(""))
        return "the model's opset is not known";
    const char *obstacle = check_parameters(quant);
    obstacle = obstacle ? obstacle : read_grid(quant, &p->grid);
    return obstacle ? obstacle : read_axis(quant, p);
}

/* QuantizeLinear or DequantizeLinear. */
static oc_value *apply_linear(oc_rewriter *rewriter, const char *op_type, const plan *p,
                              oc_value *data, oc_value *scale, oc_value *zero) {
    oc_node *node = OC_EMIT(rewriter, op_type, data, scale, zero);
    if (p->is_per_axis)
        oc_node_set_int(node, "axis", p->axis);
    return oc_result(rewriter, node);
}

static oc_value *clip_to_grid(oc_rewriter *rewriter, oc_value *codes, oc_code_format grid) {
    if (grid.bits == CODE_BITS && !grid.is_narrow)
        return codes;
    oc_code_range range = oc_code_range_of(grid);
    return oc_clipped(rewriter, codes, range.lowest, range.highest);
}

static bool convert(oc_rewriter *rewriter, oc_node *quant) {
    if (!oc_is_int_quant(quant))
        return oc_is_qonnx_quantizer(quant) &&
               oc_decline(rewriter, "only Quant and IntQuant convert");
    plan p = {0};
    const char *obstacle = make_plan(quant, &p);
    if (obstacle)
        return oc_decline(rewriter, "%s", obstacle);
    /* No integer stands for NaN. */
    if (!oc_may_round(rewriter, oc_node_output(quant, 0), OC_NON_FINITE | OC_SIGN_OF_ZERO))
        return false;

    const oc_tensor *given = oc_value_constant(oc_node_input(quant, OC_QUANT_SCALE));
    int64_t count = oc_tensor_count(given);
    double *scales = oc_scratch(rewriter, (size_t)count, sizeof *scales);
    oc_tensor_reals(given, scales);
    oc_dtype code_type = p.grid.is_signed ? OC_INT8 : OC_UINT8;
    int64_t rank = p.is_per_axis;
    oc_value *scale = oc_constant_reals(rewriter, "scale", OC_FLOAT, rank, &count, scales);
    oc_value *zero = oc_constant_filled(rewriter, "zero_point", code_type, rank, &count, 0);

    oc_value *data = oc_node_input(quant, OC_QUANT_DATA);
    oc_value *codes = apply_linear(rewriter, "QuantizeLinear", &p, data, scale, zero);
    codes = clip_to_grid(rewriter, codes, p.grid);
    return oc_replace_result(rewriter, quant,
                             apply_linear(rewriter, "DequantizeLinear", &p, codes, scale, zero));
}

static bool converts_any(const oc_model *model) {
    OC_FOR_ALL_NODES(node, model)
        if (oc_is_int_quant(node) && !make_plan(node, &(plan){0}))
            return true;
    return false;
}

static void run(oc_rewriter *rewriter) {
    if (converts_any(oc_rewriter_model(rewriter)))
        oc_raise_opset(rewriter, QCDQ_OPSET);
    size_t first_new = oc_model_node_ids(oc_rewriter_model(rewriter));
    if (!oc_rewriter_has_failed(rewriter))
        oc_apply_rules(rewriter, (const oc_rule[]){{"*", convert}, {0}}, 0, NULL);
    oc_declare_new_results(oc_rewriter_model(rewriter), first_new);
}

const oc_pass oc_quant_to_qcdq = {
    OC_PASS_ABI,
    "QuantToQCDQ",
    "Replace Quant with QuantizeLinear, Clip and DequantizeLinear, at opset 13 or later",
    .run = run,
};
