/* What a profile's rules find in a model, and what cures it. */
#ifndef OC_IMPORTERS_FINDINGS_H
#define OC_IMPORTERS_FINDINGS_H

#include "importers/profile.h"

typedef struct {
    const char *name;    /* a node's may be "" */
    const char *op_type; /* of a node; else NULL */
    const char *description;
    oc_node *node;         /* itself, or the one that makes the value; else NULL */
    const oc_value *value; /* or NULL */
} oc_place;

/* All the places where one rule holds, or where one unknown operator stands. */
typedef struct {
    const oc_importer_rule *rule;
    const char *reason; /* with the rule, it tells the finding from the others */
    OC_VECTOR(oc_place) places;
    const char *text; /* one line, with the importer, the first few places and the reason */
    oc_cure cure;
    const char *options; /* that cure it in whole or in part, or NULL */
} oc_importer_finding;

/* The worst come first, and so the cautions last. Only `node` and `value` need the model. */
typedef OC_VECTOR(oc_importer_finding *) oc_importer_findings;

/* After oc_model_infer. */
oc_importer_findings oc_find_faults(oc_arena *arena, const oc_profile *profile,
                                    const oc_model *model);
/* Those that are more than a caution. */
size_t oc_count_faults(const oc_importer_findings *findings);

/* What the importer's pipeline makes of a model. */
typedef struct {
    const char *options;            /* that it ran with, as the user would give them */
    const char *failure;            /* why the pipeline stops, or NULL */
    oc_importer_findings remaining; /* in its result, including what the pipeline brings in */
} oc_prognosis;

/* Sets each finding's cure by running the pipeline in memory and checking the result. If no sizes
 * are given, samples are tried where open ones stand in the way. */
oc_prognosis oc_find_cures(oc_arena *arena, const oc_profile *profile, oc_model *model,
                           const oc_importer_findings *findings, size_t count,
                           const oc_given_size *sizes);

/* What the pipeline makes of the model once its open sizes are fixed at samples. */
oc_prognosis oc_prognosis_of_sizes(oc_arena *arena, const oc_profile *profile, oc_model *model);
/* Whether this pass, spelled as for --pass, leaves the model without a fault. */
bool oc_fits_after_pass(const oc_profile *profile, oc_model *model, const char *spec);
/* Why the model cannot be brought to an opset that the target reads, or NULL. */
const char *oc_why_opset_stays(oc_arena *arena, const oc_profile *profile, oc_model *model);

struct oc_diagnosis {
    oc_arena arena;
    OC_VECTOR(const char *) defects, notes;
    const oc_profile *profile; /* NULL if there is none, or the model cannot run */
    oc_importer_findings findings;
    oc_prognosis prognosis; /* only if there are findings */
};

#endif
