/* Makes one model of two, so that outputs of the first feed inputs of the second. */
#ifndef ONNXCLEAN_MERGE_H
#define ONNXCLEAN_MERGE_H

#include "onnxclean/pipeline.h"

OC_BEGIN_API

typedef struct oc_merger oc_merger;

/* Each of `outputs`, an output or an input of `first`, feeds that of `inputs` in `second`. With a
 * count of 0 they are paired by name or, if no name is in both, by position. Another input that
 * both models have is shared. It fails where that is ambiguous or the types conflict. The models
 * must outlive the merger, and are not changed. */
oc_merger *oc_merger_new(oc_model *first, oc_model *second, size_t count,
                         const char *const *outputs, const char *const *inputs, oc_error *error);
void oc_merger_free(oc_merger *merger);

/* A draft with the inputs of the result, for oc_verifier_add_data. It is not fit to run or save. */
const oc_model *oc_merger_draft(const oc_merger *merger);

/* Brings both to the same opsets, joins them, and verifies that against running the two in turn,
 * unless `verifier` is NULL. The report and `result` are as for oc_pipeline_run. */
oc_report *oc_merger_run(const oc_merger *merger, const oc_verifier *verifier, oc_model **result,
                         oc_error *error);
/* Its notes, which a merge has no handler for; NULL past the last. */
const char *oc_report_note(const oc_report *report, size_t index);

OC_END_API
#endif
