/* The inside of a report, and the pieces of it that other commands show too. */
#ifndef OC_PIPELINE_REPORT_H
#define OC_PIPELINE_REPORT_H

#include "base/json.h"
#include "ir/graph.h"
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
    oc_model_size before, after;
    oc_comparison *comparison;
    double verify_seconds;
    oc_model *rejected;          /* the result, after a mismatch */
    const char *culprit, *blame; /* the pass, and the reason with its name in front */
};

extern const char *const oc_rename_kinds[];

/* "verified: largest error ...", or the other verdicts with their reason; safe to show. */
const char *oc_verdict_line(oc_arena *arena, const oc_comparison *comparison, const char *reason);
/* A line for each output if the user gave samples, and one for each layer that was measured. */
const char *oc_score_lines(oc_arena *arena, const oc_comparison *comparison);
const char *oc_layer_lines(oc_arena *arena, const oc_comparison *comparison);
json_t *oc_comparison_json(const oc_comparison *comparison, const char *reason);

#endif
