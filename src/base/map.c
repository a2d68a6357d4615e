#include "base/map.h"

#include <string.h>
#include <xxhash.h>

struct oc_map_entry {
    const void *key;
    void *value;
    uint32_t hash, size;
};

uint64_t oc_hash(const void *bytes, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}

uint64_t oc_hash_text(const char *text, uint64_t seed) {
    return oc_hash(text, strlen(text), seed);
}

/* The entry that has the key, or the free one where it belongs. */
static struct oc_map_entry *probe(const oc_map *map, const void *key, size_t size, uint32_t hash) {
    for (size_t i = hash;; i++) {
        struct oc_map_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key || (entry->hash == hash && entry->size == size &&
                            (size == 0 || memcmp(entry->key, key, size) == 0)))
            return entry;
    }
}

static void grow(oc_arena *arena, oc_map *map) {
    oc_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 8;
    map->entries = OC_NEW_ARRAY(arena, struct oc_map_entry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        const struct oc_map_entry *entry = &old.entries[i];
        if (entry->key)
            *probe(map, entry->key, entry->size, entry->hash) = *entry;
    }
}

void *oc_map_find(const oc_map *map, const void *key, size_t size) {
    return map->count ? probe(map, key, size, (uint32_t)oc_hash(key, size, 0))->value : NULL;
}

void **oc_map_slot(oc_arena *arena, oc_map *map, const void *key, size_t size) {
    if (4 * map->count >= 3 * map->capacity)
        grow(arena, map);
    uint32_t hash = (uint32_t)oc_hash(key, size, 0);
    struct oc_map_entry *entry = probe(map, key, size, hash);
    if (!entry->key) {
        *entry = (struct oc_map_entry){oc_arena_copy(arena, key, size), NULL, hash, (uint32_t)size};
        map->count++;
    }
    return &entry->value;
}

void *oc_map_get(const oc_map *map, const char *name) {
    return oc_map_find(map, name, strlen(name));
}

void oc_map_put(oc_arena *arena, oc_map *map, const char *name, const void *value) {
    *oc_map_slot(arena, map, name, strlen(name)) = (void *)value;
}

static bool add_member(oc_arena *arena, oc_map *set, const void *key, size_t size) {
    void **slot = oc_map_slot(arena, set, key, size);
    bool is_new = !*slot;
    *slot = set;
    return is_new;
}

bool oc_add_name(oc_arena *arena, oc_map *set, const char *name) {
    return add_member(arena, set, name, strlen(name));
}

bool oc_add_address(oc_arena *arena, oc_map *set, const void *address) {
    return add_member(arena, set, &address, sizeof address);
}

bool oc_has_address(const oc_map *set, const void *address) {
    return oc_map_find(set, &address, sizeof address) != NULL;
}
