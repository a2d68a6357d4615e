/* Gives the main graph other inputs and outputs. */
#include "base/text.h"
#include "ir/edit.h"

/* An expression such as `height//2` would refer to inputs that may be gone. */
static oc_dim as_input_size(void *context, oc_dim size) {
    (void)context;
    size = oc_dim_as_declared(size);
    const char *text = oc_dim_text(size);
    return oc_dim_is_number(size, NULL) || (text && oc_is_identifier(text)) ? size
                                                                            : oc_dim_unknown();
}

/* The new input takes over the name, and the readers. */
static oc_value *input_in_place_of(oc_value *value) {
    oc_model *model = value->graph->model;
    oc_value *input = oc_value_new(value->graph, oc_model_fresh_name(model, value->label.name));
    oc_value_swap_labels(value, input);
    oc_value_declare(input, oc_type_map(&model->arena, value->facts.type, as_input_size, NULL));
    oc_value_redirect_readers(value, input);
    return input;
}

static void remove_unread(oc_graph *graph) {
    for (oc_node *node = graph->last_node; node; node = oc_node_previous(node))
        if (oc_node_is_unused(node))
            oc_node_remove(node);
    size_t kept = 0;
    for (size_t i = 0; i < graph->inputs.count; i++) {
        oc_value *input = graph->inputs.items[i];
        input->is_input = input->use_count > 0;
        if (input->is_input)
            graph->inputs.items[kept++] = input;
        else if (!input->initializer)
            oc_value_discard(input);
    }
    graph->inputs.count = kept;
    for (oc_value *value = graph->first_initializer; value;
         value = oc_value_next_initializer(value))
        if (!value->use_count)
            oc_graph_remove_initializer(value);
}

static void record(oc_model *model, oc_change_kind kind, const oc_value *value) {
    oc_record_change(model, (oc_change){kind, value ? oc_first_name(value) : NULL});
}

void oc_model_cut(oc_model *model, size_t input_count, oc_value *const *inputs, size_t output_count,
                  oc_value *const *outputs) {
    oc_graph *graph = oc_model_graph(model);
    for (size_t i = 0; i < input_count; i++)
        record(model, OC_CUT_AT_INPUT, inputs[i]);
    while (graph->outputs.count)
        oc_use_set(graph->outputs.items[--graph->outputs.count], NULL);
    for (size_t i = 0; i < output_count; i++) {
        record(model, OC_CUT_AT_OUTPUT, outputs[i]);
        oc_graph_add_output(graph, outputs[i]);
    }
    record(model, OC_CUT_MADE, NULL);

    for (size_t i = 0; i < input_count; i++) {
        if (inputs[i]->is_input && !inputs[i]->initializer)
            continue;
        oc_value *input = input_in_place_of(inputs[i]);
        oc_graph_append_input(graph, input);
        for (size_t j = 0; j < output_count; j++)
            if (outputs[j] == inputs[i])
                oc_graph_set_output(graph, j, input);
    }
    remove_unread(graph);
}
