/* A comparison, and the report of a run, as a few lines and as JSON. */
#include "pipeline/report.h"
#include "show/display.h"

#include <inttypes.h>
#include <math.h>

static const char *const verdict_names[] = {
    [OC_VERIFIED] = "verified", [OC_MISMATCH] = "mismatch", [OC_NOT_VERIFIED] = "not verified"};

const char *const oc_rename_kinds[] = {
    [OC_RENAMED_INPUT] = "input", [OC_RENAMED_OUTPUT] = "output", [OC_RENAMED_VALUE] = "value",
    [OC_RENAMED_NODE] = "node",   [OC_RENAMED_DIM] = "dimension",
};

static oc_verdict verdict_of(const oc_comparison *comparison) {
    return comparison ? oc_comparison_verdict(comparison) : OC_NOT_VERIFIED;
}

static const char *two_digits(oc_arena *arena, double number) {
    if (isinf(number))
        return "infinite";
    double unit = isnormal(number) ? pow(10, floor(log10(number)) - 1) : 1;
    return oc_format_real(arena, round(number / unit) * unit, true);
}

static const char *describe_checks(oc_arena *arena, const oc_ledger *ledger) {
    const char *noun = ledger->is_of_rewrites ? "rewrite" : "region";
    if (!ledger->unchecked)
        return oc_arena_format(arena, "%zu %s%s checked", ledger->checked, noun,
                               oc_plural(ledger->checked));
    size_t all = ledger->checked + ledger->unchecked;
    return oc_arena_format(arena, "%zu of %zu %s%s checked", ledger->checked, all, noun,
                           oc_plural(all));
}

const char *oc_verdict_line(oc_arena *arena, const oc_comparison *comparison, const char *reason) {
    oc_verdict verdict = verdict_of(comparison);
    oc_text line = {arena};
    oc_text_format(&line, "%s: ", verdict_names[verdict]);
    if (verdict == OC_VERIFIED)
        oc_text_format(&line, "largest error %s in %zu trial%s, %s%s",
                       two_digits(arena, oc_comparison_largest_error(comparison)),
                       comparison->trials.count, oc_plural(comparison->trials.count),
                       describe_checks(arena, &comparison->ledger), *reason ? "; " : "");
    oc_text_add(&line, reason);
    if (comparison && verdict == OC_NOT_VERIFIED)
        oc_text_format(&line, "; %s", describe_checks(arena, &comparison->ledger));
    return oc_text_string(&line);
}

static void show_verdict(const oc_display *display, const oc_comparison *comparison,
                         const char *reason) {
    static const oc_tone tones[] = {[OC_VERIFIED] = OC_TONE_GOOD,
                                    [OC_MISMATCH] = OC_TONE_BAD,
                                    [OC_NOT_VERIFIED] = OC_TONE_WARY};
    oc_arena arena = {0};
    oc_show_scores(display, comparison);
    oc_show_line(display, tones[verdict_of(comparison)], "%s",
                 oc_verdict_line(&arena, comparison, reason));
    oc_arena_clear(&arena);
}

void oc_show_scores(const oc_display *display, const oc_comparison *comparison) {
    for (size_t i = 0; comparison && comparison->is_on_samples && i < comparison->outputs.count;
         i++) {
        const oc_compared_value *output = &comparison->outputs.items[i];
        if (!output->scores.elements)
            continue;
        oc_arena arena = {0};
        oc_text text = {&arena};
        oc_text_add(&text, two_digits(&arena, output->scores.error));
        double cosine = oc_comparison_cosine(comparison, i);
        if (isfinite(cosine))
            oc_text_format(&text, ", cosine %s",
                           oc_format_real(&arena, round(cosine * 1e6) / 1e6, true));
        if (output->scores.rows)
            oc_text_format(&text, ", top-1 agrees in %" PRId64 " of %" PRId64,
                           output->scores.same_top, output->scores.rows);
        OC_SHOW(display, "output %s: largest error %s", output->name, text.bytes);
        oc_arena_clear(&arena);
    }
}

void oc_show_layers(const oc_display *display, const oc_comparison *comparison) {
    oc_arena arena = {0};
    for (size_t i = 0; comparison && i < comparison->layers.count; i++)
        OC_SHOW(display, "layer %s: largest error %s", comparison->layers.items[i].name,
                two_digits(&arena, comparison->layers.items[i].scores.error));
    oc_arena_clear(&arena);
}

static void show_changes(const oc_display *display, const oc_report *report) {
    oc_text text = {&(oc_arena){0}};
    for (size_t i = 0; i < report->passes.count; i++) {
        const oc_pass_record *record = report->passes.items[i];
        if (record->changed)
            oc_text_format(&text, "%s%s", text.size ? ", " : "", record->pass->name);
        if (record->changed && record->rewrites)
            oc_text_format(&text, " (%zu)", record->rewrites);
    }
    OC_SHOW(display, "changed: %s", text.size ? text.bytes : "nothing");
    oc_arena_clear(text.arena);
}

