/* Runs a pipeline on a clone of a model, and has the result verified against the original. */
#include "importers/profile.h"
#include "onnxclean/plugin.h"
#include "pipeline/pipeline.h"
#include "pipeline/report.h"

#include <string.h>
#include <time.h>

/* Counted over the whole run, so that nested repeats cannot multiply. */
enum { MOST_ROUNDS = 100 };

typedef struct {
    const oc_pipeline *pipeline;
    oc_verify_mode mode;
    oc_message_handler *handler;
    oc_model *original, *model;
    oc_report *report;
    size_t *settled; /* by invocation: 1 + the revision at which it has nothing left to do */
    size_t *rounds;  /* by step */
    oc_map *vetoes;  /* by invocation */
    size_t rewrites;
    oc_audit audit;
    const oc_pass *running;
    oc_text recent; /* the passes and rules that have rewritten something in a last round */
    oc_error *error;
} runner;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

OC_PRINTF(3, 4) static void tell(runner *r, oc_message_kind kind, const char *format, ...) {
    if (!r->handler)
        return;
    oc_arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    r->handler(r->pipeline->handler_context, kind, oc_arena_vformat(&arena, format, arguments));
    va_end(arguments);
    oc_arena_clear(&arena);
}

static void note(void *context, const char *text) {
    runner *r = context;
    oc_report *report = r->report;
    if (!oc_add_name(&report->arena, &report->noted, text))
        return;
    OC_PUSH(&report->arena, report->notes, oc_arena_string(&report->arena, text));
    tell(r, OC_MESSAGE_NOTE, "%s", text);
}

static void declined(void *context, const oc_node *node, const char *reason) {
    runner *r = context;
    if (node)
        tell(r, OC_MESSAGE_DECLINED, "%s leaves %s: %s", r->running->name, oc_node_describe(node),
             reason);
    else
        tell(r, OC_MESSAGE_DECLINED, "%s: %s", r->running->name, reason);
}

static void take_model_notes(runner *r, const oc_model *model) {
    for (size_t i = 0; oc_model_note(model, i); i++)
        note(r, oc_model_note(model, i));
}

static bool answers_to(const char *name, oc_suggestion *wanted) {
    if (!name || !*name)
        return false;
    oc_suggestion_consider(wanted, name);
    return oc_same(name, wanted->typed);
}

static bool mark_kept(runner *r, const char *name) {
    oc_suggestion wanted = {.typed = name};
    bool found = false;
    OC_FOR_ALL_NODES(node, r->model) {
        bool is_meant = answers_to(node->name, &wanted);
        for (size_t i = 0; i < node->outputs.count; i++)
            if (node->outputs.items[i])
                is_meant |= answers_to(oc_value_name(node->outputs.items[i]), &wanted);
        node->is_kept |= is_meant;
        found |= is_meant;
    }
    return found || oc_fail(r->error, OC_ERROR_USAGE, "there is no node '%s' to keep%s", name,
                            oc_suggestion_text(&r->report->arena, &wanted));
}

static bool has_mismatch(const runner *r) {
    return oc_report_verdict(r->report) == OC_MISMATCH;
}

static bool may_go_on(const runner *r) {
    return oc_may_go_on(r->original->cancellation, r->error);
}

static bool compare(runner *r) {
    oc_report *report = r->report;
    double start = now();
    tell(r, OC_MESSAGE_PROGRESS, "comparing with the original");
    oc_comparison_free(report->comparison);
    report->comparison =
        oc_confirm(r->pipeline->verifier, r->original, r->model, r->audit.ledger, r->error);
    double seconds = now() - start;
    report->verify_seconds += seconds;
    if (report->comparison)
        tell(r, OC_MESSAGE_PROGRESS, "compared with the original in %.0f ms", seconds * 1e3);
    return may_go_on(r) && report->comparison;
}

static void blame(oc_report *report, const char *pass, const char *reason) {
    report->culprit = pass;
    report->blame = oc_arena_format(&report->arena, "after pass %s, %s", pass, reason);
}

static void forget_copy(runner *r) {
    oc_model_free(r->audit.before);
    r->audit.before = NULL;
}

static void work_on(runner *r, oc_model *model) {
    model->cancellation = r->original->cancellation;
    r->model = model;
    memset(r->settled, 0, r->pipeline->invocations.count * sizeof *r->settled);
    forget_copy(r);
}

static oc_model *copy_of(const oc_model *model) {
    oc_model *copy = oc_model_clone(model);
    copy->folding_work = model->folding_work;
    copy->cancellation = model->cancellation;
    return copy;
}

