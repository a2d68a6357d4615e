/* What a run did, as a few lines and as JSON. */
#include "pipeline/report.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const char *const verdict_names[] = {
    [OC_VERIFIED] = "verified", [OC_MISMATCH] = "mismatch", [OC_NOT_VERIFIED] = "not verified"};

const char *const oc_rename_kinds[] = {
    [OC_RENAMED_INPUT] = "input", [OC_RENAMED_OUTPUT] = "output", [OC_RENAMED_VALUE] = "value",
    [OC_RENAMED_NODE] = "node",   [OC_RENAMED_DIM] = "dimension",
};

void oc_report_free(oc_report *report) {
    if (!report)
        return;
    oc_model_free(report->rejected);
    oc_comparison_free(report->comparison);
    oc_arena_clear(&report->arena);
    free(report);
}

static oc_verdict verdict_of(const oc_comparison *comparison) {
    return comparison ? oc_comparison_verdict(comparison) : OC_NOT_VERIFIED;
}

oc_verdict oc_report_verdict(const oc_report *report) {
    return verdict_of(report->comparison);
}

const char *oc_report_reason(const oc_report *report) {
    if (report->blame)
        return report->blame;
    return report->comparison ? oc_comparison_reason(report->comparison) : "verification is off";
}

const char *oc_report_culprit(const oc_report *report) {
    return report->culprit;
}

const oc_comparison *oc_report_comparison(const oc_report *report) {
    return report->comparison;
}

bool oc_report_changed(const oc_report *report) {
    for (size_t i = 0; i < report->passes.count; i++)
        if (report->passes.items[i]->changed)
            return true;
    return false;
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
    oc_text_add(&line, oc_escape(arena, reason));
    if (comparison && verdict == OC_NOT_VERIFIED)
        oc_text_format(&line, "; %s", describe_checks(arena, &comparison->ledger));
    return oc_text_string(&line);
}

const char *oc_score_lines(oc_arena *arena, const oc_comparison *comparison) {
    oc_text text = {arena};
    for (size_t i = 0; comparison && comparison->is_on_samples && i < comparison->outputs.count;
         i++) {
        const oc_compared_value *output = &comparison->outputs.items[i];
        if (!output->scores.elements)
            continue;
        oc_text_format(&text, "output %s: largest error %s", oc_escape(arena, output->name),
                       two_digits(arena, output->scores.error));
        double cosine = oc_comparison_cosine(comparison, i);
        if (isfinite(cosine))
            oc_text_format(&text, ", cosine %s",
                           oc_format_real(arena, round(cosine * 1e6) / 1e6, true));
        if (output->scores.rows)
            oc_text_format(&text, ", top-1 agrees in %" PRId64 " of %" PRId64,
                           output->scores.same_top, output->scores.rows);
        oc_text_add(&text, "\n");
    }
    return oc_text_string(&text);
}

const char *oc_layer_lines(oc_arena *arena, const oc_comparison *comparison) {
    oc_text text = {arena};
    for (size_t i = 0; comparison && i < comparison->layers.count; i++)
        oc_text_format(&text, "layer %s: largest error %s\n",
                       oc_escape(arena, comparison->layers.items[i].name),
                       two_digits(arena, comparison->layers.items[i].scores.error));
    return oc_text_string(&text);
}

static void add_interface_renames(oc_text *text, const oc_report *report) {
    for (size_t i = 0; i < report->renames.count; i++) {
        const oc_rename *rename = &report->renames.items[i];
        if (rename->kind == OC_RENAMED_INPUT || rename->kind == OC_RENAMED_OUTPUT)
            oc_text_format(text, "renamed %s: %s -> %s\n", oc_rename_kinds[rename->kind],
                           oc_escape(text->arena, rename->from),
                           oc_escape(text->arena, rename->to));
    }
}

static void add_changes(oc_text *text, const oc_report *report) {
    const char *separator = "changed: ";
    for (size_t i = 0; i < report->passes.count; i++) {
        const oc_pass_record *record = report->passes.items[i];
        if (!record->changed)
            continue;
        oc_text_format(text, "%s%s", separator, record->pass->name);
        if (record->rewrites)
            oc_text_format(text, " (%zu)", record->rewrites);
        separator = ", ";
    }
    oc_text_add(text, oc_report_changed(report) ? "\n" : "changed: nothing\n");
}

char *oc_report_summary(const oc_report *report) {
    oc_arena arena = {0};
    oc_text text = {&arena};
    add_interface_renames(&text, report);
    add_changes(&text, report);
    oc_text_format(&text, "nodes: %zu -> %zu\n", report->before.nodes, report->after.nodes);
    oc_text_format(&text, "weights: %zu -> %zu bytes\n", report->before.weight_bytes,
                   report->after.weight_bytes);
    oc_text_format(&text, "%s%s\n", oc_score_lines(&arena, report->comparison),
                   oc_verdict_line(&arena, report->comparison, oc_report_reason(report)));
    char *summary = memcpy(oc_alloc(text.size + 1), text.bytes, text.size);
    oc_arena_clear(&arena);
    return summary;
}

json_t *oc_comparison_json(const oc_comparison *comparison, const char *reason) {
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

char *oc_report_json(const oc_report *report) {
    json_t *passes = json_array(), *renames = json_array();
    for (size_t i = 0; i < report->passes.count; i++)
        json_array_append_new(passes, pass_json(report->passes.items[i]));
    json_t *notes = oc_json_texts(report->notes.items, report->notes.count);
    for (size_t i = 0; i < report->renames.count; i++)
        json_array_append_new(renames, rename_json(&report->renames.items[i]));
    json_t *verification = oc_comparison_json(report->comparison, oc_report_reason(report));
    json_object_set_new(verification, "culprit", oc_json_text(report->culprit));
    json_object_set_new(verification, "seconds", json_real(report->verify_seconds));
    return oc_json_finish(json_pack("{ss so so so so so so}", "version", oc_version(), "before",
                                    size_json(report->before), "after", size_json(report->after),
                                    "verification", verification, "passes", passes, "notes", notes,
                                    "renames", renames));
}
