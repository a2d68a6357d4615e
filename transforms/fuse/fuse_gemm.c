/* FuseGemm: says a matrix product in the fewest nodes.
 *
 *     Add(MatMul(a, b), c)   ->   Gemm(a, b, c)            for matrices
 *     Gemm(a, Transpose(b))  ->   Gemm <transB = 1> (a, b)
 *     Reshape(Gemm(Reshape(x), b, c))   ->   Add(MatMul(x, b), c)      where x has more axes */
#include "onnxclean/emit.h"

enum { FIRST_WITH_OPTIONAL_BIAS = 11 };

/* Runtimes have Gemm for floats alone. */
static bool multiplies_matrices(const oc_node *product) {
    const oc_value *a = oc_node_input(product, 0);
    return oc_value_rank(a) == 2 && oc_value_rank(oc_node_input(product, 1)) == 2 &&
           (oc_value_dtype(a) == OC_FLOAT || oc_value_dtype(a) == OC_DOUBLE ||
            oc_value_dtype(a) == OC_FLOAT16) &&
           oc_node_opset(product) >= OC_FIRST_WITH_BROADCASTING;
}

static oc_node *emit_as_gemm(oc_rewriter *rewriter, const oc_node *product) {
    oc_node *gemm = oc_emit_copy(rewriter, product);
    oc_node_set_operator(gemm, "Gemm", oc_node_opset(product));
    return gemm;
}

/* Runtimes fuse a product with the quantizers around it by its exact form. */
static bool is_quantized(const oc_node *product) {
    return oc_node_is(oc_value_producer(oc_node_input(product, 0)), "DequantizeLinear") ||
           oc_node_is(oc_value_producer(oc_node_input(product, 1)), "DequantizeLinear");
}

static bool fuse_bias(oc_rewriter *rewriter, oc_node *add) {
    for (size_t side = 0; side < 2; side++) {
        const oc_value *result = oc_node_input(add, side);
        oc_value *bias = oc_node_input(add, 1 - side);
        const oc_node *product = oc_made_only_for(result, "MatMul");
        if (!product)
            product = oc_made_only_for(result, "Gemm");
        if (!product || oc_node_input(product, 2) || !multiplies_matrices(product) ||
            is_quantized(product))
            continue;
        if (!oc_broadcasts_into(bias, result))
            return oc_decline(rewriter, "the addend may enlarge the product");
        if (!oc_may_round(rewriter, oc_node_output(add, 0), OC_LAST_BITS))
            return false;
        oc_node *gemm = emit_as_gemm(rewriter, product);
        oc_node_remove_attr(gemm, "beta");
        oc_node_set_input(gemm, 2, bias);
        return oc_replace_node(rewriter, add, gemm);
    }
    return false;
}

static bool fuse_transpose(oc_rewriter *rewriter, oc_node *product) {
    if (!multiplies_matrices(product) ||
        (oc_node_is(product, "MatMul") && oc_node_opset(product) < FIRST_WITH_OPTIONAL_BIAS))
        return false;
    for (size_t side = 0; side < 2; side++) {
        const oc_node *transpose = oc_made_by(oc_node_input(product, side), "Transpose");
        const char *flag = side ? "transB" : "transA";
        oc_ints perm;
        if (!transpose || !oc_read_perm(rewriter, transpose, &perm) || perm.items[0] != 1)
            continue;
        if (!oc_may_round(rewriter, oc_node_output(product, 0), OC_LAST_BITS))
            return false;
        oc_node *gemm = emit_as_gemm(rewriter, product);
        oc_node_set_input(gemm, side, oc_node_input(transpose, 0));
        oc_node_set_int(gemm, flag, !oc_node_int(product, flag, 0));
        return oc_replace_node(rewriter, product, gemm);
    }
    return false;
}

static bool is_plain_layer(const oc_node *gemm) {
    const oc_value *bias = oc_node_input(gemm, 2);
    return !oc_node_int(gemm, "transA", 0) && !oc_node_int(gemm, "transB", 0) &&
           oc_node_float(gemm, "alpha", 1) == 1 && oc_node_float(gemm, "beta", 1) == 1 &&
           (!bias || oc_value_rank(bias) == 0 || oc_value_rank(bias) == 1) &&
           multiplies_matrices(gemm) && !is_quantized(gemm);
}

static bool unflatten(oc_rewriter *rewriter, oc_node *reshape) {
    const oc_node *gemm = oc_made_only_for(oc_node_input(reshape, 0), "Gemm");
    const oc_node *flatten = gemm ? oc_made_by(oc_node_input(gemm, 0), "Reshape") : NULL;
    if (!flatten || !is_plain_layer(gemm))
        return false;
    oc_value *x = oc_node_input(flatten, 0);
    oc_value *weight = oc_node_input(gemm, 1);
    oc_value *result = oc_node_output(reshape, 0);
    int64_t rank = oc_value_rank(x);
    bool fits = rank > 2 && rank == oc_value_rank(result) &&
                oc_dim_equal(oc_value_dim(x, -1), oc_value_dim(weight, 0)) &&
                oc_dim_equal(oc_value_dim(result, -1), oc_value_dim(weight, 1));
    for (int64_t axis = 0; fits && axis < rank - 1; axis++)
        fits = oc_dim_equal(oc_value_dim(x, axis), oc_value_dim(result, axis));
    if (!fits || !oc_may_round(rewriter, result, OC_LAST_BITS))
        return false;
    oc_value *product = OC_APPLY(rewriter, "MatMul", x, weight);
    oc_value *bias = oc_node_input(gemm, 2);
    return oc_replace(rewriter, result, bias ? OC_APPLY(rewriter, "Add", product, bias) : product);
}

const oc_pass oc_fuse_gemm = {
    OC_PASS_ABI,
    "FuseGemm",
    "Take the Add, the Transposes and the Reshapes around a matrix product into it",
    .rules = (const oc_rule[]){OC_RULE("Add", fuse_bias),
                               OC_RULE("Gemm", fuse_transpose),
                               OC_RULE("MatMul", fuse_transpose),
                               OC_RULE("Reshape", unflatten),
                               {0}},
};
