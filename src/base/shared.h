/* A reference count, placed first in whatever is shared between models and threads. */
#ifndef OC_BASE_SHARED_H
#define OC_BASE_SHARED_H

#include "onnxclean/api.h"

#include <stdatomic.h>

typedef struct oc_shared {
    atomic_size_t extra_owners; /* so that a zeroed count means one owner */
    void (*destroy)(struct oc_shared *self);
} oc_shared;

/* Both accept NULL. */
static inline oc_shared *oc_shared_retain(const oc_shared *shared) {
    oc_shared *counted = (oc_shared *)shared;
    if (counted)
        atomic_fetch_add(&counted->extra_owners, 1);
    return counted;
}

static inline void oc_shared_release(oc_shared *shared) {
    if (shared && atomic_fetch_sub(&shared->extra_owners, 1) == 0)
        shared->destroy(shared);
}

#endif
