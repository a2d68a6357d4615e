/* Compares two models that are given as text. */
#ifndef OC_TESTS_COMPARING_H
#define OC_TESTS_COMPARING_H

#include "base/text.h"
#include "onnxclean/verify.h"
#include "support.h"

typedef oc_comparison *comparer(const oc_verifier *, oc_model *, oc_model *, oc_error *);

/* Frees the verifier. `part` is to be found in "REASON [TRIAL] [TRIAL]". */
static inline void assert_finds(comparer *compare, oc_verifier *verifier, const char *original,
                                const char *result, oc_verdict verdict, const char *part) {
    oc_model *a = parse_model(original);
    oc_model *b = parse_model(result);
    oc_error error = {0};
    oc_comparison *comparison = compare(verifier, a, b, &error);
    assert_ok(comparison, error);
    oc_arena arena = {0};
    oc_text found = {&arena};
    oc_text_add(&found, oc_comparison_reason(comparison));
    for (size_t i = 0; oc_comparison_trial(comparison, i); i++)
        oc_text_format(&found, " [%s]", oc_comparison_trial(comparison, i));
    ck_assert_msg(oc_comparison_verdict(comparison) == verdict,
                  "verdict %d, and not '%s': %s for %s", oc_comparison_verdict(comparison), part,
                  oc_text_string(&found), result);
    assert_contains(oc_text_string(&found), part);
    oc_arena_clear(&arena);
    oc_comparison_free(comparison);
    oc_verifier_free(verifier);
    oc_model_free(a);
    oc_model_free(b);
}

#endif
