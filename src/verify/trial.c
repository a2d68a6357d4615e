/* One trial: both models run on the same data, and what they give is compared. */
#include "base/text.h"
#include "verify/agree.h"
#include "verify/nudge.h"
#include "verify/trace.h"

enum { WORK_PER_NODE = 256 };
static const int64_t most_kept_elements = 1 << 27;

typedef struct {
    oc_model *model;
    oc_datum **inputs, **outputs;
    oc_scope scope;
    oc_error error;
} side;

/* The runs after the first are made only to explain a difference. */
typedef enum {
    JUDGING,
    LOCATING, /* finds where the two part */
    NUDGING,  /* holds the original against itself, with other rounding errors */
    IN_STEP,  /* lets the result go on from the original's value wherever the two agree */
} purpose;

typedef struct {
    oc_session *session;
    const oc_plan *plan;
    uint64_t seed;
    purpose purpose;
    oc_arena arena;
    oc_datum **data; /* by feed */
    side original, result;
    oc_trace trace;
    const char *false_claim;
    oc_datum **kept; /* by the original's value ids, when locating or in step */
    int64_t kept_elements;
    const char *first_difference;
} trial;

static bool is_in_main_graph(const side *of, const oc_step *step) {
    return step->node->graph == oc_model_graph(of->model);
}

static const oc_value *namesake(const trial *t, const oc_value *value) {
    return oc_map_get(&t->session->original_values, oc_first_name(value));
}

static bool before_original(void *context, oc_step *step, oc_error *error) {
    return oc_trace_record(&((trial *)context)->trace, step, error);
}

static bool before_result(void *context, oc_step *step, oc_error *error) {
    return oc_trace_replay(&((trial *)context)->trace, step, error);
}

static bool after_original(void *context, oc_step *step, oc_error *error) {
    (void)error;
    trial *t = context;
    t->session->last_work += WORK_PER_NODE;
    for (size_t i = 0; i < step->node->outputs.count; i++) {
        const oc_value *value = step->node->outputs.items[i];
        const oc_tensor *tensor = step->outputs[i] ? oc_datum_tensor(step->outputs[i]) : NULL;
        t->session->last_work += tensor ? tensor->count : 0;
        if (t->kept && value && step->outputs[i] && is_in_main_graph(&t->original, step) &&
            t->kept_elements < most_kept_elements) {
            t->kept[value->id] = oc_datum_retain(step->outputs[i]);
            t->kept_elements += oc_datum_elements(step->outputs[i]);
        }
    }
    return true;
}

static void check_claim(trial *t, const oc_value *value, const oc_value *was,
                        const oc_datum *datum) {
    const oc_type *declared = value->label.declared;
    if (!declared || t->false_claim)
        return;
    const oc_type *claimed = oc_scope_evaluate(&t->result.scope, declared);
    if (oc_claims_hold(claimed, NULL, datum) ||
        (was && oc_claims_hold(claimed, oc_scope_evaluate(&t->original.scope, was->label.declared),
                               datum)))
        return;
    t->false_claim =
        oc_arena_format(&t->arena, "'%s' is declared as %s but is %s", value->label.name,
                        oc_type_describe(&t->arena, declared),
                        oc_type_describe(&t->arena, oc_type_of_datum(&t->arena, datum)));
}

static void check_inner_value(trial *t, const oc_value *value, const oc_datum *want,
                              oc_datum **got) {
    oc_difference difference = {0};
    if (!want || (t->purpose == LOCATING && t->first_difference))
        return;
    if (!oc_agree(t->session->verifier, want, *got, &difference)) {
        t->first_difference = oc_arena_format(
            &t->session->arena, "; the first value to differ is '%s', from %s, which %s",
            value->label.name, oc_node_describe(value->producer), difference.how.message);
    } else if (t->purpose == IN_STEP && !oc_value_is_output(value)) {
        oc_datum_release(*got);
        *got = oc_datum_retain(want);
    }
}

static bool after_result(void *context, oc_step *step, oc_error *error) {
    (void)error;
    trial *t = context;
    for (size_t i = 0; is_in_main_graph(&t->result, step) && i < step->node->outputs.count; i++) {
        const oc_value *value = step->node->outputs.items[i];
        if (!value || !step->outputs[i])
            continue;
        const oc_value *was = namesake(t, value);
        if (t->purpose == NUDGING)
            oc_nudge(value, &step->outputs[i]);
        else if (t->kept)
            check_inner_value(t, value, was ? t->kept[was->id] : NULL, &step->outputs[i]);
        else if (!oc_value_is_output(value))
            check_claim(t, value, was, step->outputs[i]);
    }
    return true;
}

