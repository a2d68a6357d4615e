/* FillOptionalInputs and TrimOptionalInputs, for importers that go by the number of inputs or look
 * up the empty name.
 *
 *     Clip(x, "", high)           ->   Clip(x, lowest, high)        filled
 *     Conv(x, w, "")              ->   Conv(x, w)                   either
 *     Resize(x, "", [], sizes)    ->   Resize(x, "", "", sizes)     trimmed */
#include "onnxclean/emit.h"

#include <math.h>

enum { ROI = 1, SCALES, SIZES };

/* Makes the value that an omitted input stands for, or returns NULL if no constant does. */
typedef oc_value *filler(oc_rewriter *rewriter, const oc_node *node, size_t input);

static oc_dtype dtype_of(const oc_node *node, size_t input) {
    const oc_value *value = oc_node_input(node, input);
    return value ? oc_value_dtype(value) : OC_UNDEFINED;
}

static oc_dim size_of(const oc_node *node, size_t input, int64_t axis) {
    return oc_value_dim(oc_node_input(node, input), axis);
}

/* Adding -0 changes no number, whereas 0 would make 0 of -0. */
static const double neutral_addend = -0.0;

static oc_value *constant(oc_rewriter *rewriter, oc_dtype dtype, int64_t rank, const oc_dim *dims,
                          double number) {
    enum { MOST_ELEMENTS = 1 << 24 };
    const int64_t *sizes = oc_fixed_sizes(rewriter, rank, dims);
    return sizes && dtype && oc_dim_at_most(oc_dim_product(dims, rank), oc_dim_of(MOST_ELEMENTS))
               ? oc_constant_filled(rewriter, "default", dtype, rank, sizes, number)
               : NULL;
}

/* In the type of the data two inputs before it. */
static oc_value *zero(oc_rewriter *rewriter, const oc_node *node, size_t input) {
    return constant(rewriter, dtype_of(node, input - 2), 0, NULL, 0);
}

/* In the shape of the scale before it, and the type of the data that it shifts. */
static oc_value *zero_per_scale(oc_rewriter *rewriter, const oc_node *node, size_t input) {
    const oc_type *scale = oc_value_type(oc_node_input(node, input - 1));
    const oc_value *shifted =
        oc_node_is(node, "QuantizeLinear") ? oc_node_output(node, 0) : oc_node_input(node, 0);
    return constant(rewriter, oc_value_dtype(shifted), oc_type_rank(scale), oc_type_dims(scale),
                    oc_node_is(node, "LayerNormalization") ? neutral_addend : 0);
}

static oc_value *bias(oc_rewriter *rewriter, const oc_node *node, size_t input) {
    (void)input;
    oc_dim channels = oc_value_dim(oc_node_output(node, 0), 1);
    oc_dtype dtype = oc_node_is(node, "QLinearConv") ? OC_INT32 : dtype_of(node, 0);
    return constant(rewriter, dtype, 1, &channels, 0);
}

/* It is multiplied by `beta`, which must leave it -0. */
static oc_value *gemm_bias(oc_rewriter *rewriter, const oc_node *node, size_t input) {
    (void)input;
    float beta = oc_node_float(node, "beta", 1);
    oc_dim columns = oc_value_dim(oc_node_output(node, 0), -1);
    if (!isfinite(beta))
        return NULL;
    return constant(rewriter, dtype_of(node, 0), 1, &columns, beta < 0 ? 0 : neutral_addend);
}

/* The first axes, or steps of 1, in the type of the starts. */
static oc_value *slice_list(oc_rewriter *rewriter, const oc_node *node, size_t input) {
    enum { STARTS = 1, AXES = 3, MOST_AXES = 64 };
    double items[MOST_AXES];
    int64_t count = 0;
    if (!oc_dim_is_number(size_of(node, STARTS, 0), &count) || count > MOST_AXES ||
        dtype_of(node, STARTS) == OC_UNDEFINED)
        return NULL;
    for (int64_t i = 0; i < count; i++)
        items[i] = input == AXES ? (double)i : 1;
    return oc_constant_reals(rewriter, "default", dtype_of(node, STARTS), 1, &count, items);
}

static oc_value *empty_list(oc_rewriter *rewriter, const oc_node *node, size_t input) {
    if (input == ROI && oc_says(node, "coordinate_transformation_mode", "tf_crop_and_resize"))
        return NULL;
    return constant(rewriter, OC_FLOAT, 1, (oc_dim[]){oc_dim_of(0)}, 0);
}

static oc_value *half(oc_rewriter *rewriter, const oc_node *node, size_t input) {
    (void)node, (void)input;
    return oc_scalar(rewriter, "default", OC_FLOAT, 0.5);
}

static oc_value *recurrent_bias(oc_rewriter *rewriter, const oc_node *node, size_t input) {
    (void)input;
    oc_dim dims[] = {size_of(node, 1, 0), oc_dim_mul(size_of(node, 1, 1), oc_dim_of(2))};
    return constant(rewriter, dtype_of(node, 0), 2, dims, 0);
}

/* ONNX leaves the final state of a sequence of length 0 open. */
static oc_value *full_lengths(oc_rewriter *rewriter, const oc_node *node, size_t input) {
    (void)input;
    bool is_batch_first = oc_node_int(node, "layout", 0);
    int64_t steps = oc_axis_size(oc_node_input(node, 0), is_batch_first);
    oc_dim batch = size_of(node, 0, !is_batch_first);
    return steps < 1 || steps > INT32_MAX ? NULL
                                          : constant(rewriter, OC_INT32, 1, &batch, (double)steps);
}

