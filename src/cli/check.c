/* onnxclean check: whether a model is valid as it stands, can run, and suits an importer. */
#include "cli/check_for.h"
#include "ir/graph.h"

typedef OC_VECTOR(const char *) lines;

static void show(oc_cli *cli, const lines *findings, const lines *notes,
                 const oc_diagnosis *diagnosis) {
    const char *path = cli->operands.items[0];
    if (oc_cli_flag(cli, OC_FLAG_JSON)) {
        oc_cli_print_json(
            json_pack("{sb so so so*}", "valid", findings->count == 0, "findings",
                      oc_json_texts(findings->items, findings->count), "notes",
                      oc_json_texts(notes->items, notes->count), "importer",
                      diagnosis->profile ? oc_cli_diagnosis_json(cli, diagnosis) : NULL));
        return;
    }
    for (size_t i = 0; i < notes->count; i++)
        oc_cli_note(cli, notes->items[i]);
    for (size_t i = 0; i < findings->count; i++)
        oc_cli_print(stdout, "%s: %s", path, findings->items[i]);
    if (diagnosis->profile)
        oc_cli_print_diagnosis(cli, diagnosis);
    else if (findings->count == 0 && !oc_cli_flag(cli, OC_FLAG_QUIET))
        oc_cli_print(stdout, "%s: valid", path);
}

/* `profile` may be NULL. */
static oc_exit check_model(oc_cli *cli, oc_model *model, const oc_profile *profile) {
    oc_model_use_operators(model, cli->registry);
    bool is_sound = oc_model_validate(model, &cli->error) && oc_model_infer(model, &cli->error);
    lines findings = {0}, notes = {0};
    for (size_t i = 0; i < model->notes.count; i++) {
        lines *list = model->notes.items[i].is_defect ? &findings : &notes;
        OC_PUSH(&cli->arena, *list, model->notes.items[i].text);
    }
    if (profile && oc_profile_is_outdated(profile))
        OC_PUSH(&cli->arena, notes,
                oc_arena_format(&cli->arena, "the newest %s that is known is %s", profile->name,
                                profile->described));
    if (!is_sound)
        OC_PUSH(&cli->arena, findings, cli->error.message);
    oc_diagnosis diagnosis = {0};
    if (is_sound && profile)
        diagnosis = oc_cli_diagnose(cli, profile, model);
    show(cli, &findings, &notes, &diagnosis);
    return findings.count || oc_count_faults(&diagnosis.findings) ? OC_EXIT_FOUND : OC_EXIT_DONE;
}

static oc_exit check(oc_cli *cli) {
    const oc_argument *importer = oc_cli_flag(cli, OC_FLAG_FOR);
    if (!importer && oc_cli_sizing_pass(cli)) {
        oc_fail(&cli->error, OC_ERROR_USAGE, "'--dim' and '--shape' need '--for'");
        return oc_cli_fail(cli);
    }
    oc_profile *profile = importer ? oc_profile_open(importer->text, &cli->error) : NULL;
    if (importer && !profile)
        return oc_cli_fail(cli);
    oc_model *model = oc_model_load(cli->operands.items[0], &cli->error);
    oc_exit status = model ? check_model(cli, model, profile) : oc_cli_fail(cli);
    oc_model_free(model);
    oc_profile_free(profile);
    return status;
}

const oc_command oc_check_command = {
    .name = "check",
    .operands = "MODEL",
    .help = "Validate a model, and say what an importer will refuse or compute wrongly.",
    .fewest_operands = 1,
    .most_operands = 1,
    .flags = OC_TAKES(PLUGIN) | OC_TAKES(FOR) | OC_TAKES(DIM) | OC_TAKES(SHAPE) | OC_TAKES(JSON) |
             OC_TAKES(QUIET) | OC_TAKES(VERBOSE),
    .run = check,
};
