/* The verifier's settings, and what a comparison has found. */
#include "base/text.h"
#include "verify/verify.h"

#include <math.h>
#include <stdlib.h>

oc_verifier *oc_verifier_new(void) {
    oc_verifier *verifier = oc_alloc(sizeof *verifier);
    *verifier = (oc_verifier){.rtol = -1, .atol = -1, .limits = OC_DEFAULT_LIMITS};
    return verifier;
}

static void release(const oc_givens *givens) {
    for (size_t i = 0; i < givens->items.count; i++)
        oc_datum_release(givens->items.items[i].datum);
}

void oc_verifier_free(oc_verifier *verifier) {
    if (!verifier)
        return;
    release(&verifier->settings);
    for (size_t i = 0; i < verifier->samples.count; i++)
        release(&verifier->samples.items[i]);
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

void oc_verifier_set_work_budget(oc_verifier *verifier, int64_t units) {
    verifier->limits.work = units;
}

void oc_verifier_set_memory_limit(oc_verifier *verifier, int64_t bytes) {
    verifier->limits.memory = bytes;
}

void oc_verifier_set_layers(oc_verifier *verifier, bool wanted) {
    verifier->wants_layers = wanted;
}

static void put(oc_verifier *verifier, oc_givens *givens, oc_given given) {
    given.name = oc_arena_string(&verifier->arena, given.name);
    for (size_t i = 0; i < givens->items.count; i++) {
        oc_given *earlier = &givens->items.items[i];
        if (oc_same(earlier->name, given.name) && !earlier->datum == !given.datum) {
            oc_datum_release(earlier->datum);
            *earlier = given;
            return;
        }
    }
    OC_PUSH(&verifier->arena, givens->items, given);
}

void oc_verifier_set_input(oc_verifier *verifier, const char *name, const oc_datum *datum) {
    put(verifier, &verifier->settings, (oc_given){name, oc_datum_retain(datum)});
}

void oc_verifier_set_dim(oc_verifier *verifier, const char *name, int64_t size) {
    put(verifier, &verifier->settings, (oc_given){name, NULL, size});
}

void oc_verifier_add_sample(oc_verifier *verifier, const char *label, size_t count,
                            const char *const *names, oc_datum *const *data) {
    oc_givens sample = {oc_arena_string(&verifier->arena, label)};
    for (size_t i = 0; i < count; i++)
        put(verifier, &sample, (oc_given){names[i], oc_datum_retain(data[i])});
    OC_PUSH(&verifier->arena, verifier->samples, sample);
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
        largest = fmax(largest, comparison->outputs.items[i].scores.error);
    return largest;
}

const char *oc_comparison_trial(const oc_comparison *comparison, size_t index) {
    return index < comparison->trials.count ? comparison->trials.items[index] : NULL;
}

const char *oc_comparison_output(const oc_comparison *comparison, size_t index, double *error) {
    if (index >= comparison->outputs.count)
        return NULL;
    if (error)
        *error = comparison->outputs.items[index].scores.error;
    return comparison->outputs.items[index].name;
}

size_t oc_comparison_checked(const oc_comparison *comparison) {
    return comparison->ledger.checked;
}

double oc_comparison_cosine(const oc_comparison *comparison, size_t index) {
    const oc_scores *s =
        index < comparison->outputs.count ? &comparison->outputs.items[index].scores : NULL;
    double cosine = s ? s->product / sqrt(s->squares[0]) / sqrt(s->squares[1]) : NAN;
    return fabs(cosine) > 1 ? copysign(1, cosine) : cosine;
}

double oc_comparison_top_1(const oc_comparison *comparison, size_t index) {
    const oc_scores *s =
        index < comparison->outputs.count ? &comparison->outputs.items[index].scores : NULL;
    return s && s->rows ? (double)s->same_top / (double)s->rows : NAN;
}

const char *oc_comparison_layer(const oc_comparison *comparison, size_t index, double *error) {
    if (index >= comparison->layers.count)
        return NULL;
    if (error)
        *error = comparison->layers.items[index].scores.error;
    return comparison->layers.items[index].name;
}
