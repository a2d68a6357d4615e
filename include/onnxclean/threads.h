/* The threads that the library computes on. No result depends on how many there are. */
#ifndef ONNXCLEAN_THREADS_H
#define ONNXCLEAN_THREADS_H

#include "onnxclean/error.h"

OC_BEGIN_API

enum { OC_MOST_THREADS = 256 };

/* For the whole process, and counting the caller's own. The default, 0, stands for the cores that
 * the process may use, which are then counted anew. Fails for a number below 0 or above
 * OC_MOST_THREADS. */
bool oc_set_threads(int64_t count, oc_error *error);
int64_t oc_threads(void);

/* Does the items from `first` up to `end`. It runs beside other parts of the same job, so it must
 * write nothing that they use, and call nothing that takes a model or a part of one. */
typedef void oc_job_part(const void *context, int64_t first, int64_t end, void *room);

/* Items that can be done in any order. */
typedef struct {
    int64_t count;
    double work; /* of them all, in rough nanoseconds: a small job is not worth sharing */
    oc_job_part *run;
    const void *context;
    /* Scratch memory for the caller's thread, or NULL. Each other thread gets as much, unfilled. */
    void *room;
    size_t room_bytes;
} oc_job;

/* Returns when all items are done. While the threads have another job, the caller does them all. */
void oc_share_out(const oc_job *job);

OC_END_API
#endif
