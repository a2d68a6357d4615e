/* The course of a comparison, and its verdict. */
#include "base/text.h"
#include "infer/infer.h"
#include "verify/chain.h"
#include "verify/session.h"

#include <inttypes.h>

bool oc_conclude(oc_session *session, oc_verdict verdict, const char *format, ...) {
    oc_comparison *comparison = session->comparison;
    if (comparison->reason)
        return false;
    va_list arguments;
    va_start(arguments, format);
    comparison->verdict = verdict;
    comparison->reason = oc_arena_vformat(&comparison->arena, format, arguments);
    va_end(arguments);
    return false;
}

void oc_add_caveat(oc_session *session, const char *format, ...) {
    enum { MOST_CAVEATS = 8 };
    if (session->caveats.count > MOST_CAVEATS)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *caveat = oc_arena_vformat(&session->arena, format, arguments);
    va_end(arguments);
    size_t count = session->caveats.count;
    if (oc_place_among(session->caveats.items, count, caveat) == count)
        OC_PUSH(&session->arena, session->caveats, count == MOST_CAVEATS ? "and more" : caveat);
}

static void add_findings(oc_text *text, const oc_objections *findings) {
    enum { MOST_NAMED = 8 };
    for (size_t i = 0; i < findings->count && i < MOST_NAMED; i++)
        oc_text_format(text, "%s%s", text->size ? "; " : "", findings->items[i]->text);
    if (findings->count > MOST_NAMED)
        oc_text_format(text, "; and %zu more", findings->count - MOST_NAMED);
}

/* The outputs that a remark holds for. It names one, since a decoder has dozens. */
typedef struct {
    const oc_compared_value *named;
    size_t count;
} remarked;

static void remark_on(remarked *outputs, const oc_compared_value *output, bool is_better_example) {
    if (outputs->count++ == 0 || is_better_example)
        outputs->named = output;
}

static const char *others(oc_session *session, remarked outputs) {
    return outputs.count > 1
               ? oc_arena_format(&session->arena, " (one of %zu such outputs)", outputs.count)
               : "";
}

/* Notes what the outputs did not show, and how far they strayed. Returns whether any showed much.
 */
static bool weigh_outputs(oc_session *session) {
    const oc_comparison *comparison = session->comparison;
    remarked blank = {0}, reranked = {0}, changed = {0};
    for (size_t i = 0; i < comparison->outputs.count; i++) {
        const oc_compared_value *output = &comparison->outputs.items[i];
        const oc_scores *scores = &output->scores;
        if (!output->has_numbers)
            remark_on(&blank, output, false);
        if (session->is_coarser && scores->same_top < scores->rows)
            remark_on(&reranked, output, false);
        if (scores->differing)
            remark_on(&changed, output,
                      changed.named && scores->error > changed.named->scores.error);
    }
    if (blank.named)
        oc_add_caveat(session, "output '%s' was always empty, NaN or below atol%s",
                      blank.named->name, others(session, blank));
    if (reranked.named) {
        const oc_scores *scores = &reranked.named->scores;
        oc_add_caveat(session,
                      "the largest of '%s' is another in %" PRId64 " of %" PRId64 " rows%s",
                      reranked.named->name, scores->rows - scores->same_top, scores->rows,
                      others(session, reranked));
    }
    if (changed.named) {
        const oc_scores *scores = &changed.named->scores;
        oc_add_caveat(
            session, "%s changed %" PRId64 " of %" PRId64 " elements of '%s', by up to %.2g%s",
            session->is_coarser ? "the lower precision" : "magnified rounding", scores->differing,
            scores->elements, changed.named->name, scores->error, others(session, changed));
    }
    return comparison->outputs.count == 0 || blank.count < comparison->outputs.count;
}

static void conclude(oc_session *session) {
    oc_comparison *comparison = session->comparison;
    const oc_ledger *ledger = &comparison->ledger;
    oc_text reason = {&session->arena};
    bool is_witnessed = false;
    for (size_t i = 0; i < session->findings.count; i++)
        is_witnessed |= session->findings.items[i]->is_witnessed;
    if (is_witnessed || (session->disagreement && !oc_explains_differences(ledger))) {
        oc_text_add(&reason, oc_or_empty(session->disagreement));
        add_findings(&reason, &session->findings);
        oc_conclude(session, OC_MISMATCH, "%s", oc_text_string(&reason));
        return;
    }
    comparison->place = NULL;
    bool is_proved = !ledger->has_samples && !ledger->needs_agreement;
    bool shows_something = weigh_outputs(session) || is_proved;
    if (comparison->trials.count == 0)
        oc_text_add(&reason, session->refusal);
    else if (!shows_something)
        oc_text_add(&reason, "every output was empty, NaN or below atol, so supply data that suits "
                             "the model");
    if (ledger->obstacle)
        oc_text_format(&reason, "%s%s", reason.size ? "; " : "", ledger->obstacle);
    add_findings(&reason, &session->findings);
    oc_verdict verdict = reason.size ? OC_NOT_VERIFIED : OC_VERIFIED;
    for (size_t i = 0; verdict == OC_VERIFIED && i < session->caveats.count; i++)
        oc_text_format(&reason, "%s%s", i ? "; " : "", session->caveats.items[i]);
    oc_conclude(session, verdict, "%s", oc_text_string(&reason));
}

static bool open_session(oc_session *session) {
    session->comparison = oc_alloc(sizeof *session->comparison);
    session->has_stated_tolerance =
        (session->verifier->rtol >= 0 || session->verifier->atol >= 0) &&
        !(session->record && session->record->is_builtin);
    session->dims = oc_dim_table_new(&session->arena);
    return oc_repeat_changes(session) && oc_pair_interfaces(session);
}

