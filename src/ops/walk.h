/* Walks several arrays in step over one shape, each with its own strides, counted in elements.
 * Axes that are contiguous in all of them are merged, so the inner loop is as long as can be:
 *
 *     for (oc_walk w = oc_walk_new(arena, rank, dims, 2, strides); oc_walk_next(&w);)
 *         for (int64_t i = 0; i < w.length; i++)
 *             y[w.offset[0] + i * w.step[0]] = x[w.offset[1] + i * w.step[1]];
 */
#ifndef OC_OPS_WALK_H
#define OC_OPS_WALK_H

#include "base/arena.h"

enum { OC_WALK_ARRAYS = 4 };

typedef struct {
    int64_t length, offset[OC_WALK_ARRAYS], step[OC_WALK_ARRAYS];
    struct oc_walk_axis *outer;
    int64_t outer_count, runs_left;
    bool has_started;
} oc_walk;

oc_walk oc_walk_new(oc_arena *arena, int64_t rank, const int64_t *dims, size_t array_count,
                    const int64_t *const *strides);
bool oc_walk_next(oc_walk *walk);

/* Does one part of a walk, which starts at the `first` element of the whole. */
typedef void oc_walk_part(const void *context, oc_walk part, int64_t first, void *room);

/* A walk that has not started, as a job for oc_share_out. Its runs are cut only at multiples of
 * `stretch` elements, whatever the number of threads. */
typedef struct {
    oc_walk walk;
    int64_t stretch;
    double work_per_element;
    oc_walk_part *run;
    const void *context;
    void *room;
    size_t room_bytes;
} oc_walk_job;

void oc_share_walk(const oc_walk_job *job);

/* Row-major strides. */
int64_t *oc_strides(oc_arena *arena, int64_t rank, const int64_t *dims);
/* Strides for reading a shape as if broadcast to `target_rank` axes, aligned at the last. */
int64_t *oc_broadcast_strides(oc_arena *arena, int64_t rank, const int64_t *dims,
                              int64_t target_rank);
/* Steps a row-major position. After the last it returns false, and the position is zeros again. */
bool oc_next_position(int64_t *position, int64_t rank, const int64_t *dims);
/* Copies a block of elements of any size. Strides may be negative, and the source's zero. */
void oc_copy_strided(oc_arena *arena, size_t element_size, int64_t rank, const int64_t *dims,
                     void *target, const int64_t *target_strides, const void *source,
                     const int64_t *source_strides);
/* Fills a block with one of another shape, which broadcasts to it. */
void oc_copy_broadcast(oc_arena *arena, size_t element_size, int64_t rank, const int64_t *dims,
                       void *target, int64_t source_rank, const int64_t *source_dims,
                       const void *source);

#endif