static bool run(trial *t, side *of, oc_watcher watcher) {
    const oc_graph *graph = oc_model_graph(of->model);
    bool is_original = of->model == t->session->original;
    of->inputs = OC_NEW_ARRAY(&t->arena, oc_datum *, graph->inputs.count);
    for (size_t i = 0; i < t->session->feeds.count; i++) {
        const oc_feed *feed = &t->session->feeds.items[i];
        of->inputs[is_original ? feed->index : feed->counterpart_index] = t->data[i];
    }
    of->scope.arena = &t->arena;
    for (size_t i = 0; i < graph->inputs.count; i++)
        oc_scope_bind(&of->scope, graph->inputs.items[i], of->inputs[i]);

    oc_executor *executor = oc_executor_new(of->model);
    oc_executor_watch(executor, watcher);
    oc_executor_set_seed(executor, t->seed);
    if (t->session->verifier->loop_budget >= 0)
        oc_executor_set_loop_budget(executor, t->session->verifier->loop_budget);
    if (is_original && t->plan->tensor_limit)
        oc_executor_set_tensor_limit(executor, t->plan->tensor_limit);
    oc_datum **outputs = OC_NEW_ARRAY(&t->arena, oc_datum *, graph->outputs.count);
    if (oc_execute(executor, of->inputs, outputs, &of->error))
        of->outputs = outputs;
    oc_executor_free(executor);
    return of->outputs != NULL;
}

/* Each side has outputs afterwards if it ran to the end. */
static void run_both(trial *t) {
    oc_session *session = t->session;
    t->original.model = session->original;
    t->result.model = t->purpose == NUDGING ? session->original : session->result;
    t->trace = (oc_trace){session, &t->arena, &t->original.scope};
    t->data = OC_NEW_ARRAY(&t->arena, oc_datum *, session->feeds.count);
    bool has_inputs = oc_make_inputs(session, t->plan, t->seed, t->data, &t->original.error);
    session->last_work = 0;
    for (size_t i = 0; i < session->feeds.count; i++)
        session->last_work += oc_datum_elements(t->data[i]);
    if (has_inputs && run(t, &t->original, (oc_watcher){t, before_original, after_original}))
        run(t, &t->result, (oc_watcher){t, before_result, after_result});
}

static void release(trial *t) {
    const oc_session *session = t->session;
    oc_release_data(t->kept, oc_model_value_ids(session->original));
    oc_release_data(t->data, session->feeds.count);
    oc_release_data(t->original.outputs, session->comparison->outputs.count);
    oc_release_data(t->result.outputs, session->comparison->outputs.count);
    oc_trace_release(&t->trace);
    oc_arena_clear(&t->arena);
}

/* " at batch=2", or "" if there is nothing to choose. */
static const char *at_sizes(const trial *t) {
    const char *sizes = oc_describe_plan(t->session, t->plan);
    return *sizes ? oc_arena_format(&t->session->arena, " at %s", sizes) : "";
}

/* The caller releases `again`. */
static void run_again(const trial *first, purpose why, trial *again) {
    *again = (trial){first->session, first->plan, first->seed, why};
    if (why != NUDGING)
        again->kept =
            OC_NEW_ARRAY(&again->arena, oc_datum *, oc_model_value_ids(first->session->original));
    run_both(again);
}

static const char *find_first_difference(const trial *first) {
    trial t;
    run_again(first, LOCATING, &t);
    release(&t);
    return oc_or_empty(t.first_difference);
}

typedef enum { FAILS, DIFFERS, AGREES } finding;

static finding finding_when(const trial *first, purpose why) {
    const oc_comparison *comparison = first->session->comparison;
    trial t;
    run_again(first, why, &t);
    finding found = t.result.outputs ? AGREES : FAILS;
    for (size_t i = 0; found == AGREES && i < comparison->outputs.count; i++) {
        size_t counterpart = why == NUDGING ? i : comparison->outputs.items[i].counterpart;
        if (!oc_agree(t.session->verifier, t.original.outputs[i], t.result.outputs[counterpart],
                      &(oc_difference){0}))
            found = DIFFERS;
    }
    release(&t);
    return found;
}

/* A model that magnifies its own rounding errors past the tolerance cannot be judged by its
 * outputs alone. The two are then compared value by value, so that no error builds up. */
static bool only_rounding_differs(const trial *t) {
    if (finding_when(t, NUDGING) != DIFFERS || finding_when(t, IN_STEP) != AGREES)
        return false;
    oc_add_caveat(t->session, "the original magnifies rounding errors past the tolerance, so the "
                              "two were compared value by value");
    return true;
}

