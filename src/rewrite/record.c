#include "rewrite/record.h"

void oc_record_replacement(oc_record *record, const oc_value *value, const oc_value *replacement) {
    static const char *const forms[] = {"Cast", "Squeeze", "Transpose", "Unsqueeze", NULL};
    const oc_node *maker = replacement->producer;
    oc_replacement *made = OC_NEW(&record->arena, oc_replacement);
    *made =
        (oc_replacement){replacement, oc_node_is_any(maker, forms) ? oc_node_input(maker, 0) : NULL,
                         value->graph, oc_map_get(&record->by_name, value->label.name)};
    oc_map_put(&record->arena, &record->by_name, value->label.name, made);
    *oc_map_slot(&record->arena, &record->by_value, &value->id, sizeof value->id) = made;
}

const oc_replacement *oc_record_replacement_of(const oc_record *record, const oc_value *value) {
    return oc_map_find(&record->by_value, &value->id, sizeof value->id);
}

void oc_name_last_rules(oc_text *names, const oc_record *record, const char *pass) {
    enum { LAST = 1000 };
    size_t count = record->rewrites.count;
    for (size_t i = count > LAST ? count - LAST : 0; i < count; i++) {
        const char *rule = record->rewrites.items[i].rule;
        const char *quoted = oc_arena_format(names->arena, "'%s'", rule ? rule : pass);
        if (!strstr(oc_text_string(names), quoted))
            oc_text_format(names, "%s%s", names->size ? ", " : "", quoted);
    }
}
