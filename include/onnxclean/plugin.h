/* Plug-ins: shared objects that bring passes and operators. */
#ifndef ONNXCLEAN_PLUGIN_H
#define ONNXCLEAN_PLUGIN_H

#include "onnxclean/operator.h"
#include "onnxclean/pipeline.h"

OC_BEGIN_API

typedef struct {
    int abi; /* OC_ABI. It stays the first field in every version. */
    /* Each ends in NULL, and may be NULL. */
    const oc_pass *const *passes;
    const oc_operator *const *operators;
} oc_plugin;

/* What a plug-in defines. The library does not. */
extern const oc_plugin oc_plugin_contents;

/* Runs the code in the file, and adds all that it brings or, on failure, none. The file stays
 * loaded until the process ends. */
bool oc_registry_add_plugin(oc_registry *registry, const char *path, oc_error *error);
/* The operator is not copied, and must outlive the registry and every model that uses it. */
bool oc_registry_add_operator(oc_registry *registry, const oc_operator *op, oc_error *error);
/* Has a model and its clones use the registry's operators from now on, even once the registry is
 * freed. Running a pipeline does this to the original. */
void oc_model_use_operators(oc_model *model, const oc_registry *registry);

OC_END_API
#endif
