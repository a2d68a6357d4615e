/* A diff, as lines and as JSON. */
#include "show/diff.h"

static json_t *change_json(oc_arena *arena, const oc_node_change *change) {
    const oc_node *const *nodes = change->nodes;
    return json_pack("{ss so so so}", "change", oc_fate_names[change->fate], "before",
                     oc_json_text(nodes[0] ? oc_spell_node(arena, nodes[0]) : NULL), "after",
                     oc_json_text(nodes[1] ? oc_spell_node(arena, nodes[1]) : NULL), "how",
                     oc_json_text(change->how));
}

static json_t *diff_json(oc_arena *arena, const oc_diff *diff, oc_operator_counts counts) {
    json_t *operators = json_array(), *nodes = json_array(), *totals = json_object();
    for (size_t i = 0; i < counts.count; i++)
        json_array_append_new(operators,
                              json_pack("{so sI sI}", "name", oc_json_text(counts.items[i]->name),
                                        "before", (json_int_t)counts.items[i]->counts[0], "after",
                                        (json_int_t)counts.items[i]->counts[1]));
    for (size_t i = 0; i < diff->changes.count; i++)
        json_array_append_new(nodes, change_json(arena, &diff->changes.items[i]));
    for (oc_fate fate = 0; fate < OC_FATE_COUNT; fate++)
        json_object_set_new(totals, oc_fate_names[fate],
                            json_integer((json_int_t)diff->counts[fate]));
    return json_pack("{so so so so}", "interface",
                     oc_json_texts(diff->interface.items, diff->interface.count), "operators",
                     operators, "nodes", nodes, "totals", totals);
}

static void show_change(const oc_display *display, oc_arena *arena, const oc_node_change *change) {
    static const char signs[] = {
        [OC_NODE_CHANGED] = '~', [OC_NODE_REMOVED] = '-', [OC_NODE_ADDED] = '+'};
    static const oc_tone tones[] = {[OC_NODE_CHANGED] = OC_TONE_WARY,
                                    [OC_NODE_REMOVED] = OC_TONE_BAD,
                                    [OC_NODE_ADDED] = OC_TONE_GOOD};
    if (change->fate == OC_NODE_RENAMED) {
        OC_SHOW(display, "= %s: %s", change->nodes[1]->op_type, change->how);
        return;
    }
    oc_show_line(display, tones[change->fate], "%c %s", signs[change->fate],
                 oc_spell_change(arena, change));
    if (*change->how)
        OC_SHOW(display, "    %s", change->how);
}

static void show_lines(const oc_display *display, oc_arena *arena, const oc_diff *diff,
                       oc_operator_counts counts) {
    /* Where there are real changes, a renamed graph would bury them. */
    bool shows_renames =
        display->is_verbose || diff->counts[OC_NODE_RENAMED] == diff->changes.count;
    for (size_t i = 0; i < diff->changes.count; i++)
        if (shows_renames || diff->changes.items[i].fate != OC_NODE_RENAMED)
            show_change(display, arena, &diff->changes.items[i]);
    for (size_t i = 0; i < diff->interface.count; i++)
        OC_SHOW(display, "%s", diff->interface.items[i]);
    for (size_t i = 0; i < counts.count; i++)
        if (counts.items[i]->counts[0] != counts.items[i]->counts[1])
            OC_SHOW(display, "%s: %zu -> %zu", counts.items[i]->name, counts.items[i]->counts[0],
                    counts.items[i]->counts[1]);
    const char *totals[OC_FATE_COUNT];
    for (oc_fate fate = 0; fate < OC_FATE_COUNT; fate++)
        totals[fate] = oc_arena_format(arena, "%zu %s", diff->counts[fate], oc_fate_names[fate]);
    oc_show_list(display, OC_TONE_PLAIN, "nodes", totals, OC_FATE_COUNT);
}

void oc_show_diff(const oc_display *display, const oc_diff *diff) {
    oc_arena arena = {0};
    const oc_model *const *models = diff->pairing.models;
    oc_operator_counts counts = oc_count_operators(&arena, models[0], models[1]);
    if (display->is_json)
        oc_show_json(display, diff_json(&arena, diff, counts));
    else if (!display->is_quiet)
        show_lines(display, &arena, diff, counts);
    oc_arena_clear(&arena);
}
