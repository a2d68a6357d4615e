/* PromoteScalars: gives a constant of rank 0 the shape [1] where broadcasting hides the change.
 *
 *     Add(x[4,5], float 42)   ->   Add(x, float[1] {42})
 *
 * Its other readers, such as a Gather or a Clip, go on reading the scalar. */
#include "onnxclean/emit.h"
#include "onnxclean/seen.h"

enum { GEMM_BIAS = 2 };

static bool is_stored_scalar(const oc_value *value) {
    return oc_stored(value) && oc_value_rank(value) == 0;
}

static bool has_operand_with_axes(const oc_node *node) {
    OC_FOR_INPUTS(input, node)
        if (oc_value_rank(input) > 0)
            return true;
    return false;
}

static oc_value *promoted(oc_rewriter *rewriter, const oc_node *reader, oc_value *scalar) {
    oc_seen *seen = oc_rewriter_state(rewriter);
    oc_key_begin(seen);
    oc_key_add_int(seen, (int64_t)oc_value_id(scalar));
    oc_value *list = oc_seen_find(seen, oc_node_graph(reader));
    if (!list) {
        list = oc_constant_like(rewriter, scalar, 1, (int64_t[]){1},
                                oc_tensor_data(oc_value_constant(scalar)));
        oc_seen_put(seen, list);
    }
    return list;
}

static bool promote(oc_rewriter *rewriter, oc_node *node) {
    bool is_gemm = oc_node_is(node, "Gemm") && oc_node_opset(node) >= OC_FIRST_WITH_BROADCASTING;
    if (!is_gemm && !oc_is_broadcasting(node))
        return false;
    bool is_changed = false;
    for (size_t i = is_gemm ? GEMM_BIAS : 0; i < oc_node_input_count(node); i++) {
        if (!is_stored_scalar(oc_node_input(node, i)))
            continue;
        if (!is_gemm && !has_operand_with_axes(node))
            return oc_decline(rewriter, "its result may be a scalar, and would gain an axis");
        oc_node_set_input(node, i, promoted(rewriter, node, oc_node_input(node, i)));
        is_changed = true;
    }
    return is_changed;
}

static void run(oc_rewriter *rewriter) {
    oc_seen seen = {rewriter, oc_table_new(rewriter)};
    oc_apply_rules(rewriter, (const oc_rule[]){{"*", promote}, {0}}, 0, &seen);
}

const oc_pass oc_promote_scalars = {
    OC_PASS_ABI,
    "PromoteScalars",
    "Give constants of rank 0 the shape [1] where no result changes its shape",
    .run = run,
};
