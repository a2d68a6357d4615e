#include "base/map.h"

#include <string.h>
#include <xxhash.h>

/* Most keys are an id, an address or a hash. Held in the entry, they spare a miss in the cache. */
struct oc_map_entry {
    union {
        uint64_t word; /* a key that fits, and then zeros */
        const void *bytes;
    } key;
    void *value;
    uint32_t hash, size; /* the hash is 0 only in a free entry */
};

uint64_t oc_hash(const void *bytes, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}

uint64_t oc_hash_text(const char *text, uint64_t seed) {
    return oc_hash(text, strlen(text), seed);
}

static struct oc_map_entry entry_for(const void *key, size_t size) {
    struct oc_map_entry entry = {.hash = (uint32_t)oc_hash(key, size, 0) | 1U << 31,
                                 .size = (uint32_t)size};
    if (size > sizeof entry.key.word)
        entry.key.bytes = key;
    else if (size == sizeof entry.key.word) /* a single move */
        memcpy(&entry.key.word, key, sizeof entry.key.word);
    else
        for (size_t i = 0; i < size; i++)
            entry.key.word |= (uint64_t)((const uint8_t *)key)[i] << 8 * i;
    return entry;
}

static bool has_same_key(const struct oc_map_entry *a, const struct oc_map_entry *b) {
    return a->hash == b->hash && a->size == b->size &&
           (a->size > sizeof a->key.word ? memcmp(a->key.bytes, b->key.bytes, a->size) == 0
                                         : a->key.word == b->key.word);
}

/* The entry that has the key, or the free one where it belongs. */
static struct oc_map_entry *probe(const oc_map *map, const struct oc_map_entry *sought) {
    for (size_t i = sought->hash;; i++) {
        struct oc_map_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->hash || has_same_key(entry, sought))
            return entry;
    }
}

void oc_map_reserve(oc_arena *arena, oc_map *map, size_t count) {
    enum { LEAST_CAPACITY = 8 };
    oc_map old = *map;
    while (4 * count > 3 * map->capacity)
        map->capacity = map->capacity ? 2 * map->capacity : LEAST_CAPACITY;
    if (map->capacity == old.capacity)
        return;
    map->entries = OC_NEW_ARRAY(arena, struct oc_map_entry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].hash)
            *probe(map, &old.entries[i]) = old.entries[i];
}

void *oc_map_find(const oc_map *map, const void *key, size_t size) {
    if (!map->count)
        return NULL;
    struct oc_map_entry sought = entry_for(key, size);
    return probe(map, &sought)->value;
}

void **oc_map_slot(oc_arena *arena, oc_map *map, const void *key, size_t size) {
    oc_map_reserve(arena, map, map->count + 1);
    struct oc_map_entry sought = entry_for(key, size);
    struct oc_map_entry *entry = probe(map, &sought);
    if (!entry->hash) {
        *entry = sought;
        if (size > sizeof entry->key.word)
            entry->key.bytes = oc_arena_copy(arena, key, size);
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
