/* onnxclean run: the reference executor, from files to files. */
#include "base/map.h"
#include "cli/cli.h"
#include "io/npy.h"
#include "io/save.h"

#include <ctype.h>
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

/* The name cannot leave the folder, and is short enough for any file system. */
static const char *file_stem(oc_cli *cli, oc_map *taken, const char *name) {
    char *stem = oc_arena_format(&cli->arena, "value_%.200s", name);
    for (char *c = stem; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '-' && *c != '.')
            *c = '_';
    const char *unique = stem;
    for (size_t i = taken->count; oc_map_get(taken, unique); i++)
        unique = oc_arena_format(&cli->arena, "%s_%zu", stem, i);
    oc_map_put(&cli->arena, taken, unique, stem);
    return unique;
}

/* Results give away the model and the inputs. */
static oc_audience audience_of_results(const oc_cli *cli, const oc_model *model) {
    oc_audience audience = oc_model_audience(model);
    for (size_t i = 1; i < cli->operands.count; i++)
        oc_audience_narrow(&audience, cli->operands.items[i]);
    for (size_t i = 0; i < cli->arguments.count; i++)
        if (cli->arguments.items[i].flag == OC_FLAG_INPUT)
            oc_audience_narrow(&audience, cli->arguments.items[i].text);
    return audience;
}

/* The outputs from `first_inner` on are the inner values that were asked for. */
static bool save_outputs(oc_cli *cli, const oc_graph *graph, oc_datum **outputs,
                         size_t first_inner) {
    const char *folder = oc_cli_flag(cli, OC_FLAG_OUT)->text;
    const oc_argument *format = oc_cli_flag(cli, OC_FLAG_FORMAT);
    if (!make_folders(cli, folder))
        return false;
    oc_audience audience = audience_of_results(cli, oc_graph_model(graph));
    oc_map taken = {0};
    json_t *files = json_array();
    for (size_t i = 0; i < oc_graph_output_count(graph); i++) {
        const char *name = oc_value_name(oc_graph_output(graph, i));
        const char *stem = i < first_inner ? oc_arena_format(&cli->arena, "output_%zu", i)
                                           : file_stem(cli, &taken, name);
        const char *usual = i < first_inner || oc_npy_can_hold(outputs[i]) ? "npy" : "pb";
        const char *path =
            oc_arena_format(&cli->arena, "%s/%s.%s", folder, stem, format ? format->text : usual);
        if (!oc_datum_save_for(outputs[i], path, audience, &cli->error)) {
            json_decref(files);
            return oc_fail_within(&cli->error, "%s '%s'", i < first_inner ? "output" : "value",
                                  name);
        }
        json_array_append_new(
            files, json_pack("{so so}", "name", oc_json_text(name), "file", oc_json_text(path)));
        if (!oc_cli_flag(cli, OC_FLAG_QUIET) && !oc_cli_flag(cli, OC_FLAG_JSON))
            oc_cli_print(stdout, "%s: %s", path, name);
    }
    if (oc_cli_flag(cli, OC_FLAG_JSON))
        oc_cli_print_json(json_pack("{sO}", "files", files));
    json_decref(files);
    return true;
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
    for (size_t i = 0; i < cli->arguments.count; i++) {
        const oc_argument *given = &cli->arguments.items[i];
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

static bool run_model(oc_cli *cli, oc_model *model) {
    oc_graph *graph = oc_model_graph(model);
    size_t first_inner = oc_graph_output_count(graph);
    if (!expose_values(cli, graph))
        return false;
    oc_datum **inputs = OC_NEW_ARRAY(&cli->arena, oc_datum *, oc_graph_input_count(graph));
    oc_datum **outputs = OC_NEW_ARRAY(&cli->arena, oc_datum *, oc_graph_output_count(graph));
    bool ok = load_inputs(cli, model, inputs) && execute(cli, model, inputs, outputs);
    if (ok) {
        ok = save_outputs(cli, graph, outputs, first_inner);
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
    .flags = OC_TAKES(PLUGIN) | OC_TAKES(OUT) | OC_TAKES(FORMAT) | OC_TAKES(VALUE) |
             OC_TAKES(ALL_VALUES) | OC_TAKES(JSON) | OC_TAKES(INPUT) | OC_TAKES(SEED) |
             OC_TAKES_LIMITS | OC_TAKES(QUIET),
    .run = run,
};
