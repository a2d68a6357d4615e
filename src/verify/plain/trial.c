/* Judges one trial: what both models give for the same data is compared. */
#include "base/text.h"
#include "verify/plain/runs.h"

#include <inttypes.h>

/* " at batch=2", or "" if there is nothing to choose. */
static const char *at_sizes(const oc_trial *t) {
    const char *sizes = oc_describe_plan(t->session, t->plan);
    return *sizes ? oc_arena_format(&t->session->arena, " at %s", sizes) : "";
}

/* Keeping every value takes much memory, so that is a run of its own. */
static const char *compare_layers(const oc_trial *first) {
    oc_trial t = {first->session, first->plan, first->seed, .compares_layers = true};
    t.session->comparison->layers.count = 0;
    oc_run_both(&t);
    oc_release_trial(&t);
    return oc_or_empty(t.first_difference);
}

/* Random draws, and outputs that are no tensors, cannot be put together from slices. */
static bool defies_slicing(const oc_trial *t) {
    bool defies = t->original.stand_ins.count > 0;
    for (size_t i = 0; i < t->session->comparison->outputs.count; i++)
        defies |= !oc_datum_tensor(t->result.outputs[i]);
    return defies && oc_is_sliced(t->slicing);
}

static bool has_own_data(const oc_session *session) {
    for (size_t i = 0; i < session->feeds.count; i++)
        if (session->feeds.items[i].given)
            return true;
    return false;
}

static const char *advice(const oc_session *session) {
    if (!session->is_coarser)
        return "";
    return has_own_data(session) ? "; at the lower precision floats must keep their tolerance, and "
                                   "99% of labels their value"
                                 : "; the data was made up, so try your own with --data";
}

/* A difference in elements may yet turn out to be rounding, and so does not end the comparison. */
static oc_outcome disagree(oc_trial *t, const char *what, const char *how, bool may_be_rounding) {
    oc_session *session = t->session;
    const oc_node *unknown = t->original.stand_ins.unknown;
    if (session->comparison->ledger.has_new_unknowns)
        oc_conclude(session, OC_NOT_VERIFIED, "%s", session->comparison->ledger.obstacle);
    else if (!unknown && t->result.stand_ins.unknown)
        oc_conclude(session, OC_NOT_VERIFIED, "only the result has %s, whose operator is unknown",
                    oc_node_describe(t->result.stand_ins.unknown));
    else if (t->result.outputs && defies_slicing(t))
        oc_conclude(session, OC_NOT_VERIFIED,
                    "the original draws random numbers, has an unknown operator or gives more than "
                    "tensors, so a batch cannot be compared with its slices");
    else if (unknown && t->result.outputs &&
             t->original.stand_ins.count != t->result.stand_ins.count)
        oc_conclude(session, OC_NOT_VERIFIED,
                    "the result does without a node such as %s, whose "
                    "operator is unknown",
                    oc_node_describe(unknown));
    else if (!may_be_rounding)
        oc_conclude(session, OC_MISMATCH, "%s%s%s%s%s", what, at_sizes(t), how, compare_layers(t),
                    advice(session));
    else if (!session->disagreement && !oc_explains_differences(&session->comparison->ledger))
        session->disagreement =
            oc_arena_format(&session->arena, "%s%s%s%s", what, at_sizes(t), how, compare_layers(t));
    return session->comparison->reason ? OC_CONCLUDED : OC_AGREED;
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
        return disagree(t, "the result fails", oc_arena_format(&t->arena, ": %s", error->message),
                        false);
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
        oc_contents contents = oc_contents_of(session, t->original.outputs[i * t->slice_count]);
        comparison->outputs.items[i].has_numbers |= contents.has_numbers;
        any_numbers |= contents.has_numbers;
        any_only_nan |= contents.has_nan && !contents.has_numbers;
    }
    if (any_only_nan && !any_numbers) {
        session->refusal = "the original gave nothing but NaN, so supply data that suits it";
        return OC_ONLY_NAN;
    }
    if (t->original.stand_ins.unknown)
        oc_add_caveat(session, "unknown operators, as of %s, were given made-up results",
                      oc_node_describe(t->original.stand_ins.unknown));
    if (session->verifier->wants_layers && comparison->layers.count == 0)
        compare_layers(t);
    if (session->sink.take)
        session->sink.take(session->sink.context, t->result.inputs);
    OC_PUSH(&comparison->arena, comparison->trials,
            oc_arena_string(&comparison->arena, oc_describe_plan(session, t->plan)));
    return any_only_nan ? OC_PARTLY_NAN : OC_AGREED;
}

