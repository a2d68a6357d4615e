/* Reading files by mapping them, and replacing them by rename. Errors here do not name the path. */
#ifndef OC_IO_FILE_H
#define OC_IO_FILE_H

#include "base/arena.h"
#include "base/shared.h"
#include "io/access.h"
#include "onnxclean/tensor.h"

#include <stdio.h>

/* All that was read for one model or datum: decoded messages, and the files they point into. */
typedef struct {
    oc_shared shared;
    oc_arena arena;
    OC_VECTOR(oc_string) mappings;
} oc_store;

/* Files from this size up are mapped. Smaller ones, of which a model may have many, are copied. */
enum { OC_SMALLEST_MAPPING = 1 << 16 };

oc_store *oc_store_new(void);
/* Reads a regular file or a pipe. The contents live as long as the store. */
bool oc_store_read(oc_store *store, const char *path, oc_string *contents, oc_error *error);

/* "cannot be ACTION: the reason" */
bool oc_fail_with_errno(int number, const char *action, oc_error *error);

/* "." for a path that has no folder. */
const char *oc_path_folder(oc_arena *arena, const char *path);
const char *oc_path_name(const char *path);

/* A file on its way to `path`, which keeps its old contents until the commit. A device or a pipe
 * cannot be replaced, so it is written directly. */
typedef struct oc_sink {
    FILE *stream;
    const char *path, *folder;
    const char *temporary; /* NULL if it is written directly */
    oc_audience audience;  /* of the files that its contents come from */
    bool is_durable;       /* whether it must be on disk before the rename */
    int failure;           /* the errno of the first write that failed */
    struct oc_sink *outer; /* the one that was open before it, and must end after it */
} oc_sink;

/* A new file is for `audience` at most. One that replaces another takes its permissions, and is
 * synced, so that a power cut leaves the one or the other. */
bool oc_sink_open(oc_sink *output, oc_arena *arena, const char *path, oc_audience audience,
                  oc_error *error);
/* For a new file that `model` will refer to. It is as durable, and no more readable. */
bool oc_sink_open_beside(oc_sink *output, oc_arena *arena, const char *path, const oc_sink *model,
                         oc_error *error);
/* A failure is reported by the commit. */
void oc_sink_write(oc_sink *output, const void *bytes, size_t size);
/* Does all of the commit but the rename. The output still has to be ended. */
bool oc_sink_close(oc_sink *output, oc_error *error);
/* One of these two ends an open output. */
bool oc_sink_commit(oc_sink *output, oc_error *error);
void oc_sink_abandon(oc_sink *output);

/* Waits until an open file is on disk. Sets errno if it fails. */
bool oc_sync(int file);

/* Replaces a whole file by rename. Unlike the rest, it starts its message with the path. */
bool oc_write_file(const char *path, const void *bytes, size_t size, oc_audience audience,
                   oc_error *error);

#endif
