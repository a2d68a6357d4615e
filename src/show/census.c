/* Counts what a model holds, at every depth and in its functions, without reading a weight. */
#include "ops/op.h"
#include "show/listing.h"

#include <stdlib.h>

const char *oc_operator_name(oc_arena *arena, const oc_node *node) {
    return *node->domain ? oc_arena_format(arena, "%s.%s", node->domain, node->op_type)
                         : node->op_type;
}

static int by_frequency(const void *left, const void *right) {
    const oc_operator_count *a = *(oc_operator_count *const *)left;
    const oc_operator_count *b = *(oc_operator_count *const *)right;
    size_t of_a = a->counts[0] + a->counts[1], of_b = b->counts[0] + b->counts[1];
    return of_a == of_b ? strcmp(a->name, b->name) : of_a > of_b ? -1 : 1;
}

oc_operator_counts oc_count_operators(oc_arena *arena, const oc_model *first,
                                      const oc_model *second) {
    oc_operator_counts all = {0};
    oc_map by_name = {0};
    for (int side = 0; side < (second ? 2 : 1); side++) {
        OC_FOR_ALL_NODES(node, side ? second : first) {
            const char *name = oc_operator_name(arena, node);
            oc_operator_count *entry = oc_map_get(&by_name, name);
            if (!entry) {
                entry = OC_NEW(arena, oc_operator_count);
                entry->name = name;
                oc_map_put(arena, &by_name, name, entry);
                OC_PUSH(arena, all, entry);
            }
            entry->counts[side]++;
            entry->is_foreign |= !node->schema && !oc_op_of(node) && !oc_node_function(node);
        }
    }
    if (all.count)
        qsort(all.items, all.count, sizeof(oc_operator_count *), by_frequency);
    return all;
}

static size_t element_count(const oc_tensor *tensor) {
    return (size_t)tensor->count;
}

int64_t oc_count_parameters(const oc_model *model) {
    return (int64_t)oc_sum_over_tensors(model, element_count);
}