/* A pass is not blamed for a fault that it was handed. */
static bool validate(runner *r) {
    return oc_model_validate(r->model, r->error) ||
           (oc_model_validate(r->original, r->error) &&
            oc_fail_within(r->error, "pass %s left the model invalid", r->running->name));
}

/* Returns whether the pass's work stands, right or wrong. If not, it has been taken back. */
static bool audit(runner *r, const oc_invocation *invocation, const oc_record *record) {
    const char *name = invocation->pass->name;
    double start = now();
    oc_ruling ruling = oc_audit_pass(&r->audit, name, r->model, record, &r->vetoes[invocation->id]);
    r->report->verify_seconds += now() - start;
    if (ruling == OC_PASS_TO_REDO) {
        oc_model_free(r->model);
        work_on(r, copy_of(r->audit.before));
    } else if (ruling == OC_PASS_IS_WRONG) {
        oc_comparison_free(r->report->comparison);
        r->report->comparison = r->audit.mismatch;
        blame(r->report, name, oc_comparison_reason(r->audit.mismatch));
    }
    forget_copy(r);
    return ruling != OC_PASS_TO_REDO;
}

static bool compare_after_pass(runner *r) {
    if (r->mode != OC_VERIFY_EACH || has_mismatch(r))
        return true;
    if (!compare(r))
        return false;
    if (has_mismatch(r))
        blame(r->report, r->running->name, oc_comparison_reason(r->report->comparison));
    return true;
}

static oc_pass_record *record_of(oc_report *report, const oc_pass *pass) {
    for (size_t i = 0; i < report->passes.count; i++)
        if (report->passes.items[i]->pass == pass)
            return report->passes.items[i];
    oc_pass_record *record = OC_NEW(&report->arena, oc_pass_record);
    record->pass = pass;
    OC_PUSH(&report->arena, report->passes, record);
    return record;
}

static bool is_skipped(void *context, const oc_pass *pass) {
    const oc_pipeline *pipeline = ((runner *)context)->pipeline;
    for (size_t i = 0; i < pipeline->skipped.count; i++)
        if (pipeline->skipped.items[i] == pass)
            return true;
    return false;
}

static bool is_over(const runner *r) {
    return has_mismatch(r) || r->rewrites >= r->pipeline->most_rewrites;
}

static void count_rewrites(runner *r, const oc_record *record, double seconds) {
    size_t count = record->rewrites.count;
    record_of(r->report, r->running)->rewrites += count;
    r->rewrites += count;
    if (count > 0 && r->recent.arena)
        oc_name_last_rules(&r->recent, record, r->running->name);
    tell(r, OC_MESSAGE_PROGRESS, "%s: %zu rewrite%s in %.0f ms", r->running->name, count,
         oc_plural(count), seconds * 1e3);
    if (r->rewrites < r->pipeline->most_rewrites)
        return;
    const oc_rewrite *last = &record->rewrites.items[count - 1];
    note(r, oc_arena_format(&r->report->arena, "stopped after rewrite %zu: %s%s%s at '%s'",
                            r->rewrites, r->running->name, last->rule ? ", rule " : "",
                            oc_or_empty(last->rule),
                            last->values.count ? last->values.items[0]
                                               : oc_or_empty(oc_model_graph(r->model)->name)));
}

static bool attempt(runner *r, const oc_invocation *invocation, oc_record *record, bool *stands) {
    const oc_pass *pass = invocation->pass;
    bool is_audited = r->mode != OC_VERIFY_OFF;
    if (is_audited && !r->audit.before)
        r->audit.before = copy_of(r->model);
    size_t revision = r->model->revision;
    double start = now();
    oc_pass_observer observer = {
        r,          note,        r->handler && !r->pipeline->omits_declines ? declined : NULL,
        is_skipped, r->original, r->pipeline->verifier};
    bool ok = oc_run_pass(invocation, r->model, observer, record, r->error);
    if (record->successor) {
        take_model_notes(r, r->model);
        oc_model_free(r->model);
        r->model = record->successor;
    }
    if (!ok)
        return oc_fail_within(r->error, "%s", pass->name);
    double seconds = now() - start;
    bool changed = r->model->revision != revision;
    oc_pass_record *totals = record_of(r->report, pass);
    totals->seconds += seconds;
    if (changed && !validate(r))
        return false;
    *stands = !changed || !is_audited || audit(r, invocation, record);
    if (!*stands)
        return may_go_on(r);
    /* Rules run until none matches. A function is known to be done only once it changes nothing. */
    r->settled[invocation->id] = 1 + (invocation->rules ? r->model->revision : revision);
    totals->runs++;
    totals->changed |= changed;
    count_rewrites(r, record, seconds);
    return !changed || compare_after_pass(r);
}

