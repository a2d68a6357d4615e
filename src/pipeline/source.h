/* Finding the text of a pipeline, in a file or among those that are compiled in. */
#ifndef OC_PIPELINE_SOURCE_H
#define OC_PIPELINE_SOURCE_H

#include "base/arena.h"
#include "onnxclean/error.h"

typedef struct {
    const char *label;    /* for messages */
    const char *identity; /* the same however the pipeline was reached */
    const char *folder;   /* "" or ending in a slash; NULL for a shipped pipeline */
    const char *bytes;
    size_t size;
} oc_source;

/* Looks for the file in `folder` unless that is NULL, and then among the shipped pipelines. */
bool oc_source_find(oc_arena *arena, const char *folder, const char *name, oc_source *source,
                    oc_error *error);

#endif
