#include "onnxclean/emit.h"

#include <string.h>

void oc_declare_new_results(oc_model *model, size_t first_new) {
    /* The shapes in a function differ from call to call. */
    OC_FOR_GRAPHS_WITHIN(graph, oc_model_graph(model))
        OC_FOR_NODES(node, graph)
            if (oc_node_id(node) >= first_new && !oc_value_is_output(oc_node_output(node, 0)))
                oc_value_declare_inferred(oc_node_output(node, 0));
}

bool oc_is_channels_last(const oc_node *node) {
    return strcmp(oc_node_domain(node), OC_CHANNELS_LAST) == 0;
}

bool oc_is_layer(const oc_node *node, const char *op_type) {
    return oc_node_is(node, op_type) || oc_node_is_in(node, OC_CHANNELS_LAST, op_type);
}

oc_value *oc_apply_broadcast(oc_rewriter *rewriter, const char *op_type, oc_value *data,
                             oc_value *operand) {
    oc_node *node = OC_EMIT(rewriter, op_type, data, operand);
    if (oc_node_opset(node) < OC_FIRST_WITH_BROADCASTING)
        oc_node_set_int(node, "broadcast", 1);
    return oc_result(rewriter, node);
}

static oc_value *among_unit_axes(oc_rewriter *rewriter, oc_value *vector, int64_t axis,
                                 int64_t rank) {
    int64_t *dims = oc_repeated_int(rewriter, rank, 1);
    dims[axis] = oc_axis_size(vector, 0);
    return (dims[axis] < 0 ? oc_emit_reshape : oc_reshaped)(rewriter, vector, rank, dims);
}

oc_value *oc_apply_per_channel(oc_rewriter *rewriter, const char *op_type, const oc_node *layer,
                               int64_t rank, oc_value *data, oc_value *vector) {
    int64_t axis = oc_is_channels_last(layer) || rank == 1 ? rank - 1 : 1;
    if (oc_graph_opset(oc_node_graph(layer), "") < OC_FIRST_WITH_BROADCASTING) {
        oc_node *node = OC_EMIT(rewriter, op_type, data, vector);
        oc_node_set_int(node, "axis", axis);
        oc_node_set_int(node, "broadcast", 1);
        return oc_result(rewriter, node);
    }
    return OC_APPLY(rewriter, op_type, data, among_unit_axes(rewriter, vector, axis, rank));
}

oc_value *oc_admit_zero(oc_value *value) {
    oc_datatype type = oc_value_datatype(value);
    if (type.kind == OC_DATATYPE_BIPOLAR)
        oc_value_set_datatype(value, oc_datatype_from_name("TERNARY"));
    if (type.kind == OC_DATATYPE_SCALED_INT && type.bits == 1)
        oc_value_set_datatype(value, oc_datatype_from_name("SCALEDINT<2>"));
    return value;
}

oc_value *oc_along_axis(oc_rewriter *rewriter, oc_value *vector, int64_t axis, int64_t rank) {
    return axis == rank - 1 ? vector : among_unit_axes(rewriter, vector, 0, rank - axis);
}
