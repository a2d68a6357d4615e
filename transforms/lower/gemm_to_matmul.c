/* GemmToMatMul: spells a Gemm out, with only the nodes that do something.
 *
 *     Gemm <alpha, beta, transB = 1> (a, b, c)   ->   Add(Mul(MatMul(a, b'), alpha), Mul(c, beta))
 *
 * A weight is transposed where it is stored, behind its quantizer if it has one. */
#include "onnxclean/emit.h"

enum { FIRST_WITH_BATCH = 29 };

static bool is_transposed(const oc_node *gemm, size_t side) {
    return oc_node_int(gemm, side ? "transB" : "transA", 0);
}

static int64_t operand_rank(const oc_node *gemm, size_t side) {
    return oc_node_opset(gemm) < FIRST_WITH_BATCH ? 2 : oc_value_rank(oc_node_input(gemm, side));
}

/* Only the last two axes are the matrix's. */
static oc_value *operand(oc_rewriter *rewriter, const oc_node *gemm, size_t side) {
    oc_value *matrix = oc_node_input(gemm, side);
    int64_t rank = operand_rank(gemm, side);
    if (!is_transposed(gemm, side) || rank < 2)
        return matrix;
    int64_t *perm = oc_int_range(rewriter, 0, rank).items;
    perm[rank - 2] = rank - 1;
    perm[rank - 1] = rank - 2;
    return oc_transposed(rewriter, matrix, rank, perm);
}

static oc_value *scaled(oc_rewriter *rewriter, oc_value *value, oc_dtype dtype, double factor) {
    return factor == 1 ? value
                       : oc_apply_broadcast(rewriter, "Mul", value,
                                            oc_scalar(rewriter, "factor", dtype, factor));
}

oc_value *oc_gemm_by_matmul(oc_rewriter *rewriter, const oc_node *gemm) {
    oc_value *a = operand(rewriter, gemm, 0);
    oc_value *b = operand(rewriter, gemm, 1), *bias = oc_node_input(gemm, 2);
    double alpha = oc_node_float(gemm, "alpha", 1), beta = oc_node_float(gemm, "beta", 1);
    oc_dtype dtype = oc_value_dtype(oc_node_output(gemm, 0));
    oc_value *sum = scaled(rewriter, OC_APPLY(rewriter, "MatMul", a, b), dtype, alpha);
    return bias && beta != 0
               ? oc_apply_broadcast(rewriter, "Add", sum, scaled(rewriter, bias, dtype, beta))
               : sum;
}

static bool has_matrices(const oc_node *gemm, size_t side) {
    int64_t rank = oc_value_rank(oc_node_input(gemm, side));
    if (rank == OC_UNKNOWN_RANK)
        return operand_rank(gemm, side) == 2 || !is_transposed(gemm, side);
    return rank >= 2 && rank == operand_rank(gemm, side);
}

/* Before opset 7, Add repeats one number or one row, but stretches no axis. */
static bool suits_old_add(const oc_value *bias, const oc_value *result) {
    return oc_value_rank(bias) == 0 || oc_value_rank(bias) == 1 || oc_same_shape(bias, result);
}

static bool spell_out(oc_rewriter *rewriter, oc_node *gemm) {
    oc_value *result = oc_node_output(gemm, 0);
    double alpha = oc_node_float(gemm, "alpha", 1);
    double beta = oc_node_float(gemm, "beta", 1);
    oc_value *bias = beta == 0 ? NULL : oc_node_input(gemm, 2);
    if (!has_matrices(gemm, 0) || !has_matrices(gemm, 1))
        return false;
    if ((alpha != 1 || (bias && beta != 1)) && !oc_is_wide_float(result))
        return oc_decline(rewriter, "its factors would be rounded to a narrow or integer type");
    if (bias && oc_node_opset(gemm) < OC_FIRST_WITH_BROADCASTING &&
        oc_node_int(gemm, "broadcast", 0) && !suits_old_add(bias, result))
        return oc_decline(rewriter, "Add cannot broadcast this bias before opset 7; "
                                    "run UpgradeOpset first");
    return oc_may_round(rewriter, result, OC_LAST_BITS) &&
           oc_replace(rewriter, result, oc_gemm_by_matmul(rewriter, gemm));
}

const oc_pass oc_gemm_to_matmul = {
    OC_PASS_ABI,
    "GemmToMatMul",
    "Replace Gemm with MatMul, and with Transpose, Mul and Add where they are needed",
    .rules = (const oc_rule[]){{"Gemm", spell_out}, {0}},
    .declares_results = true,
};
