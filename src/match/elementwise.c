#include "onnxclean/match.h"
#include "ops/op.h"

bool oc_only_copies(const oc_node *node) {
    if (oc_node_is(node, "Resize"))
        return oc_says(node, "mode", "nearest") &&
               !oc_says(node, "coordinate_transformation_mode", "tf_crop_and_resize");
    return oc_node_has(node, OC_MOVES_FIRST | OC_MOVES_ALL);
}

bool oc_is_unary(const oc_node *node) {
    return oc_node_class(node) == OC_UNARY && oc_is_elementwise(node) && !oc_node_output(node, 1);
}

bool oc_is_broadcasting(const oc_node *node) {
    return oc_node_class(node) == OC_BROADCASTING &&
           (*node->domain || node->opset >= OC_FIRST_WITH_BROADCASTING);
}

bool oc_is_elementwise(const oc_node *node) {
    oc_op_class its = oc_node_class(node);
    return (its == OC_UNARY || its == OC_BROADCASTING || its == OC_QONNX_QUANTIZER) &&
           !oc_node_has(node, OC_RANDOM);
}
