/* LowerConvsToMatMul: makes a convolution the product of its windows with one weight matrix.
 *
 *     Conv(x, w, b)   ->   Add(Transpose(MatMul(Im2Col(Transpose(x)), w as [kh kw I, O])), b)
 *
 * A pointwise Conv needs no Im2Col, and one with its channels last no Transposes. Groups share
 * the matrix, with zeros between them, so an infinity or a NaN in one group spoils the others. */
#include "convolution.h"
#include "onnxclean/window.h"

#include <inttypes.h>

enum { WEIGHT = 1, BIAS };

/* The axis of the weight that holds this one of the kernel. */
static int64_t kernel_axis(const oc_node *conv, int64_t axis) {
    return axis + (oc_is_channels_last(conv) ? 1 : 2);
}

static int64_t input_axis(const oc_node *conv) {
    return oc_is_channels_last(conv) ? oc_value_rank(oc_node_input(conv, WEIGHT)) - 1 : 1;
}

/* 0 unless it is fixed. */
static int64_t weight_size(const oc_node *conv, int64_t axis) {
    int64_t size = 0;
    return oc_dim_is_number(oc_value_dim(oc_node_input(conv, WEIGHT), axis), &size) ? size : 0;
}

/* False unless the weight has a fixed shape, and the matrix a size that can be stored. */
static bool read_blocks(const oc_node *conv, oc_blocks *b) {
    const double most_elements = 1 << 28;
    int64_t rank = oc_value_rank(oc_node_input(conv, WEIGHT));
    *b = (oc_blocks){1, oc_node_int(conv, "group", 1), weight_size(conv, input_axis(conv)),
                     weight_size(conv, 0)};
    double elements = (double)b->groups;
    for (int64_t axis = 0; axis < rank; axis++)
        elements *= (double)weight_size(conv, axis);
    if (rank < 3 || !(elements >= 1 && elements <= most_elements) || b->outputs % b->groups != 0)
        return false;
    for (int64_t axis = 0; axis < rank - 2; axis++)
        b->taps *= weight_size(conv, kernel_axis(conv, axis));
    return true;
}

static bool is_depthwise(const oc_blocks *b) {
    return b->inputs == 1 && b->outputs == b->groups;
}

/* FINN reads this from the matrix, or from what its quantizer reads. */
static void mark_depthwise(oc_rewriter *rewriter, oc_value *matrix, const oc_patches *p) {
    const char *sparsity =
        oc_scratch_format(rewriter, "{'dw': {'kernel_shape': [%" PRId64 ", %" PRId64 "]}}",
                          p->kernel[0], p->kernel[1]);
    oc_value_set_sparsity(matrix, sparsity);
    const oc_node *quantizer = oc_weight_quantizer(matrix);
    if (quantizer)
        oc_value_set_sparsity(oc_node_input(quantizer, 0), sparsity);
}

static oc_value *emit_matrix(oc_rewriter *rewriter, const oc_node *conv, const oc_blocks *b) {
    oc_value *weight = oc_node_input(conv, WEIGHT);
    if (!oc_is_weight(weight))
        oc_note(rewriter, "weights that are no constants are rearranged in each run; "
                          "if they are only listed as inputs, run the qonnx pipeline first");
    int64_t rank = oc_value_rank(weight);
    int64_t *perm = oc_scratch(rewriter, (size_t)rank, sizeof *perm);
    for (int64_t axis = 0; axis < rank - 2; axis++)
        perm[axis] = kernel_axis(conv, axis);
    perm[rank - 2] = input_axis(conv);
    weight = oc_transposed(rewriter, weight, rank, perm);
    if (b->groups > 1) {
        weight = oc_reshaped(rewriter, weight, 4, (int64_t[]){b->taps, 1, b->inputs, b->outputs});
        weight = oc_spread_groups(rewriter, weight, b);
    }
    int64_t dims[] = {b->taps * b->groups * b->inputs, b->outputs};
    return oc_rewriter_has_failed(rewriter) ? weight : oc_reshaped(rewriter, weight, 2, dims);
}

static bool lower(oc_rewriter *rewriter, oc_node *conv) {
    if (!oc_is_layer(conv, "Conv"))
        return false;
    oc_value *weight = oc_node_input(conv, WEIGHT);
    oc_value *bias = oc_node_input(conv, BIAS);
    int64_t rank = oc_value_rank(weight);
    oc_blocks b;
    if (!read_blocks(conv, &b) || (bias && oc_value_rank(bias) != 1))
        return oc_decline(rewriter, "its weights have no fixed shape, or make too large a matrix");
    if (b.groups > 1 && !oc_stored(weight) &&
        oc_graph_opset(oc_node_graph(conv), "") < OC_FIRST_WITH_BROADCASTING)
        return oc_decline(rewriter, "its groups need opset 7; run UpgradeOpset first");
    if (b.groups > 1 && !oc_option_bool(rewriter, "float_groups") &&
        !oc_datatype_is_integer(oc_value_datatype(oc_node_input(conv, 0))))
        return oc_decline(rewriter, "a NaN in one of its groups would spread to the others");
    oc_patches p = {b.groups * b.inputs, .is_depthwise = is_depthwise(&b)};
    p.kernel[0] = weight_size(conv, kernel_axis(conv, 0));
    p.kernel[1] = rank > 3 ? weight_size(conv, kernel_axis(conv, 1)) : 1;
    bool is_pointwise =
        b.taps == 1 && oc_list_has_only(conv, "strides", 1) && oc_list_has_only(conv, "pads", 0);
    const char *obstacle = is_pointwise ? NULL : oc_read_patches(conv, &p);
    if (obstacle)
        return oc_decline(rewriter, "%s", obstacle);
    if (!oc_may_round(rewriter, oc_node_output(conv, 0),
                      OC_LAST_BITS | (b.groups > 1 ? OC_NON_FINITE : 0)))
        return false;

    oc_value *matrix = emit_matrix(rewriter, conv, &b);
    if (oc_rewriter_has_failed(rewriter))
        return false;
    if (p.is_depthwise)
        mark_depthwise(rewriter, matrix, &p);
    oc_value *rows =
        is_pointwise ? oc_input_channels_last(rewriter, conv) : oc_emit_patches(rewriter, conv, &p);
    oc_value *result = OC_APPLY(rewriter, "MatMul", rows, matrix);
    if (!bias)
        oc_with_datatype_of(result, oc_node_output(conv, 0));
    result = oc_restore_layout(rewriter, conv, result);
    if (bias)
        result = oc_apply_per_channel(rewriter, "Add", conv, rank, result, bias);
    return oc_replace(rewriter, oc_node_output(conv, 0), result);
}

const oc_pass oc_lower_convs_to_matmul = {
    OC_PASS_ABI,
    "LowerConvsToMatMul",
    "Replace Conv with Im2Col and MatMul, between Transposes",
    (const oc_option[]){
        {"float_groups", OC_OPTION_BOOL, "true",
         "also lower a Conv with groups whose input is not annotated as integers"},
        {0},
    },
    .rules = (const oc_rule[]){{"*", lower}, {0}},
    .declares_results = true,
};