static void show_summary(const oc_display *display, const oc_report *report) {
    for (size_t i = 0; i < report->links.count; i++)
        OC_SHOW(display, "connected: %s -> %s", report->links.items[i].from,
                report->links.items[i].to);
    for (size_t i = 0; i < report->renames.count; i++) {
        const oc_rename *rename = &report->renames.items[i];
        if (rename->kind == OC_RENAMED_INPUT || rename->kind == OC_RENAMED_OUTPUT)
            OC_SHOW(display, "renamed %s: %s -> %s", oc_rename_kinds[rename->kind], rename->from,
                    rename->to);
    }
    if (!report->links.count || report->passes.count)
        show_changes(display, report);
    OC_SHOW(display, "nodes: %zu -> %zu", report->before.nodes, report->after.nodes);
    OC_SHOW(display, "weights: %zu -> %zu bytes", report->before.weight_bytes,
            report->after.weight_bytes);
    show_verdict(display, report->comparison, oc_report_reason(report));
}

static void add_line(void *text, oc_tone tone, const char *line) {
    (void)tone;
    oc_text_format(text, "%s\n", line);
}

char *oc_report_summary(const oc_report *report) {
    oc_text text = {&(oc_arena){0}};
    show_summary(&(oc_display){add_line, &text}, report);
    return oc_text_finish(&text);
}

static json_t *comparison_json(const oc_comparison *comparison, const char *reason) {
    json_t *outputs = json_array(), *trials = json_array(), *layers = json_array();
    const char *text = NULL;
    double error = 0;
    for (size_t i = 0; comparison && (text = oc_comparison_output(comparison, i, &error)); i++)
        json_array_append_new(outputs,
                              json_pack("{so so so so}", "name", oc_json_text(text),
                                        "largest_error", oc_json_real(error), "cosine",
                                        oc_json_real(oc_comparison_cosine(comparison, i)), "top_1",
                                        oc_json_real(oc_comparison_top_1(comparison, i))));
    for (size_t i = 0; comparison && (text = oc_comparison_layer(comparison, i, &error)); i++)
        json_array_append_new(layers, json_pack("{so so}", "name", oc_json_text(text),
                                                "largest_error", oc_json_real(error)));
    for (size_t i = 0; comparison && (text = oc_comparison_trial(comparison, i)); i++)
        json_array_append_new(trials, oc_json_text(text));
    oc_verdict verdict = verdict_of(comparison);
    error = verdict == OC_NOT_VERIFIED ? NAN : oc_comparison_largest_error(comparison);
    return json_pack(
        "{ss so so so so sI so}", "verdict", verdict_names[verdict], "reason", oc_json_text(reason),
        "largest_error", oc_json_real(error), "outputs", outputs, "trials", trials, "checked",
        (json_int_t)(comparison ? oc_comparison_checked(comparison) : 0), "layers", layers);
}

static json_t *size_json(oc_model_size size) {
    return json_pack("{sI sI}", "nodes", (json_int_t)size.nodes, "weight_bytes",
                     (json_int_t)size.weight_bytes);
}

static json_t *pass_json(const oc_pass_record *record) {
    return json_pack("{ss sb sI sI sf}", "name", record->pass->name, "changed", record->changed,
                     "runs", (json_int_t)record->runs, "rewrites", (json_int_t)record->rewrites,
                     "seconds", record->seconds);
}

static json_t *rename_json(const oc_rename *rename) {
    return json_pack("{ss so so}", "kind", oc_rename_kinds[rename->kind], "from",
                     oc_json_text(rename->from), "to", oc_json_text(rename->to));
}

static json_t *report_json(const oc_report *report) {
    json_t *passes = json_array(), *renames = json_array();
    for (size_t i = 0; i < report->passes.count; i++)
        json_array_append_new(passes, pass_json(report->passes.items[i]));
    json_t *notes = oc_json_texts(report->notes.items, report->notes.count);
    for (size_t i = 0; i < report->renames.count; i++)
        json_array_append_new(renames, rename_json(&report->renames.items[i]));
    json_t *verification = comparison_json(report->comparison, oc_report_reason(report));
    json_object_set_new(verification, "culprit", oc_json_text(report->culprit));
    json_object_set_new(verification, "seconds", json_real(report->verify_seconds));
    json_t *links = report->links.count ? json_array() : NULL;
    for (size_t i = 0; i < report->links.count; i++)
        json_array_append_new(links, json_pack("{so so}", "from",
                                               oc_json_text(report->links.items[i].from), "to",
                                               oc_json_text(report->links.items[i].to)));
    return json_pack("{ss so so so so so so so*}", "version", oc_version(), "before",
                     size_json(report->before), "after", size_json(report->after), "verification",
                     verification, "passes", passes, "notes", notes, "renames", renames,
                     "connections", links);
}

char *oc_report_json(const oc_report *report) {
    return oc_json_finish(report_json(report));
}

void oc_show_report(const oc_display *display, const oc_report *report) {
    if (display->is_json)
        oc_show_json(display, report_json(report));
    else if (!display->is_quiet)
        show_summary(display, report);
}

void oc_show_comparison(const oc_display *display, const oc_comparison *comparison) {
    if (display->is_json) {
        oc_show_json(display, comparison_json(comparison, oc_comparison_reason(comparison)));
    } else if (!display->is_quiet || verdict_of(comparison) != OC_VERIFIED) {
        oc_show_layers(display, display->is_verbose ? comparison : NULL);
        show_verdict(display, comparison, oc_comparison_reason(comparison));
    }
}
