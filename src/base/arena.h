/* Memory that is given back all at once, and the growable arrays that live in it.
 *
 * Bookkeeping comes from here and is taken not to fail: loading bounds a model's size, and with it
 * all that is proportional to the graph. Tensors, whose size a model can choose freely, do not. */
#ifndef OC_BASE_ARENA_H
#define OC_BASE_ARENA_H

#include "onnxclean/api.h"

#include <stdarg.h>
#include <string.h>

/* Ready for use when zeroed. */
typedef struct {
    struct oc_chunk *chunks;
    char *next, *end;
    size_t reserved;
} oc_arena;

/* All memory is zeroed and aligned for any type. */
void *oc_arena_alloc(oc_arena *arena, size_t size);
/* For sizes that come from a model: NULL if the memory cannot be had. */
void *oc_arena_try_alloc(oc_arena *arena, size_t count, size_t size);
void *oc_arena_copy(oc_arena *arena, const void *bytes, size_t size);
/* Adds a NUL. */
char *oc_arena_substring(oc_arena *arena, const char *bytes, size_t size);
/* NULL stays NULL. */
char *oc_arena_string(oc_arena *arena, const char *text);
char *oc_arena_format(oc_arena *arena, const char *format, ...) OC_PRINTF(2, 3);
char *oc_arena_vformat(oc_arena *arena, const char *format, va_list arguments) OC_PRINTF(2, 0);
/* Frees everything. The arena can be used again. */
void oc_arena_clear(oc_arena *arena);

#define OC_NEW(arena, type) ((type *)oc_arena_alloc(arena, sizeof(type)))
#define OC_NEW_ARRAY(arena, type, count)                                                           \
    ((type *)oc_arena_alloc(arena, sizeof(type) * (size_t)(count)))
#define OC_COPY_ARRAY(arena, type, items, count)                                                   \
    ((type *)oc_arena_copy(arena, items, sizeof(type) * (size_t)(count)))

/* Zeroed bookkeeping memory with a lifetime of its own, for free(). */
void *oc_alloc(size_t size) __attribute__((returns_nonnull));
/* The same, but unfilled, and in whole lines of the cache. */
enum { OC_CACHE_LINE = 64 };
void *oc_alloc_lines(size_t size) __attribute__((returns_nonnull));

/* A growable array, empty when zeroed. */
#define OC_VECTOR(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

#define OC_PUSH(arena, vector, ...)                                                                \
    ((vector).items = oc_arena_make_room(arena, (vector).items, (vector).count,                    \
                                         &(vector).capacity, sizeof *(vector).items),              \
     (vector).items[(vector).count] = (__VA_ARGS__), (void)(vector).count++)

/* Removes one item and keeps the order of the rest. */
#define OC_ERASE(vector, index)                                                                    \
    memmove((vector).items + (index), (vector).items + (index) + 1,                                \
            (--(vector).count - (index)) * sizeof *(vector).items)

void *oc_arena_make_room(oc_arena *arena, void *items, size_t count, size_t *capacity,
                         size_t item_size) __attribute__((returns_nonnull));

#endif