static oc_value *initial_state(oc_rewriter *rewriter, const oc_node *node, size_t input) {
    (void)input;
    bool is_batch_first = oc_node_int(node, "layout", 0);
    oc_dim dims[3] = {[2] = size_of(node, 2, 2)};
    dims[is_batch_first] = size_of(node, 2, 0);
    dims[!is_batch_first] = size_of(node, 0, !is_batch_first);
    return constant(rewriter, dtype_of(node, 0), 3, dims, 0);
}

enum { MOST_INPUTS = 9 };

static const struct {
    const char *op_type;
    int64_t since;
    filler *fillers[MOST_INPUTS];
} operators[] = {
    {"Clip", 11, {[1] = oc_clip_bound, oc_clip_bound}},
    {"Conv", 1, {[2] = bias}},
    {"ConvInteger", 10, {[2] = zero, zero}},
    {"ConvTranspose", 1, {[2] = bias}},
    {"DeformConv", 19, {[3] = bias}},
    {"DequantizeLinear", 10, {[2] = zero_per_scale}},
    {"Dropout", 12, {[1] = half}},
    {"GRU", 1, {[3] = recurrent_bias, full_lengths, initial_state}},
    {"Gemm", 11, {[2] = gemm_bias}},
    {"LSTM", 1, {[3] = recurrent_bias, full_lengths, initial_state, initial_state}},
    {"LayerNormalization", 17, {[2] = zero_per_scale}},
    {"MatMulInteger", 10, {[2] = zero, zero}},
    {"Pad", 11, {[2] = zero}},
    {"QLinearConv", 10, {[8] = bias}},
    {"QuantizeLinear", 10, {[2] = zero_per_scale}},
    {"RNN", 1, {[3] = recurrent_bias, full_lengths, initial_state}},
    {"Resize", 11, {[ROI] = empty_list, empty_list}},
    {"Slice", 10, {[3] = slice_list, slice_list}},
};

static filler *filler_of(const oc_node *node, size_t input) {
    for (size_t i = 0; i < OC_COUNT(operators) && input < MOST_INPUTS; i++)
        if (oc_node_is(node, operators[i].op_type) && oc_node_version(node) >= operators[i].since)
            return operators[i].fillers[input];
    return NULL;
}

/* What a count means to a foreign operator is not known, and a Loop must list what it omits. */
static bool trim_tails(oc_rewriter *rewriter, oc_node *node) {
    (void)rewriter;
    if (!oc_node_version(node) || oc_node_subgraph(node, 0))
        return false;
    size_t inputs = oc_node_input_count(node);
    size_t outputs = oc_node_output_count(node);
    if (inputs > 0 && !oc_node_input(node, inputs - 1))
        oc_node_set_input(node, inputs - 1, NULL);
    /* These two read the number of their outputs as the number of parts, or as the mode. */
    bool counts_outputs =
        oc_node_is_any(node, (const char *[]){"Split", "BatchNormalization", NULL});
    if (outputs > 1 && !oc_node_output(node, outputs - 1) && !counts_outputs)
        oc_node_omit_output(node, outputs - 1);
    return oc_node_input_count(node) < inputs || oc_node_output_count(node) < outputs;
}

static bool fill_inputs(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_node_version(node))
        return false;
    bool completes = oc_option_lists(rewriter, "complete", oc_node_op_type(node));
    for (size_t i = 0; i < oc_node_input_count(node) || (completes && i < MOST_INPUTS); i++) {
        filler *fill = oc_node_input(node, i) ? NULL : filler_of(node, i);
        oc_value *value = fill ? fill(rewriter, node, i) : NULL;
        if (value) {
            oc_node_set_input(node, i, value);
            return true;
        }
        if (!oc_node_input(node, i) && (fill || i < oc_node_input_count(node)))
            oc_decline(rewriter, "no constant stands for its input %zu in every run", i);
    }
    return false;
}

static bool omit_empty_lists(oc_rewriter *rewriter, oc_node *node) {
    enum { FIRST_WITH_OPTIONAL_SCALES = 13 };
    (void)rewriter;
    for (size_t i = oc_node_version(node) < FIRST_WITH_OPTIONAL_SCALES ? SIZES : ROI; i <= SIZES;
         i++) {
        if (oc_node_input(node, i) && oc_dim_is(size_of(node, i, 0), 0)) {
            oc_node_set_input(node, i, NULL);
            return true;
        }
    }
    return false;
}

/* Only the reductions that take their axes as an input have this attribute. */
static bool omit_empty_axes(oc_rewriter *rewriter, oc_node *node) {
    (void)rewriter;
    if (oc_node_int(node, "noop_with_empty_axes", -1) < 0 || !oc_node_version(node) ||
        !oc_node_input(node, 1) || !oc_dim_is(size_of(node, 1, 0), 0))
        return false;
    oc_node_set_input(node, 1, NULL);
    return true;
}

const oc_pass oc_fill_optional_inputs = {
    OC_PASS_ABI,
    "FillOptionalInputs",
    "Give a constant for each input that is omitted before another, and drop those at the end",
    (const oc_option[]){
        {"complete", OC_OPTION_OPERATORS, NULL, "operators that also get the inputs at the end"},
        {0},
    },
    .rules = (const oc_rule[]){OC_RULE("*", trim_tails), OC_RULE("*", fill_inputs), {0}},
};

const oc_pass oc_trim_optional_inputs = {
    OC_PASS_ABI,
    "TrimOptionalInputs",
    "Drop the omitted inputs and outputs at the end, and omit optional lists of length zero",
    .rules = (const oc_rule[]){OC_RULE("*", trim_tails),
                               OC_RULE("*", omit_empty_axes),
                               OC_RULE("Resize", omit_empty_lists),
                               {0}},
};
