/* The inside of a report. */
#ifndef OC_PIPELINE_REPORT_H
#define OC_PIPELINE_REPORT_H

#include "ir/join.h"
#include "onnxclean/pipeline.h"
#include "verify/verify.h"

/* All the runs of one pass together. */
typedef struct {
    const oc_pass *pass;
    size_t runs, rewrites;
    bool changed;
    double seconds;
} oc_pass_record;

typedef struct {
    size_t nodes, weight_bytes;
} oc_model_size;

struct oc_report {
    oc_arena arena;
    OC_VECTOR(oc_pass_record *) passes;
    OC_VECTOR(const char *) notes;
    oc_map noted;
    OC_VECTOR(oc_rename) renames;
    oc_links links; /* of a merge */
    oc_model_size before, after;
    oc_comparison *comparison;
    double verify_seconds;
    oc_model *rejected;          /* the result, after a mismatch */
    const char *culprit, *blame; /* the pass, and the reason with its name in front */
};

#endif
