/* KeepReducedAxes: has each reduction keep its rank, and removes the axes in a step of its own.
 *
 *     ReduceSum <keepdims = 0> (x, [1])   ->   Squeeze(ReduceSum <keepdims = 1> (x, [1]), [1]) */
#include "onnxclean/emit.h"

static bool may_have_unit_axis(const oc_value *value) {
    for (int64_t axis = 0; axis < oc_value_rank(value); axis++)
        if (!oc_dim_differs(oc_value_dim(value, axis), oc_dim_of(1)))
            return true;
    return false;
}

static bool keep_axes(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_is_reduction(node) || oc_node_int(node, "keepdims", 1))
        return false;
    oc_ints axes;
    if (!oc_read_reduced_axes(rewriter, node, &axes))
        return oc_decline(rewriter, "its rank or its axes are known only at run time");
    if (oc_option_bool(rewriter, "beside_unit_axes") &&
        !may_have_unit_axis(oc_node_output(node, 0)))
        return false;
    oc_node *reduce = oc_emit_copy(rewriter, node);
    oc_node_set_int(reduce, "keepdims", 1);
    return oc_replace_result(rewriter, node,
                             oc_over_axes(rewriter, "Squeeze", oc_result(rewriter, reduce), &axes));
}

const oc_pass oc_keep_reduced_axes = {
    OC_PASS_ABI,
    "KeepReducedAxes",
    "Give each Reduce node keepdims, and a Squeeze after it where it had none",
    (const oc_option[]){
        {"beside_unit_axes", OC_OPTION_BOOL, "false",
         "only where an axis that stays may have size 1"},
        {0},
    },
    .rules = (const oc_rule[]){{"*", keep_axes}, {0}},
};
