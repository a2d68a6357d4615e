/* Operations and memory, by node and in total. */
#include "analysis/cost.h"
#include "show/display.h"

static void add_row(oc_text_table *table, const char *name, const char *operands,
                    oc_cost_sums sums) {
    oc_arena *arena = table->arena;
    OC_ADD_ROW(table, name, operands, oc_arena_format(arena, "%.0f", sums.macs),
               oc_arena_format(arena, "%.0f", sums.bit_operations),
               oc_arena_format(arena, "%.0f", sums.weight_bits),
               oc_arena_format(arena, "%.0f", sums.result_bits));
}

static void show_table(const oc_display *display, oc_cost *cost) {
    oc_text_table table = {&cost->arena, 2};
    OC_ADD_ROW(&table, "node", "operands", "MACs", "bit operations", "weight bits",
               "activation bits");
    for (size_t i = 0; i < cost->nodes.count; i++) {
        const oc_node_cost *node = &cost->nodes.items[i];
        char left[OC_DATATYPE_NAME_SIZE], right[OC_DATATYPE_NAME_SIZE];
        add_row(&table, *node->name ? node->name : node->key,
                oc_arena_format(&cost->arena, "%s x %s", oc_datatype_name(node->left, left),
                                oc_datatype_name(node->right, right)),
                oc_cost_sum(node, 1));
    }
    add_row(&table, "total", "", oc_cost_sum(cost->nodes.items, cost->nodes.count));
    oc_show_table(display, &table);
}

bool oc_show_cost(const oc_display *display, const oc_model *model, bool counts_zeros,
                  oc_error *error) {
    oc_cost cost = {.counts_zeros = counts_zeros};
    bool ok = oc_cost_measure(&cost, model, error);
    if (ok) {
        if (cost.assumes_batch)
            oc_show_line(display, OC_TONE_NOTE, "the batch size is open, and is taken to be 1");
        oc_show_list(display, OC_TONE_NOTE, "not counted", cost.uncounted.items,
                     cost.uncounted.count);
        if (display->is_json)
            oc_show_json(display, oc_cost_json(&cost));
        else
            show_table(display, &cost);
    }
    oc_arena_clear(&cost.arena);
    return ok;
}
