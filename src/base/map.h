/* A hash map from bytes to pointers. Entries are never removed: a NULL value means absent. */
#ifndef OC_BASE_MAP_H
#define OC_BASE_MAP_H

#include "base/arena.h"

/* Empty when zeroed. */
typedef struct {
    struct oc_map_entry *entries;
    size_t count, capacity;
} oc_map;

uint64_t oc_hash(const void *bytes, size_t size, uint64_t seed);
uint64_t oc_hash_text(const char *text, uint64_t seed);

void *oc_map_find(const oc_map *map, const void *key, size_t size);
/* Where the key's value is kept, until the next call. A new key is copied into the arena. */
void **oc_map_slot(oc_arena *arena, oc_map *map, const void *key, size_t size);
/* Makes room for `count` keys in all. */
void oc_map_reserve(oc_arena *arena, oc_map *map, size_t count);

void *oc_map_get(const oc_map *map, const char *name);
void oc_map_put(oc_arena *arena, oc_map *map, const char *name, const void *value);

/* A map as a set, of names or of addresses. Adding returns whether the member is new. */
bool oc_add_name(oc_arena *arena, oc_map *set, const char *name);
bool oc_add_address(oc_arena *arena, oc_map *set, const void *address);
bool oc_has_address(const oc_map *set, const void *address);

#endif
