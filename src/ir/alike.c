/* Whether two models are one graph under other labels. Their nodes are walked in step. */
#include "base/text.h"
#include "ir/attribute.h"
#include "ir/graph.h"

/* What each value of the first model is in the second, and the reverse, by id. */
typedef struct {
    const oc_value **forward, **backward;
} matching;

static bool initializers_alike(const oc_value *a, const oc_value *b) {
    if (!a->initializer || !b->initializer)
        return a->initializer == b->initializer;
    return oc_value_is_sparse(a) == oc_value_is_sparse(b) &&
           oc_tensor_equal(a->initializer, b->initializer);
}

/* Two values are matched where they first appear, which for an initializer is its first use. */
static bool values_alike(const matching *m, const oc_value *a, const oc_value *b) {
    if (!a || !b)
        return a == b;
    if (m->forward[a->id] || m->backward[b->id])
        return m->forward[a->id] == b;
    m->forward[a->id] = b;
    m->backward[b->id] = a;
    return initializers_alike(a, b);
}

static bool lists_alike(const matching *m, const oc_values *a, const oc_values *b) {
    bool alike = a->count == b->count;
    for (size_t i = 0; alike && i < a->count; i++)
        alike = values_alike(m, a->items[i], b->items[i]);
    return alike;
}

static bool graphs_alike(const matching *m, const oc_graph *a, const oc_graph *b);

static bool attrs_alike(const matching *m, const oc_attr *a, const oc_attr *b) {
    if (!oc_attr_graph(a, 0) || !oc_attr_graph(b, 0))
        return oc_attr_equal(a, b);
    bool alike = a->count == b->count;
    for (size_t i = 0; alike && i < a->count; i++)
        alike = graphs_alike(m, a->graphs[i], b->graphs[i]);
    return alike;
}

static bool nodes_alike(const matching *m, const oc_node *a, const oc_node *b) {
    bool alike = oc_same(a->op_type, b->op_type) && oc_same(a->domain, b->domain) &&
                 oc_same(oc_or_empty(a->overload), oc_or_empty(b->overload)) &&
                 a->opset == b->opset && a->inputs.count == b->inputs.count &&
                 a->attrs.count == b->attrs.count;
    for (size_t i = 0; alike && i < a->inputs.count; i++)
        alike = values_alike(m, oc_node_input(a, i), oc_node_input(b, i));
    for (size_t i = 0; alike && i < a->attrs.count; i++)
        alike = attrs_alike(m, a->attrs.items[i], oc_node_attr(b, a->attrs.items[i]->name));
    return alike && lists_alike(m, &a->outputs, &b->outputs);
}

static size_t initializer_count(const oc_graph *graph) {
    size_t count = 0;
    for (const oc_value *value = graph->first_initializer; value; value = value->next_initializer)
        count++;
    return count;
}

static bool graphs_alike(const matching *m, const oc_graph *a, const oc_graph *b) {
    bool alike = a->outputs.count == b->outputs.count && a->imports.count == b->imports.count &&
                 initializer_count(a) == initializer_count(b) &&
                 lists_alike(m, &a->inputs, &b->inputs);
    for (size_t i = 0; alike && i < a->imports.count; i++)
        alike = oc_graph_opset(b, a->imports.items[i].domain) == a->imports.items[i].version;
    const oc_node *x = a->first_node;
    const oc_node *y = b->first_node;
    for (; alike && x && y; x = x->next, y = y->next)
        alike = nodes_alike(m, x, y);
    for (size_t i = 0; alike && i < a->outputs.count; i++)
        alike = values_alike(m, oc_graph_output(a, i), oc_graph_output(b, i));
    return alike && !x && !y;
}

bool oc_models_alike(const oc_model *a, const oc_model *b) {
    oc_arena scratch = {0};
    matching m = {OC_NEW_ARRAY(&scratch, const oc_value *, a->values.count),
                  OC_NEW_ARRAY(&scratch, const oc_value *, b->values.count)};
    bool alike = a->ir_version == b->ir_version && a->roots.count == b->roots.count;
    for (size_t i = 0; alike && i < a->roots.count; i++)
        alike = graphs_alike(&m, a->roots.items[i], b->roots.items[i]);
    oc_arena_clear(&scratch);
    return alike;
}

static bool functions_alike(const matching *m, const oc_graph *a, const oc_graph *b) {
    bool alike = b && a->function->defaults.count == b->function->defaults.count;
    for (size_t i = 0; alike && i < a->function->defaults.count; i++)
        alike = attrs_alike(m, a->function->defaults.items[i], b->function->defaults.items[i]);
    return alike && graphs_alike(m, a, b);
}

const bool *oc_find_alike_functions(oc_arena *arena, const oc_model *a, const oc_model *b) {
    bool *alike = OC_NEW_ARRAY(arena, bool, a->roots.count);
    matching m = {OC_NEW_ARRAY(arena, const oc_value *, a->values.count),
                  OC_NEW_ARRAY(arena, const oc_value *, b->values.count)};
    for (size_t i = 1; i < a->roots.count; i++) {
        const oc_graph *body = a->roots.items[i];
        alike[i] = functions_alike(&m, body,
                                   oc_model_find_function(b, body->function->domain, body->name,
                                                          body->function->overload));
    }
    /* A difference spreads to the callers, in no more rounds than calls can nest. */
    for (bool has_spread = a->roots.count > 1; has_spread;) {
        has_spread = false;
        OC_FOR_ALL_NODES(node, a) {
            bool *caller = &alike[oc_graph_root(node->graph)->root_index];
            const oc_graph *callee = *caller ? oc_node_function(node) : NULL;
            if (callee && !alike[callee->root_index]) {
                *caller = false;
                has_spread = true;
            }
        }
    }
    return alike;
}
