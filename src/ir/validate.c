/* The validator's walk: nesting, scopes, names and use lists. It visits each thing once. */
#include "base/text.h"
#include "ir/graph.h"
#include "ir/schema/conform.h"

typedef struct {
    enum { UNSEEN, IN_SCOPE, LEFT_SCOPE } place;
    size_t uses_seen;
} value_state;

/* Functions that each call the next twice make a small file as large as any memory. */
enum { MOST_CALLED_NODES = 2000000 };

typedef struct {
    int height; /* the number of levels of subgraphs and calls below a graph */
    /* Its own nodes at any depth, and those that its calls expand to, which are doubles since they
     * can pass any integer. */
    double nodes, called_nodes;
} extent;

typedef struct {
    bool is_entered, is_measured;
    extent extent;
} root_state;

typedef struct {
    oc_arena arena;
    value_state *values; /* by id */
    root_state *roots;
    oc_error *error;
} validator;

/* Nesting. */

static bool measure_graph(validator *v, const oc_graph *graph, int depth, extent *total);

static bool measure_root(validator *v, const oc_graph *root, int depth, extent *total) {
    root_state *state = &v->roots[root->root_index];
    if (state->is_entered && !state->is_measured)
        return oc_fail(v->error, OC_ERROR_MODEL, "function '%s' calls itself", root->name);
    state->is_entered = true;
    state->is_measured = state->is_measured || measure_graph(v, root, depth, &state->extent);
    *total = state->extent;
    return state->is_measured;
}

static bool measure_child(validator *v, const oc_graph *child, int depth, extent *total) {
    extent below = {0};
    if (depth < OC_DEEPEST_NESTING &&
        !(child->function ? measure_root : measure_graph)(v, child, depth + 1, &below))
        return false;
    if (depth + below.height >= OC_DEEPEST_NESTING)
        return oc_fail(v->error, OC_ERROR_LIMIT,
                       "subgraphs and function calls are nested more than %d deep",
                       OC_DEEPEST_NESTING);
    if (below.height >= total->height)
        total->height = below.height + 1;
    *(child->function ? &total->called_nodes : &total->nodes) += below.nodes;
    total->called_nodes += below.called_nodes;
    return true;
}

static bool measure_graph(validator *v, const oc_graph *graph, int depth, extent *total) {
    OC_FOR_NODES(node, graph) {
        total->nodes++;
        const oc_graph *callee = oc_node_function(node);
        if (callee && !measure_child(v, callee, depth, total))
            return false;
        for (size_t i = 0; i < node->attrs.count; i++)
            for (size_t j = 0; oc_attr_graph(node->attrs.items[i], j); j++)
                if (!measure_child(v, oc_attr_graph(node->attrs.items[i], j), depth, total))
                    return false;
    }
    return true;
}

/* Scopes. */

typedef struct {
    const oc_graph *graph;
    oc_map names; /* only where the graph may have one twice */
    oc_values defined;
} scope;

static bool define(validator *v, scope *in, oc_value *value, const oc_node *producer) {
    const char *name = oc_or_empty(value->label.name);
    if (!*name)
        return oc_fail(v->error, OC_ERROR_MODEL, "a value has no name");
    if (v->values[value->id].place == IN_SCOPE || oc_map_get(&in->names, name))
        return oc_fail(v->error, OC_ERROR_MODEL, "'%s' is defined more than once", name);
    if (value->graph != in->graph || value->producer != producer)
        return oc_fail(v->error, OC_ERROR_MODEL, "'%s' is defined in the wrong place", name);
    if (in->graph->has_shared_names)
        oc_map_put(&v->arena, &in->names, name, value);
    OC_PUSH(&v->arena, in->defined, value);
    v->values[value->id].place = IN_SCOPE;
    return true;
}

static bool define_inputs_and_initializers(validator *v, scope *in) {
    for (size_t i = 0; i < in->graph->inputs.count; i++)
        if (!define(v, in, in->graph->inputs.items[i], NULL))
            return false;
    for (oc_value *value = in->graph->first_initializer; value; value = value->next_initializer)
        if (!value->is_input && !define(v, in, value, NULL))
            return false;
    return true;
}

