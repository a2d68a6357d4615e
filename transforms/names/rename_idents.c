/* RenameIdents: gives values, nodes and dimensions names that are valid and distinct identifiers.
 *
 *     "a/b:0", "a.b:0", "7", "int"   ->   a_b_0, a_b_0_1, value_7, int_
 *
 * Names that are fine are handed out first, so none of them has to make way for a repaired one. */
#include "identifier.h"

#include <string.h>

/* The names of one kind of thing. */
typedef struct {
    oc_rewriter *rewriter;
    const char *kind;
    oc_table *holders, *last_numbers;
} name_pool;

static name_pool new_pool(oc_rewriter *rewriter, const char *kind) {
    return (name_pool){rewriter, kind, oc_table_new(rewriter), oc_table_new(rewriter)};
}

static void **entry(oc_table *table, const char *name) {
    return oc_table_slot(table, name, strlen(name));
}

static const char *spelling(const name_pool *pool, const char *name) {
    return oc_identifier_for(pool->rewriter, name, pool->kind,
                             oc_option_bool(pool->rewriter, "snake_case"));
}

/* Lets `holder` keep its name if that is fine, or if it must, and no other has done so. */
static void reserve(const name_pool *pool, const char *name, const void *holder, bool must) {
    if (!*entry(pool->holders, name) && (must || strcmp(spelling(pool, name), name) == 0))
        *entry(pool->holders, name) = (void *)holder;
}

static bool holds(const name_pool *pool, const char *name, const void *holder) {
    return *entry(pool->holders, name) == holder;
}

static const char *allot(const name_pool *pool, const char *wanted, const void *holder) {
    const char *stem = spelling(pool, wanted);
    const char *name = stem;
    while (*entry(pool->holders, name)) {
        void **last = entry(pool->last_numbers, stem);
        if (!*last)
            *last = oc_scratch(pool->rewriter, 1, sizeof(size_t));
        const char *separator = stem[strlen(stem) - 1] == '_' ? "" : "_";
        name = oc_scratch_format(pool->rewriter, "%s%s%zu", stem, separator, ++*(size_t *)*last);
    }
    *entry(pool->holders, name) = (void *)holder;
    oc_rewriter_commit(pool->rewriter);
    return name;
}

typedef void visitor(const name_pool *pool, oc_value *value, void *context);

/* The inputs and outputs of `root` come first, so that they get the plainest names. */
static void visit_values(const name_pool *pool, const oc_graph *root, visitor *visit,
                         void *context) {
    for (const oc_graph *graph = root; graph && (graph == root || oc_graph_owner(graph));
         graph = oc_graph_successor(graph)) {
        for (size_t i = 0; i < oc_graph_input_count(graph); i++)
            visit(pool, oc_graph_input(graph, i), context);
        for (size_t i = 0; i < oc_graph_output_count(graph); i++)
            visit(pool, oc_graph_output(graph, i), context);
        for (oc_value *value = oc_graph_first_initializer(graph); value;
             value = oc_value_next_initializer(value))
            visit(pool, value, context);
        OC_FOR_NODES(node, graph)
            for (size_t i = 0; i < oc_node_output_count(node); i++)
                if (oc_node_output(node, i))
                    visit(pool, oc_node_output(node, i), context);
    }
}

static bool must_keep_name(oc_rewriter *rewriter, const oc_value *value) {
    return oc_option_bool(rewriter, "keep_interface") &&
           oc_value_graph(value) == oc_model_graph(oc_rewriter_model(rewriter)) &&
           (oc_value_is_input(value) || oc_value_is_output(value));
}

static void reserve_value(const name_pool *pool, oc_value *value, void *former_names) {
    (void)former_names;
    reserve(pool, oc_value_name(value), value, must_keep_name(pool->rewriter, value));
}

static void rename_value(const name_pool *pool, oc_value *value, void *former_names) {
    const char *name = oc_value_name(value);
    if (holds(pool, name, value))
        return;
    if (!*entry(pool->holders, name))
        *entry(former_names, name) = value;
    oc_value_set_name(value, allot(pool, name, value));
}

/* These are the annotations whose text is the name of a tensor. */
static void update_annotations(const name_pool *pool, oc_value *value, void *former_names) {
    static const char *const keys[] = {"SCALE_TENSOR", "ZERO_POINT_TENSOR"};
    (void)pool;
    for (size_t i = 0; i < OC_COUNT(keys); i++) {
        const char *name = oc_value_annotation(value, keys[i]);
        const oc_value *target = name ? *entry(former_names, name) : NULL;
        if (target)
            oc_value_set_annotation(value, keys[i], oc_value_name(target));
    }
}

/* A function is a scope of its own. Subgraphs are not, as importers often inline them. */
static void rename_values(oc_rewriter *rewriter, const oc_graph *root) {
    name_pool pool = new_pool(rewriter, "value");
    oc_table *former_names = oc_table_new(rewriter);
    visit_values(&pool, root, reserve_value, former_names);
    visit_values(&pool, root, rename_value, former_names);
    visit_values(&pool, root, update_annotations, former_names);
}

static void rename_nodes(oc_rewriter *rewriter, const oc_model *model) {
    name_pool pool = new_pool(rewriter, "node");
    OC_FOR_ALL_NODES(node, model)
        reserve(&pool, oc_node_name(node), node, oc_node_is_kept(node));
    OC_FOR_ALL_NODES(node, model) {
        const char *name = oc_node_name(node);
        if (!holds(&pool, name, node) && !oc_node_is_kept(node))
            oc_node_set_name(node, allot(&pool, *name ? name : oc_node_op_type(node), node));
    }
}

static void reserve_interface_dims(const name_pool *pool, oc_value *value, void *holder) {
    const oc_type *type = oc_value_declared_type(value);
    for (; type && must_keep_name(pool->rewriter, value); type = oc_type_element(type))
        for (int64_t i = 0; i < oc_type_rank(type); i++)
            if (oc_dim_text(oc_type_dims(type)[i]))
                reserve(pool, oc_dim_text(oc_type_dims(type)[i]), holder, true);
}

static void rename_dims(oc_rewriter *rewriter, oc_model *model) {
    name_pool pool = new_pool(rewriter, "dim");
    size_t count = 0;
    while (oc_model_dim_name(model, count))
        count++;
    const char **names = oc_scratch(rewriter, count, sizeof *names);
    visit_values(&pool, oc_model_graph(model), reserve_interface_dims, model);
    for (size_t i = 0; i < count; i++) {
        names[i] = oc_model_dim_name(model, i);
        reserve(&pool, names[i], model, false);
    }
    for (size_t i = 0; i < count; i++)
        if (!holds(&pool, names[i], model))
            oc_model_replace_dim(model, names[i],
                                 oc_dim_named(model, allot(&pool, names[i], model)));
}

static void run(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    for (size_t i = 0; oc_model_root(model, i); i++)
        rename_values(rewriter, oc_model_root(model, i));
    rename_nodes(rewriter, model);
    rename_dims(rewriter, model);
}

const oc_pass oc_rename_idents = {
    OC_PASS_ABI,
    "RenameIdents",
    "Make the names of values, nodes and sizes distinct identifiers in C, C++, Rust and Python",
    (const oc_option[]){
        {"snake_case", OC_OPTION_BOOL, "false", "also turn MatMulOut into mat_mul_out"},
        {"keep_interface", OC_OPTION_BOOL, "false",
         "leave the names of the inputs and outputs, and of their sizes, as they are"},
        {0},
    },
    .run = run,
};
