/* onnxclean run: the reference executor, from files to files. */
#include "cli.h"

static bool assign_named_files(oc_cli *cli, const oc_model *model, const char **paths) {
    for (const oc_argument *given = cli->arguments; given->text; given++) {
        size_t index = 0;
        if (given->flag != OC_FLAG_INPUT)
            continue;
        if (!oc_model_find_input(model, given->name, &index, &cli->error))
            return false;
        paths[index] = given->text;
    }
    return true;
}

/* The operands after the model go, in order, to the inputs that have nothing else. */
static bool assign_operands(oc_cli *cli, const oc_graph *graph, const char **paths) {
    size_t given = cli->operand_count - 1, needed = 0;
    char names[sizeof cli->error.message] = "";
    for (size_t i = 0; i < oc_graph_input_count(graph); i++) {
        const oc_value *input = oc_graph_input(graph, i);
        if (paths[i] || oc_value_initializer(input))
            continue;
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s'%s'",
                 needed ? ", " : ", for ", oc_value_name(input));
        if (++needed <= given)
            paths[i] = cli->operands[needed];
    }
    return given == needed ||
           oc_fail(&cli->error, OC_ERROR_USAGE, "got %zu input file%s, but the model needs %zu%s",
                   given, given == 1 ? "" : "s", needed, names);
}

static bool load_inputs(oc_cli *cli, const oc_model *model, const char **paths, oc_datum **inputs) {
    const oc_graph *graph = oc_model_graph(model);
    if (!assign_named_files(cli, model, paths) || !assign_operands(cli, graph, paths))
        return false;
    for (size_t i = 0; i < oc_graph_input_count(graph); i++)
        if (paths[i] && !(inputs[i] = oc_cli_load_input(cli, oc_graph_input(graph, i), paths[i])))
            return false;
    return true;
}

static bool execute(oc_cli *cli, oc_model *model, oc_datum **inputs, oc_datum **outputs) {
    const oc_argument *seed = oc_cli_flag(cli, OC_FLAG_SEED);
    const oc_argument *budget = oc_cli_flag(cli, OC_FLAG_LOOP_BUDGET);
    const oc_argument *work = oc_cli_flag(cli, OC_FLAG_WORK_BUDGET);
    const oc_argument *memory = oc_cli_flag(cli, OC_FLAG_MEMORY_LIMIT);
    oc_executor *executor = oc_executor_new(model);
    if (seed)
        oc_executor_set_seed(executor, (uint64_t)seed->integer);
    if (budget)
        oc_executor_set_loop_budget(executor, budget->integer);
    if (work)
        oc_executor_set_work_budget(executor, work->integer);
    if (memory)
        oc_executor_set_memory_limit(executor, memory->integer);
    oc_cli_show_progress(cli, "running");
    bool ok = oc_execute(executor, inputs, outputs, &cli->error);
    oc_cli_end_progress(cli);
    oc_executor_free(executor);
    return ok || oc_fail_within(&cli->error, "%s", cli->operands[0]);
}

static void expose_all(oc_graph *graph) {
    for (size_t i = 0; i < oc_graph_input_count(graph); i++)
        if (!oc_value_initializer(oc_graph_input(graph, i)))
            oc_graph_add_output(graph, oc_graph_input(graph, i));
    OC_FOR_NODES(node, graph)
        for (size_t i = 0; i < oc_node_output_count(node); i++)
            if (oc_node_output(node, i) && !oc_value_is_output(oc_node_output(node, i)))
                oc_graph_add_output(graph, oc_node_output(node, i));
}

static bool expose_values(oc_cli *cli, oc_graph *graph) {
    if (oc_cli_flag(cli, OC_FLAG_ALL_VALUES))
        expose_all(graph);
    for (const oc_argument *given = cli->arguments; given->text; given++) {
        if (given->flag != OC_FLAG_VALUE)
            continue;
        oc_value *value = oc_graph_find_value(graph, given->text);
        if (!value)
            return oc_fail(&cli->error, OC_ERROR_USAGE, "the main graph has no value '%s'%s",
                           given->text, oc_suggest_value(graph, given->text));
        if (!oc_value_is_output(value))
            oc_graph_add_output(graph, value);
    }
    return true;
}

static void release_all(oc_datum **data, size_t count) {
    for (size_t i = 0; i < count; i++)
        oc_datum_release(data[i]);
}

static bool run_model(oc_cli *cli, oc_model *model, const char *folder) {
    const oc_argument *format = oc_cli_flag(cli, OC_FLAG_FORMAT);
    oc_graph *graph = oc_model_graph(model);
    const char **paths = oc_cli_alloc(cli, oc_graph_input_count(graph), sizeof *paths);
    oc_output_files files = {folder, format ? format->text : NULL, oc_graph_output_count(graph),
                             paths};
    if (!expose_values(cli, graph))
        return false;
    oc_datum **inputs = oc_cli_alloc(cli, oc_graph_input_count(graph), sizeof(oc_datum *));
    oc_datum **outputs = oc_cli_alloc(cli, oc_graph_output_count(graph), sizeof(oc_datum *));
    bool ok = load_inputs(cli, model, paths, inputs) && execute(cli, model, inputs, outputs);
    if (ok) {
        ok = oc_save_outputs(&cli->out, model, outputs, files, &cli->error);
        release_all(outputs, oc_graph_output_count(graph));
    }
    release_all(inputs, oc_graph_input_count(graph));
    return ok;
}

oc_exit oc_cli_run(oc_cli *cli) {
    const oc_argument *folder = oc_cli_flag(cli, OC_FLAG_OUT);
    if (!folder || !*folder->text)
        oc_fail(&cli->error, OC_ERROR_USAGE, "say where the outputs go, with --out DIR");
    else if (oc_cli_load(cli, 0) && run_model(cli, cli->models[0], folder->text))
        return OC_EXIT_DONE;
    return oc_cli_fail(cli);
}
