/* onnxclean check: whether a model is valid as it stands, and whether its nodes can run. */
#include "cli/cli.h"

typedef OC_VECTOR(const char *) lines;

/* The loader's notes on what ONNX's checker rejects. A test holds each against that checker. */
static bool is_rejected_by_onnx(const char *note) {
    static const char *const marks[] = {
        "sorted the nodes of",     "gave a type to",           "gave a name to",
        "added an Identity for",   "is used but not imported", "is not cut short",
        "is not among the inputs", "ONNX has no operator",
    };
    for (size_t i = 0; i < OC_COUNT(marks); i++)
        if (strstr(note, marks[i]))
            return true;
    return false;
}

static json_t *lines_json(const lines *texts) {
    json_t *array = json_array();
    for (size_t i = 0; i < texts->count; i++)
        json_array_append_new(array, oc_json_text(texts->items[i]));
    return array;
}

static void show(const oc_cli *cli, const lines *findings, const lines *notes) {
    const char *path = cli->operands.items[0];
    if (oc_cli_flag(cli, OC_FLAG_JSON)) {
        oc_cli_print_json(json_pack("{sb so so}", "valid", findings->count == 0, "findings",
                                    lines_json(findings), "notes", lines_json(notes)));
        return;
    }
    for (size_t i = 0; i < notes->count; i++)
        oc_cli_note(cli, notes->items[i]);
    for (size_t i = 0; i < findings->count; i++)
        oc_cli_print(stdout, "%s: %s", path, findings->items[i]);
    if (findings->count == 0 && !oc_cli_flag(cli, OC_FLAG_QUIET))
        oc_cli_print(stdout, "%s: valid", path);
}

static oc_exit check(oc_cli *cli) {
    oc_model *model = oc_model_load(cli->operands.items[0], &cli->error);
    if (!model)
        return oc_cli_fail(cli);
    oc_model_use_operators(model, cli->registry);
    bool is_sound = oc_model_validate(model, &cli->error) && oc_model_infer(model, &cli->error);
    lines findings = {0}, notes = {0};
    const char *note = NULL;
    for (size_t i = 0; (note = oc_model_note(model, i)); i++) {
        lines *list = is_rejected_by_onnx(note) ? &findings : &notes;
        OC_PUSH(&cli->arena, *list, note);
    }
    if (!is_sound)
        OC_PUSH(&cli->arena, findings, cli->error.message);
    show(cli, &findings, &notes);
    oc_model_free(model);
    return findings.count ? OC_EXIT_FOUND : OC_EXIT_DONE;
}

const oc_command oc_check_command = {
    .name = "check",
    .operands = "MODEL",
    .help = "Validate a model and infer its types.",
    .fewest_operands = 1,
    .most_operands = 1,
    .flags = OC_TAKES(PLUGIN) | OC_TAKES(JSON) | OC_TAKES(QUIET),
    .run = check,
};
