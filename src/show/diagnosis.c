/* A model's defects, and an importer's findings with their cures. */
#include "importers/findings.h"
#include "show/display.h"

static void show_finding(const oc_display *display, const oc_importer_finding *finding) {
    OC_SHOW(display, "%s", finding->text);
    if (finding->options || finding->rule->effect != OC_EFFECT_CAUTION)
        OC_SHOW(display, "  cure: %s%s", finding->options ? finding->options : "none",
                finding->cure == OC_CURE_PARTIAL ? ", but not everywhere" : "");
    for (size_t i = 0; display->is_verbose && i < finding->places.count; i++)
        OC_SHOW(display, "    %s", finding->places.items[i].description);
}

/* With its version, if it has one. */
static const char *target_text(oc_arena *arena, const oc_profile *profile) {
    const char *version = oc_profile_version(profile);
    return oc_arena_format(arena, "%s%s%s", profile->name, version ? " " : "",
                           oc_or_empty(version));
}

static void show_prognosis(const oc_display *display, const oc_diagnosis *d, const char *title) {
    size_t faults = oc_count_faults(&d->findings), past = 0;
    size_t left = oc_count_faults(&d->prognosis.remaining);
    for (size_t i = 0; i < faults; i++)
        past += d->findings.items[i]->rule->is_past;
    oc_text start = {&(oc_arena){0}};
    oc_text_format(&start, "%s: %zu finding%s for %s", title, faults - past,
                   oc_plural(faults - past), target_text(start.arena, d->profile));
    if (past > 0)
        oc_text_format(&start, " and %zu for older versions", past);
    oc_text_format(&start, "; '%s'", d->prognosis.options);
    if (d->prognosis.failure)
        OC_SHOW(display, "%s stops: %s", start.bytes, d->prognosis.failure);
    else if (left == 0)
        OC_SHOW(display, "%s leaves none", start.bytes);
    else
        OC_SHOW(display, "%s leaves %zu:", start.bytes, left);
    for (size_t i = 0; i < left; i++)
        OC_SHOW(display, "  %s", d->prognosis.remaining.items[i]->text);
    oc_arena_clear(start.arena);
}

static void show_lines(const oc_display *display, const oc_diagnosis *d, const char *title) {
    for (size_t i = 0; i < d->notes.count; i++)
        oc_show_line(display, OC_TONE_NOTE, "%s", d->notes.items[i]);
    for (size_t i = 0; i < d->defects.count; i++)
        OC_SHOW(display, "%s: %s", title, d->defects.items[i]);
    size_t faults = oc_count_faults(&d->findings);
    for (size_t i = 0; i < (display->is_quiet ? faults : d->findings.count); i++)
        show_finding(display, d->findings.items[i]);
    oc_arena arena = {0};
    if (faults > 0)
        show_prognosis(display, d, title);
    else if (d->profile && !display->is_quiet)
        OC_SHOW(display, "%s: no findings for %s", title, target_text(&arena, d->profile));
    else if (d->defects.count == 0 && !display->is_quiet)
        OC_SHOW(display, "%s: valid", title);
    oc_arena_clear(&arena);
}

static json_t *finding_json(const oc_importer_finding *finding) {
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

static json_t *prognosis_json(const oc_prognosis *prognosis) {
    json_t *remaining = json_array();
    for (size_t i = 0; i < prognosis->remaining.count; i++)
        json_array_append_new(remaining, finding_json(prognosis->remaining.items[i]));
    return json_pack("{so so so}", "options", oc_json_text(prognosis->options), "failure",
                     oc_json_text(prognosis->failure), "remaining", remaining);
}

static json_t *importer_json(const oc_diagnosis *d) {
    json_t *findings = json_array();
    for (size_t i = 0; i < d->findings.count; i++) {
        const oc_importer_finding *finding = d->findings.items[i];
        json_t *json = finding_json(finding);
        json_object_set_new(json, "cure", oc_json_text(finding->options));
        json_object_set_new(json, "cure_is_partial",
                            json_boolean(finding->cure == OC_CURE_PARTIAL));
        json_array_append_new(findings, json);
    }
    return json_pack("{so so sb so so}", "name", oc_json_text(d->profile->name), "version",
                     oc_json_text(oc_profile_version(d->profile)), "accepted",
                     oc_count_faults(&d->findings) == 0, "findings", findings, "pipeline",
                     d->findings.count ? prognosis_json(&d->prognosis) : json_null());
}

static json_t *diagnosis_json(const oc_diagnosis *d) {
    return json_pack("{sb so so so*}", "valid", d->defects.count == 0, "findings",
                     oc_json_texts(d->defects.items, d->defects.count), "notes",
                     oc_json_texts(d->notes.items, d->notes.count), "importer",
                     d->profile ? importer_json(d) : NULL);
}

void oc_show_diagnosis(const oc_display *display, const oc_diagnosis *diagnosis,
                       const char *title) {
    if (display->is_json)
        oc_show_json(display, diagnosis_json(diagnosis));
    else
        show_lines(display, diagnosis, title);
}
