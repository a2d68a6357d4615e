/* onnxclean run: the reference executor, from files to files. */
#include "cli/cli.h"

#include <errno.h>
#include <sys/stat.h>

static bool assign_named_files(oc_cli *cli, const oc_model *model, const char **paths) {
    for (size_t i = 0; i < cli->arguments.count; i++) {
        const oc_argument *given = &cli->arguments.items[i];
        size_t index = 0;
        if (given->flag != OC_FLAG_INPUT)
            continue;
        if (!oc_cli_find_input(cli, model, given->name, &index))
            return false;
        paths[index] = given->text;
    }
    return true;
}

/* The operands after the model go, in order, to the inputs that have nothing else. */
static bool assign_operands(oc_cli *cli, const oc_graph *graph, const char **paths) {
    size_t given = cli->operands.count - 1, needed = 0;
    oc_text names = {&cli->arena};
    for (size_t i = 0; i < oc_graph_input_count(graph); i++) {
        const oc_value *input = oc_graph_input(graph, i);
        if (paths[i] || oc_value_initializer(input))
            continue;
        oc_text_format(&names, "%s'%s'", needed ? ", " : ", for ", oc_value_name(input));
        if (++needed <= given)
            paths[i] = cli->operands.items[needed];
    }
    return given == needed ||
           oc_fail(&cli->error, OC_ERROR_USAGE, "got %zu input file%s, but the model needs %zu%s",
                   given, oc_plural(given), needed, oc_text_string(&names));
}

static bool load_inputs(oc_cli *cli, const oc_model *model, oc_datum **inputs) {
    const oc_graph *graph = oc_model_graph(model);
    size_t count = oc_graph_input_count(graph);
    const char **paths = OC_NEW_ARRAY(&cli->arena, const char *, count);
    if (!assign_named_files(cli, model, paths) || !assign_operands(cli, graph, paths))
        return false;
    for (size_t i = 0; i < count; i++)
        if (paths[i] && !(inputs[i] = oc_cli_load_input(cli, model, i, paths[i])))
            return false;
    return true;
}

static bool execute(oc_cli *cli, oc_model *model, oc_datum **inputs, oc_datum **outputs) {
    const oc_argument *seed = oc_cli_flag(cli, OC_FLAG_SEED);
    const oc_argument *budget = oc_cli_flag(cli, OC_FLAG_LOOP_BUDGET);
    oc_executor *executor = oc_executor_new(model);
    if (seed)
        oc_executor_set_seed(executor, (uint64_t)seed->integer);
    if (budget)
        oc_executor_set_loop_budget(executor, budget->integer);
    bool ok = oc_execute(executor, inputs, outputs, &cli->error);
    oc_executor_free(executor);
    return ok || oc_fail_within(&cli->error, "%s", cli->operands.items[0]);
}

static bool make_folders(oc_cli *cli, const char *path) {
    for (size_t end = 1; end <= strlen(path); end++) {
        if (path[end] && path[end] != '/')
            continue;
        const char *folder = oc_arena_substring(&cli->arena, path, end);
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return oc_fail(&cli->error, OC_ERROR_FILE, "cannot make the folder %s: %s", folder,
                           strerror(errno));
    }
    return true;
}

static bool save_outputs(oc_cli *cli, const oc_graph *graph, oc_datum **outputs) {
    const char *folder = oc_cli_flag(cli, OC_FLAG_OUT)->text;
    const oc_argument *format = oc_cli_flag(cli, OC_FLAG_FORMAT);
    if (!make_folders(cli, folder))
        return false;
    for (size_t i = 0; i < oc_graph_output_count(graph); i++) {
        const char *name = oc_value_name(oc_graph_output(graph, i));
        const char *path = oc_arena_format(&cli->arena, "%s/output_%zu.%s", folder, i,
                                           format ? format->text : "npy");
        if (!oc_datum_save(outputs[i], path, &cli->error))
            return oc_fail_within(&cli->error, "output '%s'", name);
        if (!oc_cli_flag(cli, OC_FLAG_QUIET))
            oc_cli_print(stdout, "%s: %s", path, name);
    }
    return true;
}

static void release_all(oc_datum **data, size_t count) {
    for (size_t i = 0; i < count; i++)
        oc_datum_release(data[i]);
}

static bool run_model(oc_cli *cli, oc_model *model) {
    const oc_graph *graph = oc_model_graph(model);
    oc_datum **inputs = OC_NEW_ARRAY(&cli->arena, oc_datum *, oc_graph_input_count(graph));
    oc_datum **outputs = OC_NEW_ARRAY(&cli->arena, oc_datum *, oc_graph_output_count(graph));
    bool ok = load_inputs(cli, model, inputs) && execute(cli, model, inputs, outputs);
    if (ok) {
        ok = save_outputs(cli, graph, outputs);
        release_all(outputs, oc_graph_output_count(graph));
    }
    release_all(inputs, oc_graph_input_count(graph));
    return ok;
}

static oc_exit run(oc_cli *cli) {
    const oc_argument *folder = oc_cli_flag(cli, OC_FLAG_OUT);
    if (!folder || !*folder->text) {
        oc_fail(&cli->error, OC_ERROR_USAGE, "say where the outputs go, with --out DIR");
        return oc_cli_fail(cli);
    }
    oc_model *model = oc_cli_load(cli, cli->operands.items[0]);
    bool ok = model && run_model(cli, model);
    oc_model_free(model);
    return ok ? OC_EXIT_DONE : oc_cli_fail(cli);
}

const oc_command oc_run_command = {
    .name = "run",
    .operands = "MODEL [INPUT.npy|.pb ...] --out DIR",
    .help = "Run a model on the reference executor.",
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .flags = OC_TAKES(OUT) | OC_TAKES(FORMAT) | OC_TAKES(INPUT) | OC_TAKES(SEED) |
             OC_TAKES(LOOP_BUDGET) | OC_TAKES(QUIET),
    .run = run,
};
