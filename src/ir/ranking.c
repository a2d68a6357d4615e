/* Puts the indices of a TopK in place of an output. */
#include "base/integer.h"
#include "ir/edit.h"
#include "onnxclean/attribute.h"

oc_value *oc_append_ranking(oc_model *model, size_t output, oc_ranking ranking, const char *name,
                            oc_error *error) {
    enum { FIRST_WITH_ORDER = 11 };
    oc_graph *graph = oc_model_graph(model);
    oc_tensor *k = oc_tensor_new(OC_INT64, 1, (int64_t[]){1}, &ranking.k, error);
    if (!k)
        return NULL;
    oc_value *inputs[] = {oc_graph_output(graph, output), oc_graph_add_initializer(graph, "k", k)};
    oc_tensor_release(k);
    oc_node *node = oc_graph_add_node(graph, NULL, "", "TopK", OC_COUNT(inputs), inputs, 2);
    oc_node_set_operator(node, "TopK", oc_max(node->opset, FIRST_WITH_ORDER));
    oc_node_set_int(node, "axis", ranking.axis);
    oc_node_set_int(node, "largest", ranking.largest);
    oc_node_set_int(node, "sorted", ranking.sorted);
    oc_value *indices = oc_node_output(node, 1);
    oc_value_relabel(indices, oc_model_fresh_name(model, name));
    oc_graph_set_output(graph, output, indices);
    return indices;
}

oc_value *oc_model_rank_output(oc_model *model, size_t output, oc_ranking ranking,
                               oc_error *error) {
    const char *name = oc_arena_format(&model->arena, "%s_indices",
                                       oc_graph_output(oc_model_graph(model), output)->label.name);
    oc_value *indices = oc_append_ranking(model, output, ranking, name, error);
    if (indices)
        oc_record_change(
            model, (oc_change){OC_OUTPUT_RANKED, indices->label.name, output, .ranking = ranking});
    return indices;
}
