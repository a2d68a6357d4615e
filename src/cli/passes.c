/* onnxclean passes: the passes and their options. */
#include "cli/cli.h"
#include "pipeline/options.h"

static json_t *option_json(const oc_option *option) {
    static const char *const kinds[] = {
        [OC_OPTION_BOOL] = "bool",      [OC_OPTION_INT] = "int",   [OC_OPTION_REAL] = "real",
        [OC_OPTION_CHOICE] = "choice",  [OC_OPTION_LIST] = "list", [OC_OPTION_OPERATORS] = "list",
        [OC_OPTION_ATTRIBUTES] = "list"};
    json_t *choices = option->choices ? json_array() : NULL;
    for (const char *const *choice = option->choices; choice && *choice; choice++)
        json_array_append_new(choices, oc_json_text(*choice));
    return json_pack("{so ss so* so so}", "name", oc_json_text(option->name), "kind",
                     kinds[option->kind], "choices", choices, "default",
                     oc_json_text(option->fallback), "help", oc_json_text(option->help));
}

static json_t *pass_json(const oc_pass *pass) {
    json_t *options = json_array();
    for (size_t i = 0; i < oc_count_options(pass->options); i++)
        json_array_append_new(options, option_json(&pass->options[i]));
    return json_pack("{ss so so}", "name", pass->name, "help", oc_json_text(pass->help), "options",
                     options);
}

static void describe(oc_cli *cli, const oc_pass *pass) {
    if (oc_cli_flag(cli, OC_FLAG_JSON)) {
        oc_cli_print_json(pass_json(pass));
        return;
    }
    oc_cli_print(stdout, "%s: %s", pass->name, pass->help);
    for (const oc_option *option = pass->options; option && option->name; option++) {
        oc_cli_print(stdout, "  %s (%s)", option->name, oc_option_describe(&cli->arena, option));
        oc_cli_print(stdout, "      %s", option->help);
    }
}

static void list(oc_cli *cli) {
    json_t *rows = oc_cli_flag(cli, OC_FLAG_JSON) ? json_array() : NULL;
    const oc_pass *pass = NULL;
    for (size_t i = 0; (pass = oc_registry_pass(cli->registry, i)); i++) {
        if (rows)
            json_array_append_new(rows, pass_json(pass));
        else
            oc_cli_print(stdout, "%-27s %s", pass->name, pass->help);
    }
    if (rows)
        oc_cli_print_json(rows);
}

static oc_exit passes(oc_cli *cli) {
    if (cli->operands.count == 0) {
        list(cli);
        return OC_EXIT_DONE;
    }
    const oc_pass *pass = oc_registry_find(cli->registry, cli->operands.items[0], &cli->error);
    if (!pass)
        return oc_cli_fail(cli);
    describe(cli, pass);
    return OC_EXIT_DONE;
}

const oc_command oc_passes_command = {
    .name = "passes",
    .operands = "[NAME]",
    .help = "List the passes, or show one with its options.",
    .most_operands = 1,
    .flags = OC_TAKES(PLUGIN) | OC_TAKES(JSON),
    .run = passes,
};
