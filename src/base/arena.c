#include "base/arena.h"

#include "base/c_locale.h"
#include "onnxclean/program.h"

#include <jansson.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct oc_chunk {
    struct oc_chunk *next;
    max_align_t bytes[];
};

/* GCC has the macro, and Clang the feature. */
#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define HAS_ADDRESS_SANITIZER
#endif
#endif

/* Under AddressSanitizer each allocation is a chunk of its own, so that overruns are seen. */
#if defined(__SANITIZE_ADDRESS__) || defined(HAS_ADDRESS_SANITIZER)
enum { SMALLEST_CHUNK = 0, LARGEST_CHUNK = 0 };
#else
enum { SMALLEST_CHUNK = 960, LARGEST_CHUNK = 1 << 20 };
#endif

static void (*exhaustion_handler)(void);

void oc_on_exhaustion(void (*handler)(void)) {
    exhaustion_handler = handler;
    json_set_alloc_funcs(oc_alloc, free); /* or Jansson would leave out what it has no room for */
}

static void *or_abort(void *memory) {
    if (memory)
        return memory;
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

void *oc_alloc(size_t size) {
    return or_abort(calloc(1, size ? size : 1));
}

void *oc_alloc_lines(size_t size) {
    return or_abort(aligned_alloc(OC_CACHE_LINE, (size / OC_CACHE_LINE + 1) * OC_CACHE_LINE));
}

static char *add_chunk(oc_arena *arena, size_t size) {
    struct oc_chunk *chunk = calloc(1, sizeof *chunk + size);
    if (!chunk)
        return NULL;
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    arena->reserved += size;
    return (char *)chunk->bytes;
}

void *oc_arena_try_alloc(oc_arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        return NULL;
    size_t padded = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->next || padded > (size_t)(arena->end - arena->next)) {
        size_t chunk_size = SMALLEST_CHUNK + arena->reserved;
        if (chunk_size > LARGEST_CHUNK)
            chunk_size = LARGEST_CHUNK;
        if (padded >= chunk_size / 2)
            return add_chunk(arena, bytes);
        char *chunk = add_chunk(arena, chunk_size);
        if (!chunk)
            return NULL;
        arena->next = chunk;
        arena->end = chunk + chunk_size;
    }
    arena->next += padded;
    return arena->next - padded;
}

void *oc_arena_alloc(oc_arena *arena, size_t size) {
    return or_abort(oc_arena_try_alloc(arena, 1, size));
}

void *oc_arena_copy(oc_arena *arena, const void *bytes, size_t size) {
    void *copy = oc_arena_alloc(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *oc_arena_substring(oc_arena *arena, const char *bytes, size_t size) {
    char *copy = oc_arena_alloc(arena, size + 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *oc_arena_string(oc_arena *arena, const char *text) {
    return text ? oc_arena_substring(arena, text, strlen(text)) : NULL;
}

char *oc_arena_vformat(oc_arena *arena, const char *format, va_list arguments) {
    locale_t previous = oc_enter_c_locale();
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = oc_arena_alloc(arena, size);
    vsnprintf(text, size, format, arguments);
    oc_leave_c_locale(previous);
    return text;
}

char *oc_arena_format(oc_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = oc_arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void oc_arena_clear(oc_arena *arena) {
    while (arena->chunks) {
        struct oc_chunk *next = arena->chunks->next;
        free(arena->chunks);
        arena->chunks = next;
    }
    *arena = (oc_arena){0};
}

void *oc_arena_make_room(oc_arena *arena, void *items, size_t count, size_t *capacity,
                         size_t item_size) {
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 2;
    void *larger = or_abort(oc_arena_try_alloc(arena, *capacity, item_size));
    return count ? memcpy(larger, items, count * item_size) : larger;
}
