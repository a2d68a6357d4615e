/* Strided walks over tensors, and the block copy that most data movement comes down to. */
#include "ops/walk.h"

#include "base/integer.h"
#include "base/vector.h"
#include "onnxclean/threads.h"

#include <string.h>

struct oc_walk_axis {
    int64_t length, position, step[OC_WALK_ARRAYS];
};

/* Whether an axis goes on, in every array, where the one inside it ends. */
static bool continues(const struct oc_walk_axis *outer, const struct oc_walk_axis *inner) {
    for (size_t a = 0; a < OC_WALK_ARRAYS; a++)
        if (outer->step[a] != inner->step[a] * inner->length)
            return false;
    return true;
}

oc_walk oc_walk_new(oc_arena *arena, int64_t rank, const int64_t *dims, size_t array_count,
                    const int64_t *const *strides) {
    /* Innermost first. */
    struct oc_walk_axis *axes = OC_NEW_ARRAY(arena, struct oc_walk_axis, rank + 1);
    int64_t count = 0;
    for (int64_t i = rank - 1; i >= 0; i--) {
        if (dims[i] == 0)
            return (oc_walk){0};
        if (dims[i] == 1)
            continue;
        struct oc_walk_axis axis = {.length = dims[i]};
        for (size_t a = 0; a < array_count; a++)
            axis.step[a] = strides[a][i];
        if (count > 0 && continues(&axis, &axes[count - 1]))
            axes[count - 1].length *= axis.length;
        else
            axes[count++] = axis;
    }
    if (count == 0)
        return (oc_walk){.length = 1, .runs_left = 1};
    oc_walk walk = {
        .length = axes[0].length, .outer = axes + 1, .outer_count = count - 1, .runs_left = 1};
    memcpy(walk.step, axes[0].step, sizeof walk.step);
    for (int64_t i = 1; i < count; i++)
        walk.runs_left *= axes[i].length;
    return walk;
}

bool oc_walk_next(oc_walk *walk) {
    if (walk->runs_left == 0)
        return false;
    walk->runs_left--;
    for (int64_t i = 0; walk->has_started && i < walk->outer_count; i++) {
        struct oc_walk_axis *axis = &walk->outer[i];
        int64_t move = axis->position + 1 < axis->length ? 1 : -axis->position;
        axis->position += move;
        for (size_t a = 0; a < OC_WALK_ARRAYS; a++)
            walk->offset[a] += move * axis->step[a];
        if (move == 1)
            break;
    }
    walk->has_started = true;
    return true;
}

/* With more axes, none of length 1, a walk would be too long to count. */
enum { MOST_AXES = 64 };

static oc_walk runs_of(const oc_walk *whole, int64_t first, int64_t count,
                       struct oc_walk_axis *axes) {
    oc_walk part = *whole;
    part.outer = axes;
    part.runs_left = count;
    for (int64_t i = 0; i < whole->outer_count; i++) {
        axes[i] = whole->outer[i];
        axes[i].position = first % axes[i].length;
        first /= axes[i].length;
        for (size_t a = 0; a < OC_WALK_ARRAYS; a++)
            part.offset[a] += axes[i].position * axes[i].step[a];
    }
    return part;
}

static void walk_stretches(const void *context, int64_t first, int64_t end, void *room) {
    const oc_walk_job *job = context;
    int64_t length = job->walk.length, stretches = oc_ceil_div(length, job->stretch);
    struct oc_walk_axis axes[MOST_AXES];
    while (first < end) {
        int64_t run = first / stretches, skipped = first % stretches * job->stretch;
        int64_t whole_runs = skipped ? 0 : (end - first) / stretches;
        int64_t taken =
            whole_runs ? whole_runs * stretches : oc_min(end, (run + 1) * stretches) - first;
        oc_walk part = runs_of(&job->walk, run, oc_max(whole_runs, 1), axes);
        part.length = oc_min(length - skipped, taken * job->stretch);
        for (size_t a = 0; a < OC_WALK_ARRAYS; a++)
            part.offset[a] += skipped * part.step[a];
        job->run(job->context, part, run * length + skipped, room);
        first += taken;
    }
}

void oc_share_walk(const oc_walk_job *job) {
    const oc_walk *walk = &job->walk;
    oc_share_out(&(oc_job){walk->runs_left * oc_ceil_div(walk->length, job->stretch),
                           (double)(walk->runs_left * walk->length) * job->work_per_element,
                           walk_stretches, job, job->room, job->room_bytes});
}

int64_t *oc_strides(oc_arena *arena, int64_t rank, const int64_t *dims) {
    int64_t *strides = OC_NEW_ARRAY(arena, int64_t, rank);
    for (int64_t i = rank - 1; i >= 0; i--)
        strides[i] = i == rank - 1 ? 1 : strides[i + 1] * dims[i + 1];
    return strides;
}

