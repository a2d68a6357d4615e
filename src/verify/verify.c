/* The verifier's settings, the course of a comparison, and its findings. */
#include "base/text.h"
#include "verify/session.h"

#include <math.h>
#include <stdlib.h>

oc_verifier *oc_verifier_new(void) {
    oc_verifier *verifier = oc_alloc(sizeof *verifier);
    *verifier = (oc_verifier){.rtol = -1, .atol = -1, .limits = OC_DEFAULT_LIMITS};
    return verifier;
}

void oc_verifier_free(oc_verifier *verifier) {
    if (!verifier)
        return;
    for (size_t i = 0; i < verifier->settings.count; i++)
        oc_datum_release(verifier->settings.items[i].datum);
    oc_arena_clear(&verifier->arena);
    free(verifier);
}

void oc_verifier_set_rtol(oc_verifier *verifier, double rtol) {
    verifier->rtol = rtol;
}

void oc_verifier_set_atol(oc_verifier *verifier, double atol) {
    verifier->atol = atol;
}

void oc_verifier_set_seed(oc_verifier *verifier, uint64_t seed) {
    verifier->seed = seed;
}

void oc_verifier_set_loop_budget(oc_verifier *verifier, int64_t iterations) {
    verifier->limits.iterations = iterations;
}

void oc_verifier_set_work_budget(oc_verifier *verifier, int64_t steps) {
    verifier->limits.work = steps;
}

void oc_verifier_set_memory_limit(oc_verifier *verifier, int64_t bytes) {
    verifier->limits.memory = bytes;
}

static void put_setting(oc_verifier *verifier, oc_given setting) {
    setting.name = oc_arena_string(&verifier->arena, setting.name);
    for (size_t i = 0; i < verifier->settings.count; i++) {
        oc_given *earlier = &verifier->settings.items[i];
        if (oc_same(earlier->name, setting.name) && !earlier->datum == !setting.datum) {
            oc_datum_release(earlier->datum);
            *earlier = setting;
            return;
        }
    }
    OC_PUSH(&verifier->arena, verifier->settings, setting);
}

void oc_verifier_set_input(oc_verifier *verifier, const char *name, const oc_datum *datum) {
    put_setting(verifier, (oc_given){name, oc_datum_retain(datum)});
}

void oc_verifier_set_dim(oc_verifier *verifier, const char *name, int64_t size) {
    put_setting(verifier, (oc_given){name, NULL, size});
}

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
    for (size_t i = 0; i < session->caveats.count; i++)
        if (oc_same(session->caveats.items[i], caveat))
            return;
    OC_PUSH(&session->arena, session->caveats,
            session->caveats.count == MOST_CAVEATS ? "and more" : caveat);
}

static void conclude_from_trials(oc_session *session) {
    const oc_comparison *comparison = session->comparison;
    if (comparison->trials.count == 0) {
        oc_conclude(session, OC_NOT_VERIFIED, "%s", session->refusal);
        return;
    }
    for (size_t i = 0; i < comparison->outputs.count; i++)
        if (!session->has_numbers[i])
            oc_add_caveat(session, "output '%s' was always NaN or empty",
                          comparison->outputs.items[i].name);
    oc_text reason = {&session->arena};
    for (size_t i = 0; i < session->caveats.count; i++)
        oc_text_format(&reason, "%s%s", i ? "; " : "", session->caveats.items[i]);
    oc_conclude(session, OC_VERIFIED, "%s", oc_text_string(&reason));
}

static void index_original_values(oc_session *session) {
    const oc_graph *graph = oc_model_graph(session->original);
    const oc_values *values = &session->original->values;
    for (size_t i = 0; i < values->count; i++) {
        const oc_value *value = values->items[i];
        if (value->graph == graph && oc_graph_find_value(graph, value->label.name) == value)
            oc_map_put(&session->arena, &session->original_values, oc_first_name(value), value);
    }
}

static oc_comparison *compare(oc_session session, oc_error *error) {
    oc_comparison *comparison = session.comparison = oc_alloc(sizeof *comparison);
    session.dims = oc_dim_table_new(&session.arena);
    if (oc_repeat_cuts(&session) && oc_pair_interfaces(&session) &&
        oc_find_variables(&session, error)) {
        /* Inference only guides the choice of inputs. The runs show if the original is broken. */
        (void)oc_model_infer(session.original, &(oc_error){0});
        index_original_values(&session);
        for (size_t i = 0; i < session.feeds.count; i++)
            oc_study_readers(&session, &session.feeds.items[i]);
        session.has_numbers = OC_NEW_ARRAY(&session.arena, bool, comparison->outputs.count);
        oc_run_trials(&session);
        conclude_from_trials(&session);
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
    return compare((oc_session){verifier, original, result, .is_related = true}, error);
}

oc_comparison *oc_verify_unrelated(const oc_verifier *verifier, oc_model *a, oc_model *b,
                                   oc_error *error) {
    return compare((oc_session){verifier, a, b}, error);
}

void oc_comparison_free(oc_comparison *comparison) {
    if (comparison)
        oc_arena_clear(&comparison->arena);
    free(comparison);
}

oc_verdict oc_comparison_verdict(const oc_comparison *comparison) {
    return comparison->verdict;
}

const char *oc_comparison_reason(const oc_comparison *comparison) {
    return comparison->reason;
}

double oc_comparison_largest_error(const oc_comparison *comparison) {
    double largest = 0;
    for (size_t i = 0; i < comparison->outputs.count; i++)
        largest = fmax(largest, comparison->outputs.items[i].error);
    return largest;
}

const char *oc_comparison_trial(const oc_comparison *comparison, size_t index) {
    return index < comparison->trials.count ? comparison->trials.items[index] : NULL;
}

const char *oc_comparison_output(const oc_comparison *comparison, size_t index, double *error) {
    if (index >= comparison->outputs.count)
        return NULL;
    if (error)
        *error = comparison->outputs.items[index].error;
    return comparison->outputs.items[index].name;
}
