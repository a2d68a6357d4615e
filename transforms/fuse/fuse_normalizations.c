/* FuseNormalizations: one node for a normalization that is spelled out, where the opset has it.
 *
 *     x / Sqrt(ReduceMean(x^2) + epsilon)     ->   RMSNormalization(x)
 *     the same of x - ReduceMean(x)           ->   LayerNormalization(x)
 *
 * The new node has a scale of ones. FuseAffine takes in the Mul and the Add that follow. */
#include "onnxclean/emit.h"
#include "product.h"

enum { FIRST_WITH_LAYER_NORM = 17, FIRST_WITH_RMS_NORM = 23, LARGEST_SCALE = 1 << 16 };

/* The first axis of a mean that runs to the last and keeps them all, or -1. */
static int64_t first_averaged_axis(oc_rewriter *rewriter, const oc_node *mean) {
    oc_ints axes;
    if (!mean || !oc_node_int(mean, "keepdims", 1) ||
        !oc_read_reduced_axes(rewriter, mean, &axes) || axes.count == 0)
        return -1;
    int64_t first = axes.items[0];
    return first + (int64_t)axes.count == oc_value_rank(oc_node_input(mean, 0)) ? first : -1;
}

static oc_value *new_ones(oc_rewriter *rewriter, const oc_value *x, int64_t axis) {
    int64_t rank = oc_value_rank(x) - axis;
    const oc_dim *dims = oc_type_dims(oc_value_type(x)) + axis;
    int64_t count = 0;
    if (!oc_dim_is_number(oc_dim_product(dims, rank), &count) || count < 1 || count > LARGEST_SCALE)
        return NULL;
    int64_t *sizes = oc_scratch(rewriter, (size_t)rank, sizeof *sizes);
    double *ones = oc_scratch(rewriter, (size_t)count, sizeof *ones);
    for (int64_t i = 0; i < rank; i++)
        oc_dim_is_number(dims[i], &sizes[i]);
    for (int64_t i = 0; i < count; i++)
        ones[i] = 1;
    return oc_constant_reals(rewriter, "scale", oc_value_dtype(x), rank, sizes, ones);
}

static bool fuse(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    const oc_node *root = oc_made_only_for(oc_node_input(node, 1), "Sqrt");
    const oc_node *sum = root ? oc_made_only_for(oc_node_input(root, 0), "Add") : NULL;
    int side = oc_constant_operand(sum);
    double epsilon = 0;
    if (side < 0 || !oc_is_fusable(x) || !oc_is_uniform(oc_node_input(sum, (size_t)side), &epsilon))
        return false;
    const oc_value *variance = oc_node_input(sum, (size_t)(1 - side));
    const oc_node *mean = oc_made_only_for(variance, "ReduceMean");
    int64_t axis = first_averaged_axis(rewriter, mean);
    if (axis < 0 || !oc_is_multiple(oc_node_input(mean, 0), 1, x, 2) ||
        !oc_broadcasts_into(oc_node_input(sum, (size_t)side), variance))
        return false;

    const oc_node *centring = oc_made_by(x, "Sub");
    const oc_node *centre = centring ? oc_made_by(oc_node_input(centring, 1), "ReduceMean") : NULL;
    bool is_centred = centre && oc_node_input(centre, 0) == oc_node_input(centring, 0) &&
                      first_averaged_axis(rewriter, centre) == axis;
    const char *op_type = is_centred ? "LayerNormalization" : "RMSNormalization";
    if (oc_node_opset(node) < (is_centred ? FIRST_WITH_LAYER_NORM : FIRST_WITH_RMS_NORM))
        return oc_decline(rewriter, "this opset has no %s", op_type);
    if (!oc_may_round(rewriter, oc_node_output(node, 0), OC_LAST_BITS))
        return false;
    oc_value *scale = new_ones(rewriter, x, axis);
    if (!scale)
        return oc_decline(rewriter, "the normalized axes are not of a fixed, moderate size");

    oc_node *fused = OC_EMIT(rewriter, op_type, is_centred ? oc_node_input(centring, 0) : x, scale);
    oc_node_set_int(fused, "axis", axis - oc_value_rank(x));
    oc_node_set_float(fused, "epsilon", (float)epsilon);
    return oc_replace_node(rewriter, node, fused);
}

const oc_pass oc_fuse_normalizations = {
    OC_PASS_ABI,
    "FuseNormalizations",
    "Make one node of a spelled-out LayerNormalization or RMSNormalization",
    .rules = (const oc_rule[]){{"Div", fuse}, {0}},
};
