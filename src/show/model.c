/* What a model holds, as its file declares it. */
#include "show/listing.h"

#include <inttypes.h>

static json_t *port_json(oc_arena *arena, const oc_value *value) {
    const oc_type *type = value->label.declared;
    return json_pack("{so so}", "name", oc_json_text(value->label.name), "type",
                     oc_json_text(type ? oc_type_describe(arena, type) : NULL));
}

/* Each by its name, or as "input[axis]" if it has none. */
static oc_lines open_sizes(oc_arena *arena, const oc_graph *graph) {
    oc_lines names = {0};
    oc_map seen = {0};
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const oc_label *label = &graph->inputs.items[i]->label;
        for (int64_t axis = 0; label->declared && axis < label->declared->rank; axis++) {
            oc_dim size = label->declared->dims[axis];
            const char *name = oc_dim_is_placeholder(size)
                                   ? oc_arena_format(arena, "%s[%" PRId64 "]", label->name, axis)
                                   : oc_dim_text(size);
            if (name && oc_add_name(arena, &seen, name))
                OC_PUSH(arena, names, name);
        }
    }
    return names;
}

static json_t *summary_json(oc_arena *arena, const oc_model *model, oc_lines lines) {
    const oc_graph *graph = oc_model_graph(model);
    json_t *opsets = json_array(), *inputs = json_array(), *defaults = json_array();
    json_t *outputs = json_array(), *operators = json_array();
    for (size_t i = 0; i < graph->imports.count; i++)
        json_array_append_new(
            opsets, json_pack("{so sI}", "domain",
                              oc_json_text(oc_domain_name(graph->imports.items[i].domain)),
                              "version", (json_int_t)graph->imports.items[i].version));
    for (size_t i = 0; i < graph->inputs.count; i++)
        json_array_append_new(graph->inputs.items[i]->initializer ? defaults : inputs,
                              port_json(arena, graph->inputs.items[i]));
    for (size_t i = 0; i < graph->outputs.count; i++)
        json_array_append_new(outputs, port_json(arena, oc_graph_output(graph, i)));
    oc_operator_counts counts = oc_count_operators(arena, model, NULL);
    for (size_t i = 0; i < counts.count; i++)
        json_array_append_new(operators,
                              json_pack("{so sI sb}", "name", oc_json_text(counts.items[i]->name),
                                        "count", (json_int_t)counts.items[i]->counts[0], "foreign",
                                        counts.items[i]->is_foreign));
    oc_lines open = open_sizes(arena, graph);
    return json_pack(
        "{sI so so so so so sI sI sI sI so so*}", "ir_version", (json_int_t)model->ir_version,
        "opsets", opsets, "inputs", inputs, "inputs_with_initializer", defaults, "outputs", outputs,
        "dynamic_dimensions", oc_json_texts(open.items, open.count), "nodes",
        (json_int_t)oc_model_node_count(model), "functions", (json_int_t)model->roots.count - 1,
        "parameters", (json_int_t)oc_count_parameters(model), "weight_bytes",
        (json_int_t)oc_model_weight_bytes(model), "operators", operators, "graph",
        lines.count ? oc_json_texts(lines.items, lines.count) : NULL);
}

static void show_interface(const oc_display *display, oc_arena *arena, const oc_graph *graph) {
    size_t defaults = 0;
    for (size_t i = 0; i < graph->inputs.count; i++) {
        if (graph->inputs.items[i]->initializer)
            defaults++;
        else
            OC_SHOW(display, "input %s", oc_spell_port(arena, graph->inputs.items[i]));
    }
    if (defaults)
        OC_SHOW(display, "inputs with an initializer: %zu", defaults);
    for (size_t i = 0; i < graph->outputs.count; i++)
        OC_SHOW(display, "output %s", oc_spell_port(arena, oc_graph_output(graph, i)));
    oc_lines open = open_sizes(arena, graph);
    if (!open.count)
        OC_PUSH(arena, open, "none");
    oc_show_list(display, OC_TONE_PLAIN, "dynamic dimensions", open.items, open.count);
}

static void show_summary(const oc_display *display, oc_arena *arena, const oc_model *model) {
    const oc_graph *graph = oc_model_graph(model);
    OC_SHOW(display, "IR version %" PRId64 "", model->ir_version);
    for (size_t i = 0; i < graph->imports.count; i++)
        OC_SHOW(display, "opset %" PRId64 " of %s", graph->imports.items[i].version,
                oc_domain_name(graph->imports.items[i].domain));
    show_interface(display, arena, graph);
    OC_SHOW(display, "parameters: %" PRId64 " in %zu bytes", oc_count_parameters(model),
            oc_model_weight_bytes(model));
    if (model->roots.count > 1)
        OC_SHOW(display, "local functions: %zu", model->roots.count - 1);
    OC_SHOW(display, "nodes: %zu", oc_model_node_count(model));
    oc_operator_counts counts = oc_count_operators(arena, model, NULL);
    for (size_t i = 0; i < counts.count; i++)
        OC_SHOW(display, "%7zu %s%s", counts.items[i]->counts[0], counts.items[i]->name,
                counts.items[i]->is_foreign ? " (foreign)" : "");
}

void oc_show_model(const oc_display *display, const oc_model *model) {
    oc_arena arena = {0};
    oc_lines lines = display->is_verbose ? oc_spell_model(&arena, model) : (oc_lines){0};
    if (display->is_json)
        oc_show_json(display, summary_json(&arena, model, lines));
    else
        show_summary(display, &arena, model);
    for (size_t i = 0; !display->is_json && i < lines.count; i++)
        OC_SHOW(display, "%s", lines.items[i]);
    oc_arena_clear(&arena);
}
