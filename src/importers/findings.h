/* What a profile's rules find in a model, and what cures it. */
#ifndef OC_IMPORTERS_FINDINGS_H
#define OC_IMPORTERS_FINDINGS_H

#include "importers/profile.h"

typedef struct {
    const char *name;    /* a node's may be "" */
    const char *op_type; /* of a node; else NULL */
    const char *description;
} oc_place;

typedef enum {
    OC_CURE_NONE,
    OC_CURE_PARTIAL, /* the pipeline leaves it in fewer places */
    OC_CURE_PIPELINE,
    OC_CURE_FIXED_SIZES, /* the pipeline, once the inputs' sizes are fixed */
} oc_cure;

/* All the places where one rule holds, or where one unknown operator stands. */
typedef struct {
    const oc_importer_rule *rule;
    const char *reason; /* with the rule, it tells the finding from the others */
    OC_VECTOR(oc_place) places;
    oc_cure cure;
} oc_finding;

/* The worst come first, and so the cautions last. They keep nothing of the model. */
typedef OC_VECTOR(oc_finding *) oc_findings;

/* After oc_model_infer. */
oc_findings oc_find_faults(oc_arena *arena, const oc_profile *profile, const oc_model *model);
/* Those that are more than a caution. */
size_t oc_count_faults(const oc_findings *findings);
/* One line, with the importer, the first few places and the reason. */
const char *oc_finding_text(oc_arena *arena, const oc_profile *profile, const oc_finding *finding);

/* What the importer's pipeline makes of a model. */
typedef struct {
    const char *size_options; /* those of the sizing that it ran with, or NULL */
    const char *failure;      /* why the pipeline stops, or NULL */
    oc_findings remaining;    /* in its result, including what the pipeline brings in */
} oc_prognosis;

/* A way to fix the inputs' sizes: spelled as for --pass, and as the options to show. */
typedef struct {
    const char *pass, *options;
} oc_sizing;

/* Sets each finding's cure by running the pipeline in memory and checking the result. If `sizing`
 * is zeroed, sample sizes are tried where open ones stand in the way. */
oc_prognosis oc_find_cures(oc_arena *arena, const oc_profile *profile, oc_model *model,
                           const oc_findings *findings, oc_sizing sizing);

#endif
