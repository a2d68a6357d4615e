/* Targets: what an importer or a device will refuse in a model, or compute wrongly. */
#ifndef ONNXCLEAN_IMPORTER_H
#define ONNXCLEAN_IMPORTER_H

#include "onnxclean/model.h"
#include "onnxclean/pipeline.h"

OC_BEGIN_API

/* All that is known of a target, such as one version of an importer. */
typedef struct oc_profile oc_profile;

/* NULL past the last. */
const char *oc_shipped_profile_name(size_t index);
/* `importer` is NAME, NAME@VERSION or the path of a target file. The caller frees the profile. */
oc_profile *oc_profile_open(const char *importer, oc_error *error);
void oc_profile_free(oc_profile *profile);

/* The text may quote a model's names, so escape it for where it is shown. */
typedef void oc_finding_handler(void *context, const char *text);
/* Calls `handler` once for each kind of fault in the model. Fails if the model cannot run. */
bool oc_profile_check(const oc_profile *profile, oc_model *model, oc_finding_handler *handler,
                      void *context, oc_error *error);
/* Fails with OC_ERROR_MISCOMPUTED if the importer is known to get some of the model's values wrong
 * with no error. What it only refuses passes. */
bool oc_profile_admits(const oc_profile *profile, oc_model *model, oc_error *error);

/* Why no lowering serves a node, or NULL. */
typedef const char *oc_misfit_explainer(void *context, oc_node *node);
/* Fails unless the target takes the model and computes it rightly, with a message that says what
 * would help, in the names of `original`. If that cannot hold all, `handler` hears of each node and
 * value. */
bool oc_profile_demand(const oc_profile *profile, oc_model *model, const oc_model *original,
                       oc_misfit_explainer *explain, oc_finding_handler *handler, void *context,
                       oc_error *error);

/* The one that the pass's pipeline names, or NULL. */
const oc_profile *oc_rewriter_target(const oc_rewriter *rewriter);

typedef enum { OC_FITS, OC_IN_OTHER_FORM, OC_LACKED } oc_fitness;

/* Whether the target takes an inferred node, with the values at it. Faults in names and storage do
 * not count, since no other node would mend them. `reason` may be NULL. */
oc_fitness oc_profile_fit(const oc_profile *profile, const oc_node *node, const char **reason);
/* Whether its list of operators has the node's. */
bool oc_profile_lists(const oc_profile *profile, const oc_node *node);
/* Whether its file says that no input is ever a NaN or an infinity. */
bool oc_profile_has_finite_inputs(const oc_profile *profile);
/* Its own text rules, ending in {0}. */
const oc_rule *oc_profile_lowerings(const oc_profile *profile);
/* The opset that suits it best, of those that it reads. */
int64_t oc_profile_opset(const oc_profile *profile, const oc_model *model);

typedef enum {
    OC_EFFECT_WRONG,
    OC_EFFECT_REFUSED,
    OC_EFFECT_CAUTION, /* worth knowing, but no reason to reject a model */
    OC_EFFECT_COUNT,
} oc_effect;

typedef enum {
    OC_CURE_NONE,
    OC_CURE_PARTIAL, /* the pipeline leaves it in fewer places */
    OC_CURE_PIPELINE,
    OC_CURE_FIXED_SIZES, /* the pipeline, once the inputs' sizes are fixed */
} oc_cure;

/* What `onnxclean check` finds. Its texts may quote a model's names, too. */
typedef struct oc_diagnosis oc_diagnosis;

/* Validates and infers the model. With a profile, which must outlive the result, it also finds what
 * that importer cannot take, and tries its pipeline as the cure: at the given sizes, if any. */
oc_diagnosis *oc_diagnosis_new(oc_model *model, const oc_profile *profile, size_t count,
                               const oc_given_size *sizes);
void oc_diagnosis_free(oc_diagnosis *diagnosis);
/* Whether there is no defect, and no finding that is more than a caution. */
bool oc_diagnosis_accepts(const oc_diagnosis *diagnosis);
/* Why the file is not valid ONNX, and the importer's findings, worst first; NULL past the last. */
const char *oc_diagnosis_defect(const oc_diagnosis *diagnosis, size_t index);
const char *oc_diagnosis_finding(const oc_diagnosis *diagnosis, size_t index, oc_effect *effect);
/* The options that cure a finding, such as "-p burn --shape x=Nx3"; NULL if none do. */
const char *oc_diagnosis_cure(const oc_diagnosis *diagnosis, size_t finding, oc_cure *cure);
/* The names of the nodes or values that a finding is about; NULL past the last. */
const char *oc_diagnosis_place(const oc_diagnosis *diagnosis, size_t finding, size_t index);

OC_END_API
#endif
