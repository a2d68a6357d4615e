/* The inside of a registry. */
#ifndef OC_PIPELINE_REGISTRY_H
#define OC_PIPELINE_REGISTRY_H

#include "base/arena.h"
#include "onnxclean/plugin.h"

struct oc_registry {
    oc_arena arena;
    OC_VECTOR(const oc_pass *) passes;
    OC_VECTOR(const oc_operator *) operators;
};

/* `what` is the subject of the message. */
bool oc_check_abi(int abi, const char *what, oc_error *error);

#endif
