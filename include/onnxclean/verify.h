/* Verification: every difference between two models is checked by itself, and then both run whole.
 */
#ifndef ONNXCLEAN_VERIFY_H
#define ONNXCLEAN_VERIFY_H

#include "onnxclean/datum.h"

OC_BEGIN_API

typedef enum { OC_VERIFIED, OC_MISMATCH, OC_NOT_VERIFIED } oc_verdict;

/* Holds the settings, and can be used for any number of comparisons. */
typedef struct oc_verifier oc_verifier;
typedef struct oc_comparison oc_comparison;

oc_verifier *oc_verifier_new(void);
void oc_verifier_free(oc_verifier *verifier);
/* A tolerance that is not set follows each output's element type. */
void oc_verifier_set_rtol(oc_verifier *verifier, double rtol);
void oc_verifier_set_atol(oc_verifier *verifier, double atol);
void oc_verifier_set_seed(oc_verifier *verifier, uint64_t seed);
void oc_verifier_set_loop_budget(oc_verifier *verifier, int64_t iterations);
void oc_verifier_set_work_budget(oc_verifier *verifier, int64_t units);
void oc_verifier_set_memory_limit(oc_verifier *verifier, int64_t bytes);
/* Data for an input, which is retained, and a size for a dimension, by their names in the original.
 */
void oc_verifier_set_input(oc_verifier *verifier, const char *name, const oc_datum *datum);
void oc_verifier_set_dim(oc_verifier *verifier, const char *name, int64_t size);
/* Data for every input that has no default, which is retained. Once there are samples, the whole
 * models run on each of them, and on no made-up data. */
void oc_verifier_add_sample(oc_verifier *verifier, const char *label, size_t count,
                            const char *const *names, oc_datum *const *data);
/* Adds the samples of an .npz file, of a test_data_set_N folder, or of a folder of such. */
bool oc_verifier_add_data(oc_verifier *verifier, const oc_model *original, const char *path,
                          oc_error *error);
/* Has the error measured layer by layer too, which takes one more run of both. */
void oc_verifier_set_layers(oc_verifier *verifier, bool wanted);

/* `result` is a transformed clone of `original`, whose interface may differ only as it records.
 * NULL means that a setting does not fit the model. The caller frees the comparison. */
oc_comparison *oc_verify(const oc_verifier *verifier, oc_model *original, oc_model *result,
                         oc_error *error);
/* For two models with no such record. Inputs and outputs are paired by name if the names are the
 * same and else by position, and sizes that only `b` fixes are tried as it has them. The result
 * is as above. */
oc_comparison *oc_verify_unrelated(const oc_verifier *verifier, oc_model *a, oc_model *b,
                                   oc_error *error);
void oc_comparison_free(oc_comparison *comparison);

oc_verdict oc_comparison_verdict(const oc_comparison *comparison);
/* What differs and where it first does, or why nothing could be shown. For a verified result, what
 * the verdict does not cover, or "". */
const char *oc_comparison_reason(const oc_comparison *comparison);
/* The largest absolute difference in any output. */
double oc_comparison_largest_error(const oc_comparison *comparison);
/* The sizes of each trial that finished, as "batch=2 sequence=5"; NULL past the last. */
const char *oc_comparison_trial(const oc_comparison *comparison, size_t index);
/* The name of each output, NULL past the last, and the largest absolute difference in it. */
const char *oc_comparison_output(const oc_comparison *comparison, size_t index, double *error);
/* Of an output, over all trials: the cosine between the two, and the share of its rows of class
 * scores that have the same largest. NaN where there is none. */
double oc_comparison_cosine(const oc_comparison *comparison, size_t index);
double oc_comparison_top_1(const oc_comparison *comparison, size_t index);
/* As oc_comparison_output, for the values that both models have, in the first trial. */
const char *oc_comparison_layer(const oc_comparison *comparison, size_t index, double *error);
/* The rewrites that were checked and agreed or, for two models compared directly, the regions. */
size_t oc_comparison_checked(const oc_comparison *comparison);

OC_END_API
#endif
