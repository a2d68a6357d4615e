/* onnxclean inspect: what a model holds, as its file declares it. */
#include "cli/cli.h"
#include "view/census.h"
#include "view/listing.h"

#include <inttypes.h>

static const char *domain_of(const oc_import *import) {
    return *import->domain ? import->domain : "ai.onnx";
}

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
            if (name && !oc_map_get(&seen, name)) {
                oc_map_put(arena, &seen, name, name);
                OC_PUSH(arena, names, name);
            }
        }
    }
    return names;
}

static json_t *summary_json(oc_cli *cli, const oc_model *model) {
    oc_arena *arena = &cli->arena;
    const oc_graph *graph = oc_model_graph(model);
    json_t *opsets = json_array(), *inputs = json_array(), *defaults = json_array();
    json_t *outputs = json_array(), *operators = json_array();
    for (size_t i = 0; i < graph->imports.count; i++)
        json_array_append_new(opsets,
                              json_pack("{so sI}", "domain",
                                        oc_json_text(domain_of(&graph->imports.items[i])),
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
    oc_lines lines = oc_cli_flag(cli, OC_FLAG_GRAPH) ? oc_show_model(arena, model) : (oc_lines){0};
    return json_pack(
        "{sI so so so so so sI sI sI sI so so*}", "ir_version", (json_int_t)model->ir_version,
        "opsets", opsets, "inputs", inputs, "inputs_with_initializer", defaults, "outputs", outputs,
        "dynamic_dimensions", oc_json_texts(open.items, open.count), "nodes",
        (json_int_t)oc_model_node_count(model), "functions", (json_int_t)model->roots.count - 1,
        "parameters", (json_int_t)oc_count_parameters(model), "weight_bytes",
        (json_int_t)oc_model_weight_bytes(model), "operators", operators, "graph",
        lines.count ? oc_json_texts(lines.items, lines.count) : NULL);
}

static void print_interface(oc_arena *arena, const oc_graph *graph) {
    size_t defaults = 0;
    for (size_t i = 0; i < graph->inputs.count; i++) {
        if (graph->inputs.items[i]->initializer)
            defaults++;
        else
            oc_cli_print(stdout, "input %s", oc_show_port(arena, graph->inputs.items[i]));
    }
    if (defaults)
        printf("inputs with an initializer: %zu\n", defaults);
    for (size_t i = 0; i < graph->outputs.count; i++)
        oc_cli_print(stdout, "output %s", oc_show_port(arena, oc_graph_output(graph, i)));
    oc_lines open = open_sizes(arena, graph);
    oc_text list = {arena};
    for (size_t i = 0; i < open.count; i++)
        oc_text_format(&list, "%s%s", i ? ", " : "", open.items[i]);
    oc_cli_print(stdout, "dynamic dimensions: %s", open.count ? list.bytes : "none");
}

static void print_summary(oc_cli *cli, const oc_model *model) {
    const oc_graph *graph = oc_model_graph(model);
    printf("IR version %" PRId64 "\n", model->ir_version);
    for (size_t i = 0; i < graph->imports.count; i++)
        oc_cli_print(stdout, "opset %" PRId64 " of %s", graph->imports.items[i].version,
                     domain_of(&graph->imports.items[i]));
    print_interface(&cli->arena, graph);
    printf("parameters: %" PRId64 " in %zu bytes\n", oc_count_parameters(model),
           oc_model_weight_bytes(model));
    if (model->roots.count > 1)
        printf("local functions: %zu\n", model->roots.count - 1);
    printf("nodes: %zu\n", oc_model_node_count(model));
    oc_operator_counts counts = oc_count_operators(&cli->arena, model, NULL);
    for (size_t i = 0; i < counts.count; i++)
        oc_cli_print(stdout, "%7zu %s%s", counts.items[i]->counts[0], counts.items[i]->name,
                     counts.items[i]->is_foreign ? " (foreign)" : "");
    oc_lines lines =
        oc_cli_flag(cli, OC_FLAG_GRAPH) ? oc_show_model(&cli->arena, model) : (oc_lines){0};
    for (size_t i = 0; i < lines.count; i++)
        oc_cli_print(stdout, "%s", lines.items[i]);
}

static oc_exit inspect(oc_cli *cli) {
    oc_model *model = oc_cli_load(cli, cli->operands.items[0]);
    if (!model)
        return oc_cli_fail(cli);
    if (oc_cli_flag(cli, OC_FLAG_JSON))
        oc_cli_print_json(summary_json(cli, model));
    else
        print_summary(cli, model);
    oc_model_free(model);
    return OC_EXIT_DONE;
}

const oc_command oc_inspect_command = {
    .name = "inspect",
    .operands = "MODEL",
    .help = "Show a model's opsets, interface, operators and size.",
    .fewest_operands = 1,
    .most_operands = 1,
    .flags = OC_TAKES(PLUGIN) | OC_TAKES(GRAPH) | OC_TAKES(JSON) | OC_TAKES(QUIET),
    .run = inspect,
};