static bool invoke(runner *r, const oc_invocation *invocation) {
    r->running = invocation->pass;
    if (!may_go_on(r))
        return false;
    if (is_skipped(r, r->running) || r->settled[invocation->id] == r->model->revision + 1)
        return true;
    if (r->model->has_training_info)
        return oc_fail(r->error, OC_ERROR_UNSUPPORTED,
                       "the model holds training information, which passes would break; "
                       "export it for inference");
    bool ok = true;
    for (bool stands = false; ok && !stands;) {
        oc_record record = {&r->vetoes[invocation->id], r->pipeline->most_rewrites - r->rewrites};
        ok = attempt(r, invocation, &record, &stands);
        oc_arena_clear(&record.arena);
    }
    return ok;
}

static bool run_steps(runner *r, const oc_pipeline_steps *steps);

static bool run_round(runner *r, const oc_pipeline_step *step) {
    if (r->rounds[step->id] == MOST_ROUNDS - 1)
        r->recent = (oc_text){&r->report->arena};
    return run_steps(r, &step->body);
}

static bool give_up(runner *r, const oc_pipeline_step *step) {
    note(r, oc_arena_format(&r->report->arena,
                            "%s: '%s' did not converge in %d rounds; these may be undoing "
                            "each other: %s",
                            step->place, oc_step_words[step->word], MOST_ROUNDS,
                            oc_text_string(&r->recent)));
    return true;
}

static bool repeat(runner *r, const oc_pipeline_step *step) {
    while (r->rounds[step->id] < MOST_ROUNDS) {
        size_t revision = r->model->revision;
        if (!run_round(r, step))
            return false;
        if (r->model->revision == revision || is_over(r))
            return true;
        r->rounds[step->id]++;
    }
    return give_up(r, step);
}

/* How a run stood, for a step that may go back there. The run goes on with a copy of the model. */
typedef struct {
    oc_model *model;
    size_t record_count;
    oc_pass_record *records;
    oc_ledger ledger;
    size_t rewrites;
} checkpoint;

static checkpoint set_checkpoint(runner *r) {
    oc_report *report = r->report;
    size_t count = report->passes.count;
    checkpoint c = {r->model, count, OC_NEW_ARRAY(&report->arena, oc_pass_record, count),
                    r->audit.ledger, r->rewrites};
    for (size_t i = 0; i < count; i++)
        c.records[i] = *report->passes.items[i];
    take_model_notes(r, c.model);
    work_on(r, copy_of(c.model));
    return c;
}

/* The time and the runs that were spent since stay in the records. */
static bool go_back(runner *r, const checkpoint *c) {
    oc_model_free(r->model);
    work_on(r, c->model);
    for (size_t i = 0; i < r->report->passes.count; i++) {
        oc_pass_record *record = r->report->passes.items[i];
        record->rewrites = i < c->record_count ? c->records[i].rewrites : 0;
        record->changed = i < c->record_count && c->records[i].changed;
    }
    r->audit.ledger = c->ledger;
    r->rewrites = c->rewrites;
    return true;
}

/* Passes that take apart what others have just fused never stop changing the model, and leave it
 * other names each time. So each round works on a copy, and the last copy is thrown away. */
static bool settle(runner *r, const oc_pipeline_step *step) {
    for (; r->rounds[step->id] < MOST_ROUNDS; r->rounds[step->id]++) {
        checkpoint before = set_checkpoint(r);
        bool ok = run_round(r, step);
        if (ok && !is_over(r) && oc_models_alike(before.model, r->model))
            return go_back(r, &before);
        oc_model_free(before.model);
        if (!ok || is_over(r))
            return ok;
    }
    return give_up(r, step);
}

static void begin_run(runner *r, oc_model *model) {
    const oc_pipeline *pipeline = r->pipeline;
    r->report = oc_alloc(sizeof *r->report);
    r->settled = OC_NEW_ARRAY(&r->report->arena, size_t, pipeline->invocations.count);
    r->rounds = OC_NEW_ARRAY(&r->report->arena, size_t, pipeline->step_count);
    r->vetoes = OC_NEW_ARRAY(&r->report->arena, oc_map, pipeline->invocations.count);
    r->audit = (oc_audit){&r->report->arena, pipeline->verifier, {.is_of_rewrites = true}};
    work_on(r, model);
}

/* The steps of a `try` first run on a copy, unverified and in silence. */
static bool would_help(runner *r, const oc_pipeline_step *step) {
    oc_distance before = oc_profile_distance(step->target, r->model);
    if (!oc_is_nearer((oc_distance){0}, before))
        return false;
    oc_error ignored;
    runner probe = {r->pipeline, OC_VERIFY_OFF, .original = r->original, .error = &ignored};
    begin_run(&probe, copy_of(r->model));
    size_t revision = probe.model->revision;
    bool helps = run_steps(&probe, &step->body) && probe.model->revision != revision &&
                 oc_is_nearer(oc_profile_distance(step->target, probe.model), before);
    oc_report_free(probe.report);
    oc_model_free(probe.model);
    return helps;
}