int64_t *oc_broadcast_strides(oc_arena *arena, int64_t rank, const int64_t *dims,
                              int64_t target_rank) {
    int64_t *strides = OC_NEW_ARRAY(arena, int64_t, target_rank);
    int64_t stride = 1;
    for (int64_t back = 1; back <= rank && back <= target_rank; back++) {
        strides[target_rank - back] = dims[rank - back] == 1 ? 0 : stride;
        stride *= dims[rank - back];
    }
    return strides;
}

bool oc_next_position(int64_t *position, int64_t rank, const int64_t *dims) {
    for (int64_t i = rank - 1; i >= 0; i--) {
        if (++position[i] < dims[i])
            return true;
        position[i] = 0;
    }
    return false;
}

/* Inlined with a constant size, each memcpy becomes a load and a store. */
OC_INLINE void copy_spaced(char *restrict to, int64_t to_step, const char *restrict from,
                           int64_t from_step, int64_t length, int64_t size) {
    for (int64_t i = 0; i < length; i++)
        memcpy(to + i * to_step * size, from + i * from_step * size, (size_t)size);
}

OC_INLINE void copy_run(const int64_t *step, char *to, const char *from, int64_t length,
                        int64_t size) {
    if (step[0] == 1 && step[1] == 1)
        memcpy(to, from, (size_t)(length * size));
    else if (step[0] == 1 && step[1] == 0)
        copy_spaced(to, 1, from, 0, length, size);
    else
        copy_spaced(to, step[0], from, step[1], length, size);
}

/* A transposition touches a cache line for each element of a run. This takes out of the walk the
 * axis that goes along those lines, if there is one. */
static struct oc_walk_axis take_crossing_axis(oc_walk *walk) {
    size_t scattered = walk->step[0] > walk->step[1] ? 0 : 1;
    for (int64_t i = 0; walk->step[scattered] > 1 && i < walk->outer_count; i++) {
        struct oc_walk_axis axis = walk->outer[i];
        if (axis.step[scattered] == 1) {
            walk->outer[i].length = 1;
            walk->runs_left /= axis.length;
            return axis;
        }
    }
    return (struct oc_walk_axis){.length = 1};
}

typedef struct {
    char *target;
    const char *source;
    int64_t element_size;
    struct oc_walk_axis across;
} block_copy;

enum { STRIP = 32 };

/* Goes across the runs in strips, whose cache lines are used up before they are evicted. */
OC_INLINE void copy_walk(oc_walk walk, block_copy c, int64_t size) {
    int64_t strip = c.across.length > 1 ? STRIP : walk.length;
    while (oc_walk_next(&walk)) {
        for (int64_t done = 0; done < walk.length; done += strip) {
            int64_t to = walk.offset[0] + done * walk.step[0];
            int64_t from = walk.offset[1] + done * walk.step[1];
            for (int64_t i = 0; i < c.across.length; i++)
                copy_run(walk.step, c.target + (to + i * c.across.step[0]) * size,
                         c.source + (from + i * c.across.step[1]) * size,
                         oc_min(strip, walk.length - done), size);
        }
    }
}

static void copy_part(const void *context, oc_walk part, int64_t first, void *room) {
    (void)first, (void)room;
    const block_copy *c = context;
    switch (c->element_size) {
    case 1: copy_walk(part, *c, 1); break;
    case 2: copy_walk(part, *c, 2); break;
    case 4: copy_walk(part, *c, 4); break;
    case 8: copy_walk(part, *c, 8); break;
    default: copy_walk(part, *c, c->element_size);
    }
}

void oc_copy_strided(oc_arena *arena, size_t element_size, int64_t rank, const int64_t *dims,
                     void *target, const int64_t *target_strides, const void *source,
                     const int64_t *source_strides) {
    const int64_t *strides[] = {target_strides, source_strides};
    oc_walk walk = oc_walk_new(arena, rank, dims, 2, strides);
    block_copy c = {target, source, (int64_t)element_size, take_crossing_axis(&walk)};
    oc_share_walk(&(oc_walk_job){walk, STRIP, (double)c.across.length / 2, copy_part, &c});
}

void oc_copy_broadcast(oc_arena *arena, size_t element_size, int64_t rank, const int64_t *dims,
                       void *target, int64_t source_rank, const int64_t *source_dims,
                       const void *source) {
    oc_copy_strided(arena, element_size, rank, dims, target, oc_strides(arena, rank, dims), source,
                    oc_broadcast_strides(arena, source_rank, source_dims, rank));
}