static bool fail_use_list(validator *v, const oc_value *value) {
    return oc_fail(v->error, OC_ERROR_MODEL, "the list of the uses of '%s' is inconsistent",
                   value->label.name);
}

static bool check_use(validator *v, const oc_graph *graph, const oc_use *use, const oc_node *node,
                      size_t index) {
    const oc_value *value = use->value;
    const char *name = value->label.name;
    if (value->graph->model != graph->model)
        return oc_fail(v->error, OC_ERROR_MODEL, "'%s' belongs to another model", name);
    if (value->producer && value->producer->is_removed)
        return oc_fail(v->error, OC_ERROR_MODEL, "'%s' is used, but its node was removed", name);
    if (v->values[value->id].place != IN_SCOPE)
        return oc_fail(v->error, OC_ERROR_MODEL, "'%s' is used where it is not defined", name);
    v->values[value->id].uses_seen++;
    bool is_linked = (use->previous ? use->previous->next : value->first_use) == use &&
                     (use->next ? use->next->previous : value->last_use) == use;
    return (is_linked && use->node == node && use->index == index) || fail_use_list(v, value);
}

static bool check_use_counts(validator *v, const oc_model *model) {
    for (size_t id = 0; id < model->values.count; id++)
        if (v->values[id].place == LEFT_SCOPE &&
            v->values[id].uses_seen != model->values.items[id]->use_count)
            return fail_use_list(v, model->values.items[id]);
    return true;
}

static bool check_graph(validator *v, const oc_graph *graph);

static bool check_subgraphs(validator *v, const oc_attr *attr) {
    for (size_t i = 0; oc_attr_graph(attr, i); i++)
        if (!check_graph(v, oc_attr_graph(attr, i)))
            return oc_fail_within(v->error, "in '%s'", attr->name);
    return true;
}

static bool check_node(validator *v, scope *in, const oc_node *node) {
    for (size_t i = 0; i < node->inputs.count; i++)
        if (node->inputs.items[i]->value &&
            !check_use(v, in->graph, node->inputs.items[i], node, i))
            return false;
    if (!oc_node_conforms(node, v->error))
        return false;
    for (size_t i = 0; i < node->attrs.count; i++)
        if (!check_subgraphs(v, node->attrs.items[i]))
            return false;
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i] && !define(v, in, node->outputs.items[i], node))
            return false;
    return true;
}

static bool check_graph(validator *v, const oc_graph *graph) {
    scope in = {graph};
    if (!define_inputs_and_initializers(v, &in))
        return false;
    OC_FOR_NODES(node, graph)
        if (!check_node(v, &in, node))
            return oc_fail_within(v->error, "%s", oc_node_describe(node));
    for (size_t i = 0; i < graph->outputs.count; i++) {
        if (!graph->outputs.items[i]->value)
            return oc_fail(v->error, OC_ERROR_MODEL, "output %zu of the graph is omitted", i);
        if (!check_use(v, graph, graph->outputs.items[i], NULL, i))
            return false;
    }
    for (size_t i = 0; i < in.defined.count; i++)
        v->values[in.defined.items[i]->id].place = LEFT_SCOPE;
    return true;
}

static bool check_root(validator *v, const oc_graph *root) {
    extent total = {0};
    bool may_nest = root->model->has_subgraphs || root->model->roots.count > 1;
    if (may_nest && !measure_root(v, root, 0, &total))
        return false;
    if (!root->function && total.called_nodes > MOST_CALLED_NODES)
        return oc_fail(v->error, OC_ERROR_LIMIT,
                       "its calls of local functions expand to %.0f nodes, past the limit of %d",
                       total.called_nodes, MOST_CALLED_NODES);
    if (check_graph(v, root))
        return true;
    return root->function && oc_fail_within(v->error, "function '%s'", root->name);
}

bool oc_model_validate(const oc_model *model, oc_error *error) {
    validator v = {.error = error};
    v.values = OC_NEW_ARRAY(&v.arena, value_state, model->values.count);
    v.roots = OC_NEW_ARRAY(&v.arena, root_state, model->roots.count);
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < model->roots.count; i++)
        is_valid = check_root(&v, model->roots.items[i]);
    is_valid = is_valid && check_use_counts(&v, model);
    oc_arena_clear(&v.arena);
    return is_valid;
}
