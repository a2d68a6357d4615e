/* What a pass is handed besides the graph: its options, and memory. */
#include "base/text.h"
#include "rewrite/rewriter.h"

static const oc_setting *setting(const oc_rewriter *rewriter, const char *name) {
    static const oc_setting absent = {0};
    const oc_option *options = rewriter->pass->options;
    for (size_t i = 0; options && options[i].name; i++)
        if (oc_same(options[i].name, name))
            return &rewriter->settings[i];
    return &absent;
}

bool oc_option_is_set(const oc_rewriter *rewriter, const char *name) {
    return setting(rewriter, name)->is_set;
}

bool oc_option_bool(const oc_rewriter *rewriter, const char *name) {
    return setting(rewriter, name)->integer != 0;
}

int64_t oc_option_int(const oc_rewriter *rewriter, const char *name) {
    return setting(rewriter, name)->integer;
}

double oc_option_real(const oc_rewriter *rewriter, const char *name) {
    return setting(rewriter, name)->real;
}

size_t oc_option_choice(const oc_rewriter *rewriter, const char *name) {
    return (size_t)setting(rewriter, name)->integer;
}

const char *oc_option_item(const oc_rewriter *rewriter, const char *name, size_t index) {
    const oc_setting *list = setting(rewriter, name);
    return index < list->items.count ? list->items.items[index] : NULL;
}

void *oc_scratch(oc_rewriter *rewriter, size_t count, size_t size) {
    return oc_arena_alloc(&rewriter->arena, count * size);
}

char *oc_scratch_format(oc_rewriter *rewriter, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = oc_arena_vformat(&rewriter->arena, format, arguments);
    va_end(arguments);
    return text;
}

struct oc_table {
    oc_arena *arena;
    oc_map map;
};

oc_table *oc_table_new(oc_rewriter *rewriter) {
    oc_table *table = OC_NEW(&rewriter->arena, oc_table);
    table->arena = &rewriter->arena;
    return table;
}

void **oc_table_slot(oc_table *table, const void *key, size_t size) {
    return oc_map_slot(table->arena, &table->map, key, size);
}

bool oc_option_lists(const oc_rewriter *rewriter, const char *option, const char *name) {
    for (size_t i = 0; oc_option_item(rewriter, option, i); i++)
        if (strcmp(oc_option_item(rewriter, option, i), name) == 0)
            return true;
    return false;
}

bool oc_option_selects(const oc_rewriter *rewriter, const char *option, const char *name) {
    return !oc_option_is_set(rewriter, option) || oc_option_lists(rewriter, option, name);
}