/* The name of a fixed input for which the sample has another value, or NULL. */
static const char *contradicted_input(const oc_session *session) {
    for (size_t i = 0; i < session->fixed_inputs.count; i++) {
        const oc_fixed_input *fixed = &session->fixed_inputs.items[i];
        for (size_t j = 0; j < session->sample->items.count; j++) {
            const oc_given *given = &session->sample->items.items[j];
            const oc_tensor *tensor = oc_datum_tensor(given->datum);
            if (oc_same(given->name, fixed->name) && tensor &&
                !oc_tensor_equal(tensor, fixed->tensor))
                return fixed->name;
        }
    }
    return NULL;
}

/* False, unless it has concluded, if what the user gave does not fit. */
static bool run_plainly(oc_session *session, oc_error *error) {
    const oc_verifier *verifier = session->verifier;
    /* Inference only guides the choice of inputs. The runs show if the original is broken. */
    oc_infer_model(session->original);
    session->original_values = oc_index_by_first_name(&session->arena, session->original);
    session->comparison->is_on_samples = verifier->samples.count > 0;
    for (size_t i = 0; i == 0 || i < verifier->samples.count; i++) {
        session->sample = verifier->samples.count ? &verifier->samples.items[i] : NULL;
        if (!oc_find_variables(session, error))
            return session->sample && !session->comparison->reason &&
                   oc_fail_within(error, "%s", session->sample->label);
        for (size_t j = 0; j < session->feeds.count; j++)
            oc_study_readers(session, &session->feeds.items[j]);
        size_t done = session->comparison->trials.count;
        session->refusal = NULL;
        oc_run_trials(session);
        if (session->comparison->reason)
            return false;
        if (!session->sample || session->comparison->trials.count > done)
            continue;
        const char *fixed = contradicted_input(session);
        if (!fixed)
            return oc_conclude(session, OC_NOT_VERIFIED, "%s: %s", session->sample->label,
                               session->refusal);
        oc_add_caveat(session, "%s is for another value of '%s', and was left out",
                      session->sample->label, fixed);
    }
    return true;
}

/* Without a ledger, the differences are yet to be checked. */
static oc_comparison *compare(oc_session session, const oc_ledger *ledger, oc_error *error) {
    bool is_open = open_session(&session);
    oc_comparison *comparison = session.comparison;
    if (ledger) {
        comparison->ledger = *ledger;
        comparison->ledger.obstacle = oc_arena_string(&comparison->arena, ledger->obstacle);
    } else {
        session.moments[0] =
            OC_NEW_ARRAY(&session.arena, oc_value_sums, session.original->values.count);
        session.moments[1] =
            OC_NEW_ARRAY(&session.arena, oc_value_sums, session.result->values.count);
    }
    if (is_open && run_plainly(&session, error)) {
        if (!ledger)
            oc_account_for_differences(&session, &comparison->ledger);
        conclude(&session);
    }
    oc_model_free(session.part);
    oc_arena_clear(&session.arena);
    if (comparison->reason)
        return comparison;
    oc_comparison_free(comparison);
    return NULL;
}

oc_comparison *oc_verify(const oc_verifier *verifier, oc_model *original, oc_model *result,
                         oc_error *error) {
    return compare((oc_session){verifier, original, result, .is_related = true}, NULL, error);
}

oc_comparison *oc_verify_unrelated(const oc_verifier *verifier, oc_model *a, oc_model *b,
                                   oc_error *error) {
    return compare((oc_session){verifier, a, b}, NULL, error);
}

oc_comparison *oc_verify_step(const oc_verifier *verifier, oc_model *before, oc_model *after,
                              oc_error *error) {
    return compare((oc_session){verifier, before, after, .is_related = true, .is_step = true}, NULL,
                   error);
}

oc_comparison *oc_confirm(const oc_verifier *verifier, oc_model *original, oc_model *result,
                          oc_ledger ledger, oc_error *error) {
    return compare((oc_session){verifier, original, result, .is_related = true}, &ledger, error);
}

bool oc_list_trials(const oc_verifier *verifier, oc_model *original, oc_model *result,
                    oc_trial_sink sink, oc_error *error) {
    oc_comparison *comparison =
        compare((oc_session){verifier, original, result, .is_related = true, .sink = sink},
                &(oc_ledger){.is_of_rewrites = true}, error);
    bool fits = comparison != NULL;
    oc_comparison_free(comparison);
    return fits;
}

oc_comparison *oc_verify_chain(const oc_verifier *verifier, const oc_chain *chain, oc_model *merged,
                               oc_ledger ledger, oc_error *error) {
    oc_error misfit;
    if (!oc_chain_fits(chain, merged, &misfit))
        return oc_comparison_of_mismatch(misfit.message, NULL);
    ledger.needs_agreement = true;
    return compare((oc_session){verifier, merged, merged, .is_related = true, .chain = chain},
                   &ledger, error);
}

/* A fault of the interface is left for the plain run to find. */
oc_objections oc_check_pass(oc_arena *arena, const oc_verifier *verifier, oc_model *before,
                            oc_model *after, const oc_record *record, oc_ledger *ledger) {
    oc_session session = {verifier, before, after, .is_related = true, .record = record};
    if (open_session(&session))
        oc_account_for_differences(&session, ledger);
    else
        ledger->needs_agreement = true;
    oc_comparison_free(session.comparison);
    oc_model_free(session.part);
    *arena = session.arena;
    return session.findings;
}

oc_comparison *oc_comparison_of_mismatch(const char *reason, const char *place) {
    oc_comparison *comparison = oc_alloc(sizeof *comparison);
    comparison->verdict = OC_MISMATCH;
    comparison->reason = oc_arena_string(&comparison->arena, reason);
    comparison->place = oc_arena_string(&comparison->arena, place);
    return comparison;
}
