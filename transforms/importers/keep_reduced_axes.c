/* KeepReducedAxes: has each reduction keep its rank, and removes the axes in a step of its own.
 *
 *     ReduceSum <keepdims = 0> (x, [1])   ->   Squeeze(ReduceSum <keepdims = 1> (x, [1]), [1]) */
#include "common/emit.h"

#include <string.h>

enum { FIRST_SQUEEZE_WITH_INPUT = 13 };

static bool may_have_unit_axis(const oc_value *value) {
    for (int64_t axis = 0; axis < oc_value_rank(value); axis++)
        if (!oc_dim_differs(oc_value_dim(value, axis), oc_dim_of(1)))
            return true;
    return false;
}

static bool keep_axes(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_node_version(node) || strncmp(oc_node_op_type(node), "Reduce", strlen("Reduce")) != 0 ||
        oc_node_int(node, "keepdims", 1))
        return false;
    oc_ints axes;
    if (!oc_read_reduced_axes(rewriter, node, &axes))
        return oc_decline(rewriter, "its rank or its axes are known only at run time");
    if (oc_option_bool(rewriter, "beside_unit_axes") &&
        !may_have_unit_axis(oc_node_output(node, 0)))
        return false;
    oc_node *reduce = oc_emit_copy(rewriter, node);
    oc_node_set_int(reduce, "keepdims", 1);
    if (axes.count == 0) /* a Squeeze without axes would remove every axis of size 1 */
        return oc_replace_node(rewriter, node, reduce);
    oc_node *squeeze = OC_EMIT(rewriter, "Squeeze", oc_result(rewriter, reduce));
    oc_give_ints(rewriter, squeeze, 1, "axes", FIRST_SQUEEZE_WITH_INPUT, &axes);
    return oc_replace_node(rewriter, node, squeeze);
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
