/* What an importer will refuse in a model, or compute wrongly. */
#ifndef ONNXCLEAN_IMPORTER_H
#define ONNXCLEAN_IMPORTER_H

#include "onnxclean/model.h"

OC_BEGIN_API

/* All that is known of one version of an importer. */
typedef struct oc_profile oc_profile;

/* `importer` is NAME or NAME@VERSION. The caller frees the profile. */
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
/* The same question about one node of a model that has been inferred. */
bool oc_profile_miscomputes(const oc_profile *profile, const oc_model *model, const oc_node *node);

OC_END_API
#endif
