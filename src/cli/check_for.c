/* onnxclean check --for: an importer's findings and their cures, as text and as JSON. */
#include "cli/check_for.h"

static oc_sizing given_sizing(oc_cli *cli) {
    oc_text options = {&cli->arena};
    for (size_t i = 0; i < cli->arguments.count; i++) {
        const oc_argument *given = &cli->arguments.items[i];
        if (given->flag == OC_FLAG_DIM || given->flag == OC_FLAG_SHAPE)
            oc_text_format(&options, "%s--%s %s=%s", options.size ? " " : "",
                           given->flag == OC_FLAG_DIM ? "dim" : "shape", given->name, given->text);
    }
    return (oc_sizing){oc_cli_sizing_pass(cli), options.bytes};
}

oc_diagnosis oc_cli_diagnose(oc_cli *cli, const oc_profile *profile, oc_model *model) {
    oc_diagnosis diagnosis = {profile, oc_find_faults(&cli->arena, profile, model)};
    if (diagnosis.findings.count > 0)
        diagnosis.prognosis =
            oc_find_cures(&cli->arena, profile, model, &diagnosis.findings, given_sizing(cli));
    return diagnosis;
}

static const char *options(oc_cli *cli, const oc_diagnosis *diagnosis, bool with_sizes) {
    const char *sizes = with_sizes ? diagnosis->prognosis.size_options : NULL;
    return oc_arena_format(&cli->arena, "-p %s%s%s", diagnosis->profile->name, sizes ? " " : "",
                           oc_or_empty(sizes));
}

/* The options that cure it in whole or in part, or NULL. */
static const char *cure_of(oc_cli *cli, const oc_diagnosis *diagnosis, const oc_finding *finding) {
    if (finding->cure == OC_CURE_NONE)
        return NULL;
    return options(cli, diagnosis, finding->cure != OC_CURE_PIPELINE);
}

static void print_finding(oc_cli *cli, const oc_diagnosis *diagnosis, const oc_finding *finding) {
    oc_cli_print(stdout, "%s", oc_finding_text(&cli->arena, diagnosis->profile, finding));
    const char *cure = cure_of(cli, diagnosis, finding);
    if (cure)
        oc_cli_print(stdout, "  cure: %s%s", cure,
                     finding->cure == OC_CURE_PARTIAL ? ", but not everywhere" : "");
    else if (finding->rule->effect != OC_EFFECT_CAUTION)
        oc_cli_print(stdout, "  cure: none");
    for (size_t i = 0; oc_cli_flag(cli, OC_FLAG_VERBOSE) && i < finding->places.count; i++)
        oc_cli_print(stdout, "    %s", finding->places.items[i].description);
}

static const char *tally(oc_cli *cli, const oc_diagnosis *diagnosis, size_t faults) {
    size_t past = 0;
    for (size_t i = 0; i < faults; i++)
        past += diagnosis->findings.items[i]->rule->is_past;
    oc_text text = {&cli->arena};
    oc_text_format(&text, "%zu finding%s for %s %s", faults - past, oc_plural(faults - past),
                   diagnosis->profile->name, oc_profile_version(diagnosis->profile));
    if (past > 0)
        oc_text_format(&text, " and %zu for older versions", past);
    return oc_text_string(&text);
}

static void print_prognosis(oc_cli *cli, const oc_diagnosis *diagnosis, size_t faults) {
    const oc_prognosis *prognosis = &diagnosis->prognosis;
    size_t left = oc_count_faults(&prognosis->remaining);
    const char *start =
        oc_arena_format(&cli->arena, "%s: %s; '%s'", cli->operands.items[0],
                        tally(cli, diagnosis, faults), options(cli, diagnosis, true));
    if (prognosis->failure)
        oc_cli_print(stdout, "%s stops: %s", start, prognosis->failure);
    else if (left == 0)
        oc_cli_print(stdout, "%s leaves none", start);
    else
        oc_cli_print(stdout, "%s leaves %zu:", start, left);
    for (size_t i = 0; i < left; i++)
        oc_cli_print(
            stdout, "  %s",
            oc_finding_text(&cli->arena, diagnosis->profile, prognosis->remaining.items[i]));
}

void oc_cli_print_diagnosis(oc_cli *cli, const oc_diagnosis *diagnosis) {
    size_t faults = oc_count_faults(&diagnosis->findings);
    bool is_quiet = oc_cli_flag(cli, OC_FLAG_QUIET);
    for (size_t i = 0; i < (is_quiet ? faults : diagnosis->findings.count); i++)
        print_finding(cli, diagnosis, diagnosis->findings.items[i]);
    if (faults > 0)
        print_prognosis(cli, diagnosis, faults);
    else if (!is_quiet)
        oc_cli_print(stdout, "%s: no findings for %s %s", cli->operands.items[0],
                     diagnosis->profile->name, oc_profile_version(diagnosis->profile));
}

static json_t *finding_json(const oc_finding *finding) {
    const oc_importer_rule *rule = finding->rule;
    json_t *places = json_array();
    for (size_t i = 0; i < finding->places.count; i++) {
        const oc_place *place = &finding->places.items[i];
        json_array_append_new(places, json_pack("{so so so}", "name", oc_json_text(place->name),
                                                "op_type", oc_json_text(place->op_type), "text",
                                                oc_json_text(place->description)));
    }
    return json_pack("{ss so ss? ss? ss? ss so}", "effect", oc_effect_names[rule->effect], "reason",
                     oc_json_text(finding->reason), "advice", rule->advice, "since", rule->since,
                     "until", rule->until, "about", oc_about_names[rule->about], "places", places);
}

static json_t *prognosis_json(oc_cli *cli, const oc_diagnosis *diagnosis) {
    const oc_prognosis *prognosis = &diagnosis->prognosis;
    if (diagnosis->findings.count == 0)
        return json_null();
    json_t *remaining = json_array();
    for (size_t i = 0; i < prognosis->remaining.count; i++)
        json_array_append_new(remaining, finding_json(prognosis->remaining.items[i]));
    return json_pack("{so so so}", "options", oc_json_text(options(cli, diagnosis, true)),
                     "failure", oc_json_text(prognosis->failure), "remaining", remaining);
}

json_t *oc_cli_diagnosis_json(oc_cli *cli, const oc_diagnosis *diagnosis) {
    json_t *findings = json_array();
    for (size_t i = 0; i < diagnosis->findings.count; i++) {
        const oc_finding *finding = diagnosis->findings.items[i];
        json_t *json = finding_json(finding);
        json_object_set_new(json, "cure", oc_json_text(cure_of(cli, diagnosis, finding)));
        json_object_set_new(json, "cure_is_partial",
                            json_boolean(finding->cure == OC_CURE_PARTIAL));
        json_array_append_new(findings, json);
    }
    return json_pack("{ss so sb so so}", "name", diagnosis->profile->name, "version",
                     oc_json_text(oc_profile_version(diagnosis->profile)), "accepted",
                     oc_count_faults(&diagnosis->findings) == 0, "findings", findings, "pipeline",
                     prognosis_json(cli, diagnosis));
}