/* Steps that went well unverified can still fail, if a rewrite that they need rounds too much. */
static bool try_steps(runner *r, const oc_pipeline_step *step) {
    if (!would_help(r, step))
        return true;
    checkpoint before = set_checkpoint(r);
    bool ok = run_steps(r, &step->body);
    if (!ok && r->error->status == OC_ERROR_UNSUPPORTED) {
        note(r, r->error->message);
        return go_back(r, &before);
    }
    oc_model_free(before.model);
    return ok;
}

static bool run_steps(runner *r, const oc_pipeline_steps *steps) {
    for (size_t i = 0; i < steps->count && !is_over(r); i++) {
        const oc_pipeline_step *step = steps->items[i];
        if (!(step->invocation          ? invoke(r, step->invocation)
              : step->word == OC_SETTLE ? settle(r, step)
              : step->word == OC_TRY    ? try_steps(r, step)
                                        : repeat(r, step)))
            return false;
    }
    return true;
}

/* Leaves a model and a report in the runner, even if it fails. */
static void mention_training(runner *r) {
    OC_FOR_ALL_NODES(node, r->model) {
        if (!oc_node_may_train(node))
            continue;
        note(r, oc_arena_format(&r->report->arena,
                                "%s is in training mode, or can be put there; for deployment, run "
                                "--pass SetInferenceMode first",
                                oc_node_describe(node)));
        return;
    }
}

static bool transform(runner *r) {
    const oc_pipeline *pipeline = r->pipeline;
    begin_run(r, oc_model_clone(r->original));
    for (size_t i = 0; i < pipeline->kept.count; i++)
        if (!mark_kept(r, pipeline->kept.items[i]))
            return false;
    take_model_notes(r, r->original);
    bool ok = run_steps(r, &pipeline->steps);
    mention_training(r);
    forget_copy(r);
    return ok;
}

/* Starts over in silence, comparing after each pass. */
static void find_culprit(runner *r) {
    oc_error ignored;
    runner replay = {r->pipeline, OC_VERIFY_EACH, .original = r->original, .error = &ignored};
    if (transform(&replay) && replay.report->culprit)
        blame(r->report, replay.report->culprit, oc_comparison_reason(replay.report->comparison));
    oc_report_free(replay.report);
    oc_model_free(replay.model);
}

static bool verify(runner *r) {
    if (r->mode == OC_VERIFY_OFF || r->report->comparison)
        return true;
    if (!compare(r))
        return false;
    if (!has_mismatch(r))
        return true;
    /* A replay would stop at the first false datatype, which a later pass may have mended. */
    const oc_comparison *comparison = r->report->comparison;
    const char *annotator =
        comparison->false_datatypes.count
            ? oc_map_get(&r->audit.annotators, comparison->false_datatypes.items[0])
            : NULL;
    if (annotator)
        blame(r->report, annotator, comparison->reason);
    else
        find_culprit(r);
    return true;
}

static oc_model_size size_of(const oc_model *model) {
    return (oc_model_size){oc_model_node_count(model), oc_model_weight_bytes(model)};
}

static void complete_report(runner *r) {
    oc_report *report = r->report;
    report->before = size_of(r->original);
    report->after = size_of(r->model);
    take_model_notes(r, r->model);
    for (size_t i = 0; i < r->model->renames.count; i++) {
        oc_rename rename = r->model->renames.items[i];
        rename.from = oc_arena_string(&report->arena, oc_or_empty(rename.from));
        rename.to = oc_arena_string(&report->arena, oc_or_empty(rename.to));
        OC_PUSH(&report->arena, report->renames, rename);
    }
}

oc_report *oc_pipeline_run(const oc_pipeline *pipeline, oc_model *original, oc_model **result,
                           oc_error *error) {
    runner r = {pipeline, pipeline->verify_mode, pipeline->handler, original, .error = error};
    oc_model_use_operators(original, pipeline->registry);
    original->cancellation = (oc_cancellation){&pipeline->cancellations, pipeline->cancellations};
    bool ok = transform(&r) && verify(&r);
    if (ok)
        complete_report(&r);
    ok = may_go_on(&r) && ok;
    original->cancellation = r.model->cancellation = (oc_cancellation){0};
    *result = ok && !has_mismatch(&r) ? r.model : NULL;
    if (!*result)
        r.report->rejected = r.model;
    if (ok)
        return r.report;
    oc_report_free(r.report);
    return NULL;
}
