#include "onnxclean/naming.h"

#include "rewrite/rewriter.h"

/* An output is listed with the interface, and not again where it is defined. */
static void list(oc_table *listed, oc_arena *arena, oc_values *values, oc_value *value) {
    void **slot = oc_table_slot(listed, &value->id, sizeof value->id);
    if (!*slot)
        OC_PUSH(arena, *values, value);
    *slot = value;
}

/* It takes room for this root alone, since a model may have thousands. */
oc_value **oc_list_values(oc_rewriter *rewriter, oc_graph *root) {
    oc_table *listed = oc_table_new(rewriter);
    oc_arena *arena = &rewriter->arena;
    oc_values values = {0};
    OC_FOR_GRAPHS_WITHIN(graph, root) {
        OC_FOR_GRAPH_INPUTS(input, graph)
            list(listed, arena, &values, input);
        OC_FOR_GRAPH_OUTPUTS(output, graph)
            list(listed, arena, &values, output);
        OC_FOR_INITIALIZERS(stored, graph)
            list(listed, arena, &values, stored);
        OC_FOR_NODES(node, graph)
            OC_FOR_OUTPUTS(result, node)
                list(listed, arena, &values, result);
    }
    OC_PUSH(arena, values, NULL);
    return values.items;
}

static void **entry(oc_table *table, const char *name) {
    return oc_table_slot(table, name, strlen(name));
}

oc_name_pool oc_new_name_pool(oc_rewriter *rewriter) {
    return (oc_name_pool){rewriter, oc_table_new(rewriter), oc_table_new(rewriter)};
}

void **oc_name_holder(const oc_name_pool *pool, const char *name) {
    return entry(pool->holders, name);
}

const char *oc_allot_name(const oc_name_pool *pool, const char *stem, const void *holder) {
    const char *name = stem;
    while (*oc_name_holder(pool, name)) {
        void **last = entry(pool->last_numbers, stem);
        if (!*last)
            *last = oc_scratch(pool->rewriter, 1, sizeof(size_t));
        const char *separator = *stem && stem[strlen(stem) - 1] == '_' ? "" : "_";
        name = oc_scratch_format(pool->rewriter, "%s%s%zu", stem, separator, ++*(size_t *)*last);
    }
    *oc_name_holder(pool, name) = (void *)holder;
    return name;
}

const char **oc_no_names(oc_rewriter *rewriter) {
    return oc_scratch(rewriter, oc_model_value_ids(oc_rewriter_model(rewriter)), sizeof(char *));
}

/* These are the annotations whose text is the name of a tensor. */
static void update_annotations(oc_value *value, oc_table *former_names) {
    static const char *const keys[] = {"SCALE_TENSOR", "ZERO_POINT_TENSOR"};
    for (size_t i = 0; i < OC_COUNT(keys); i++) {
        const char *name = oc_value_annotation(value, keys[i]);
        const oc_value *target = name ? *entry(former_names, name) : NULL;
        if (target && strcmp(name, oc_value_name(target)) != 0)
            oc_value_set_annotation(value, keys[i], oc_value_name(target));
    }
}

static void rename_value(oc_rewriter *rewriter, oc_value *value, const char *name) {
    oc_value *holder = oc_graph_find_value(oc_value_graph(value), name);
    if (holder == value)
        return;
    /* The holder's turn is still to come. */
    if (holder && oc_value_graph(holder) == oc_value_graph(value))
        oc_value_set_name(holder, oc_model_fresh_name(oc_rewriter_model(rewriter),
                                                      oc_scratch_format(rewriter, "%s~", name)));
    oc_value_set_name(value, name);
    oc_rewriter_commit(rewriter);
}

void oc_rename_values(oc_rewriter *rewriter, oc_value *const *values, const char **wanted) {
    oc_name_pool pool = oc_new_name_pool(rewriter);
    oc_table *former_names = oc_table_new(rewriter);
    for (oc_value *const *value = values; *value; value++) {
        const char **name = &wanted[oc_value_id(*value)];
        if (*name)
            *name = oc_allot_name(&pool, *name, *value);
        if (!*entry(former_names, oc_value_name(*value)))
            *entry(former_names, oc_value_name(*value)) = *value;
    }
    for (oc_value *const *value = values; *value; value++)
        if (!wanted[oc_value_id(*value)])
            wanted[oc_value_id(*value)] = oc_allot_name(&pool, oc_value_name(*value), *value);
    for (oc_value *const *value = values; *value; value++)
        rename_value(rewriter, *value, wanted[oc_value_id(*value)]);
    for (oc_value *const *value = values; *value; value++)
        update_annotations(*value, former_names);
}