/* What an unknown node computes was made up, so a result that does without it cannot be judged. */
static oc_outcome conclude_mismatch(trial *t, const char *what, const char *how) {
    const char *skipped = t->result.outputs ? oc_trace_skipped_unknown(&t->trace) : NULL;
    if (skipped)
        oc_conclude(t->session, OC_NOT_VERIFIED,
                    "the result does without %s, whose operator is unknown", skipped);
    else
        oc_conclude(t->session, OC_MISMATCH, "%s%s%s%s", what, at_sizes(t), how,
                    find_first_difference(t));
    return OC_CONCLUDED;
}

static oc_outcome judge_refusal(trial *t) {
    oc_session *session = t->session;
    const oc_error *error = &t->original.error;
    if (error->status == OC_ERROR_UNSUPPORTED) {
        session->refusal =
            oc_arena_format(&session->arena, "the original cannot be run: %s", error->message);
        return OC_CANNOT_RUN;
    }
    if (!session->refusal)
        session->refusal =
            oc_arena_format(&session->arena,
                            "the original ran on none of the inputs tried, so supply data or sizes "
                            "that it takes; it first failed%s with: %s",
                            at_sizes(t), error->message);
    return error->status == OC_ERROR_LIMIT ? OC_OVER_LIMIT : OC_REFUSED;
}

static oc_outcome judge_failure(trial *t) {
    const oc_error *error = &t->result.error;
    if (error->status != OC_ERROR_UNSUPPORTED && error->status != OC_ERROR_LIMIT)
        return conclude_mismatch(t, "the result fails",
                                 oc_arena_format(&t->arena, ": %s", error->message));
    oc_conclude(t->session, OC_NOT_VERIFIED, "the result cannot be run%s: %s", at_sizes(t),
                error->message);
    return OC_CONCLUDED;
}

/* Agreement on NaN shows nothing. */
static oc_outcome judge_worth(trial *t) {
    oc_session *session = t->session;
    oc_comparison *comparison = session->comparison;
    bool any_numbers = false;
    bool any_only_nan = false;
    for (size_t i = 0; i < comparison->outputs.count; i++) {
        oc_contents contents = oc_contents_of(t->original.outputs[i]);
        session->has_numbers[i] |= contents.has_other;
        any_numbers |= contents.has_other;
        any_only_nan |= contents.has_nan && !contents.has_other;
    }
    if (any_only_nan && !any_numbers) {
        session->refusal = "the original gave nothing but NaN, so supply data that suits it";
        return OC_ONLY_NAN;
    }
    OC_PUSH(&comparison->arena, comparison->trials,
            oc_arena_string(&comparison->arena, oc_describe_plan(session, t->plan)));
    return any_only_nan ? OC_PARTLY_NAN : OC_AGREED;
}

static oc_outcome judge_outputs(trial *t) {
    oc_session *session = t->session;
    const char *what = NULL;
    const char *how = NULL;
    for (size_t i = 0; i < session->comparison->outputs.count; i++) {
        oc_compared_output *output = &session->comparison->outputs.items[i];
        const oc_datum *got = t->result.outputs[output->counterpart];
        oc_difference difference = {output->error};
        if (!oc_agree(session->verifier, t->original.outputs[i], got, &difference) && !what) {
            what = oc_arena_format(&t->arena, "output '%s' differs", output->name);
            how = oc_arena_format(&t->arena, ": it %s", difference.how.message);
        }
        output->error = difference.error;
        check_claim(t, oc_graph_output(oc_model_graph(session->result), output->counterpart),
                    oc_graph_output(oc_model_graph(session->original), i), got);
    }
    if (what && !only_rounding_differs(t))
        return conclude_mismatch(t, what, how);
    if (!t->false_claim)
        return judge_worth(t);
    oc_conclude(session, OC_MISMATCH, "%s%s", t->false_claim, at_sizes(t));
    return OC_CONCLUDED;
}

oc_outcome oc_run_trial(oc_session *session, const oc_plan *plan) {
    uint64_t number = session->comparison->trials.count;
    trial t = {session, plan, oc_hash(&number, sizeof number, session->verifier->seed)};
    run_both(&t);
    oc_outcome outcome = OC_CONCLUDED;
    if (!t.original.outputs)
        outcome = judge_refusal(&t);
    else
        outcome = t.result.outputs ? judge_outputs(&t) : judge_failure(&t);
    release(&t);
    return outcome;
}