/* Whether the data decides its size, as that of a list of detections. */
static bool has_found_size(const oc_value *value) {
    for (int64_t axis = 0; axis < oc_value_rank(value); axis++)
        if (oc_dim_is_unknown(oc_dim_as_declared(oc_value_dim(value, axis))))
            return true;
    return false;
}

/* At a lower precision some labels will flip. Only the user's own data tells if too many do. */
static bool has_flips_to_count(const oc_session *session, const oc_datum *got, const oc_scores *s) {
    const oc_tensor *tensor = oc_datum_tensor(got);
    return session->is_coarser && tensor && !oc_dtype_is_float(tensor->dtype) &&
           !(has_own_data(session) && (double)s->differing > oc_most_flipped * (double)s->elements);
}

static oc_outcome judge_outputs(oc_trial *t) {
    oc_session *session = t->session;
    for (size_t i = 0; i < session->comparison->outputs.count; i++) {
        oc_compared_value *output = &session->comparison->outputs.items[i];
        const oc_value *was = oc_graph_output(oc_model_graph(session->original), i);
        const oc_datum *got = t->result.outputs[output->counterpart];
        oc_difference d = {output->scores};
        bool agrees = oc_output_agrees(t, i, &d);
        output->scores = d.scores;
        output->scores.differing += d.has_other_shape;
        oc_check_claim(t, oc_graph_output(oc_model_graph(session->result), output->counterpart),
                       was, &session->output_forms[i], got);
        if (agrees || (!d.has_other_shape && has_flips_to_count(session, got, &d.scores)))
            continue;
        const char *how = oc_arena_format(
            &t->arena, ": it %s%s", d.how.message,
            d.scores.differing < 2
                ? ""
                : oc_arena_format(&t->arena, ", and %" PRId64 " of its %" PRId64 " elements differ",
                                  d.scores.differing, d.scores.elements));
        bool may_be_rounding =
            !session->is_coarser && !d.has_other_nan && (!d.has_other_shape || has_found_size(was));
        if (disagree(t, oc_arena_format(&t->arena, "output '%s' differs", output->name), how,
                     may_be_rounding) == OC_CONCLUDED)
            return OC_CONCLUDED;
    }
    if (!t->false_claim || session->is_step)
        return judge_worth(t);
    if (t->false_datatype)
        OC_PUSH(&session->comparison->arena, session->comparison->false_datatypes,
                t->false_datatype);
    oc_conclude(session, OC_MISMATCH, "%s%s", t->false_claim, at_sizes(t));
    return OC_CONCLUDED;
}

oc_outcome oc_run_trial(oc_session *session, const oc_trial_plan *plan) {
    uint64_t number = session->comparison->trials.count;
    oc_trial t = {session, plan, oc_hash(&number, sizeof number, session->verifier->seed)};
    oc_run_both(&t);
    oc_outcome outcome = OC_CONCLUDED;
    if (!t.original.outputs)
        outcome = judge_refusal(&t);
    else
        outcome = t.result.outputs ? judge_outputs(&t) : judge_failure(&t);
    if (number == 0 && oc_agreed(outcome) && !oc_try_opened_sizes(&t))
        outcome = OC_CONCLUDED;
    oc_release_trial(&t);
    return outcome;
}
