/* Judges one trial: what both models give for the same data is compared. */
#include "base/text.h"
#include "verify/runs.h"

/* " at batch=2", or "" if there is nothing to choose. */
static const char *at_sizes(const oc_trial *t) {
    const char *sizes = oc_describe_plan(t->session, t->plan);
    return *sizes ? oc_arena_format(&t->session->arena, " at %s", sizes) : "";
}

/* The caller releases `again`. */
static void run_again(const oc_trial *first, oc_purpose why, oc_trial *again) {
    *again = (oc_trial){first->session, first->plan, first->seed, why};
    oc_run_both(again);
}

static const char *find_first_difference(const oc_trial *first) {
    oc_trial t;
    run_again(first, OC_LOCATING, &t);
    oc_release_trial(&t);
    return oc_or_empty(t.first_difference);
}

typedef enum { FAILS, DIFFERS, AGREES } finding;

static finding finding_when(const oc_trial *first, oc_purpose why) {
    const oc_comparison *comparison = first->session->comparison;
    oc_trial t;
    run_again(first, why, &t);
    finding found = t.result.outputs ? AGREES : FAILS;
    for (size_t i = 0; found == AGREES && i < comparison->outputs.count; i++)
        if (!oc_output_agrees(&t, i, &(oc_difference){.is_hasty = true}))
            found = DIFFERS;
    oc_release_trial(&t);
    return found;
}

/* A model that magnifies its own rounding errors past the tolerance cannot be judged by its
 * outputs alone. The two are then compared value by value, so that no error builds up. */
static bool only_rounding_differs(const oc_trial *t) {
    if (finding_when(t, OC_NUDGING) != DIFFERS || finding_when(t, OC_IN_STEP) != AGREES)
        return false;
    oc_add_caveat(t->session, "the original magnifies rounding errors past the tolerance, so the "
                              "two were compared value by value");
    return true;
}

/* Random draws, and outputs that are no tensors, cannot be put together from slices. */
static bool defies_slicing(const oc_trial *t) {
    bool defies = t->trace.has_draws;
    for (size_t i = 0; i < t->session->comparison->outputs.count; i++)
        defies |= !oc_datum_tensor(t->result.outputs[i]);
    return defies && oc_is_sliced(t->slicing);
}

/* What an unknown node computes was made up, so a result that does without it cannot be judged. */
static oc_outcome conclude_mismatch(oc_trial *t, const char *what, const char *how) {
    const char *skipped = t->result.outputs ? oc_trace_skipped_unknown(&t->trace) : NULL;
    if (skipped)
        oc_conclude(t->session, OC_NOT_VERIFIED,
                    "the result does without %s, whose operator is unknown", skipped);
    else if (t->result.outputs && defies_slicing(t))
        oc_conclude(t->session, OC_NOT_VERIFIED,
                    "the original draws random numbers or gives more than tensors, so a batch "
                    "cannot be compared with its slices");
    else
        oc_conclude(t->session, OC_MISMATCH, "%s%s%s%s", what, at_sizes(t), how,
                    find_first_difference(t));
    return OC_CONCLUDED;
}

static oc_outcome judge_refusal(oc_trial *t) {
    oc_session *session = t->session;
    const oc_error *error = &t->original.error;
    if (error->status == OC_ERROR_UNSUPPORTED) {
        session->refusal =
            oc_arena_format(&session->arena, "the original cannot be run: %s", error->message);
        return OC_CANNOT_RUN;
    }
    if (!session->refusal)
        session->refusal = oc_arena_format(
            &session->arena,
            "the original ran on none of the inputs tried%s; it first failed%s with: %s",
            error->status == OC_ERROR_LIMIT ? "" : ", so supply data or sizes that it takes",
            at_sizes(t), error->message);
    return error->status == OC_ERROR_LIMIT ? OC_OVER_LIMIT : OC_REFUSED;
}

static oc_outcome judge_failure(oc_trial *t) {
    const oc_error *error = &t->result.error;
    if (error->status != OC_ERROR_UNSUPPORTED && error->status != OC_ERROR_LIMIT)
        return conclude_mismatch(t, "the result fails",
                                 oc_arena_format(&t->arena, ": %s", error->message));
    oc_conclude(t->session, OC_NOT_VERIFIED, "the result cannot be run%s: %s", at_sizes(t),
                error->message);
    return OC_CONCLUDED;
}

/* Agreement on NaN shows nothing. */
static oc_outcome judge_worth(oc_trial *t) {
    oc_session *session = t->session;
    oc_comparison *comparison = session->comparison;
    bool any_numbers = false;
    bool any_only_nan = false;
    for (size_t i = 0; i < comparison->outputs.count; i++) {
        oc_contents contents = oc_contents_of(t->original.outputs[i * t->slice_count]);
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

static oc_outcome judge_outputs(oc_trial *t) {
    oc_session *session = t->session;
    const char *what = NULL;
    const char *how = NULL;
    for (size_t i = 0; i < session->comparison->outputs.count; i++) {
        oc_compared_output *output = &session->comparison->outputs.items[i];
        const oc_datum *got = t->result.outputs[output->counterpart];
        oc_difference difference = {output->error};
        if (!oc_output_agrees(t, i, &difference) && !what) {
            what = oc_arena_format(&t->arena, "output '%s' differs", output->name);
            how = oc_arena_format(&t->arena, ": it %s", difference.how.message);
        }
        output->error = difference.error;
        oc_check_claim(t, oc_graph_output(oc_model_graph(session->result), output->counterpart),
                       oc_graph_output(oc_model_graph(session->original), i), got);
    }
    if (what && !only_rounding_differs(t))
        return conclude_mismatch(t, what, how);
    if (!session->stray)
        session->stray = oc_stray_quantizer(&t->trace.steps);
    if (!session->altered.node)
        session->altered = t->trace.steps.altered;
    if (!t->false_claim)
        return judge_worth(t);
    oc_conclude(session, OC_MISMATCH, "%s%s", t->false_claim, at_sizes(t));
    return OC_CONCLUDED;
}

oc_outcome oc_run_trial(oc_session *session, const oc_plan *plan) {
    uint64_t number = session->comparison->trials.count;
    oc_trial t = {session, plan, oc_hash(&number, sizeof number, session->verifier->seed)};
    oc_run_both(&t);
    oc_outcome outcome = OC_CONCLUDED;
    if (!t.original.outputs)
        outcome = judge_refusal(&t);
    else
        outcome = t.result.outputs ? judge_outputs(&t) : judge_failure(&t);
    oc_release_trial(&t);
    return outcome;
}
