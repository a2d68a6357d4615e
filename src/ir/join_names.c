/* Parts the names of two models. A name in the interface of the result outranks an inner one, and
 * else the first model's outranks the second's. */
#include "base/text.h"
#include "ir/annotation.h"
#include "ir/join.h"

static bool is_in_main_graph(const oc_value *value) {
    return value->graph == oc_model_graph(value->graph->model);
}

static bool is_in_interface(const oc_value *value) {
    return is_in_main_graph(value) && (value->is_input || oc_value_is_output(value));
}

static bool can_clash(const oc_value *value) {
    return oc_value_is_live(value) && !oc_graph_root(value->graph)->function;
}

static const char *name_free_in(oc_model *model, const oc_map *others, const char *wanted,
                                bool is_of_node) {
    oc_map *own = is_of_node ? &model->node_names : oc_model_value_names(model);
    const char *name = NULL;
    do {
        name = (is_of_node ? oc_model_fresh_node_name : oc_model_fresh_name)(model, wanted);
        oc_add_name(&model->arena, own, name);
    } while (oc_map_get(others, name));
    return name;
}

/* Annotations name the scale and the zero point of a value, so they follow `moved`. */
static void follow_in_annotations(const oc_model *model, const oc_map *moved) {
    for (size_t id = 0; model->has_annotations && id < model->values.count; id++) {
        const oc_entries *entries = &model->values.items[id]->label.annotations;
        for (size_t i = 0; i < entries->count; i++) {
            const char *name = oc_map_get(moved, entries->items[i].text);
            if (name && oc_annotation_names_tensor(entries->items[i].key))
                entries->items[i].text = name;
        }
    }
}

static bool stays_input(const oc_join *join, const oc_value *value) {
    const oc_values *inputs = &oc_model_graph(join->second)->inputs;
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i] == value)
            return !join->sources[i];
    return false;
}

/* Renames the values of `model` whose names are `taken`, but for those that are `spared`. */
static void yield_names(oc_join *join, oc_model *model, oc_model *other, const oc_map *taken,
                        const oc_map *spared) {
    oc_map moved = {0};
    for (size_t id = 0; id < model->values.count; id++) {
        oc_value *value = model->values.items[id];
        const char *former = value->label.name;
        if (!can_clash(value) || !oc_map_get(taken, former) || oc_has_address(spared, value))
            continue;
        const char *name = oc_map_get(&moved, former);
        name = name ? name : name_free_in(model, oc_model_value_names(other), former, false);
        oc_map_put(join->arena, &moved, former, name);
        oc_value_relabel(value, name);
        if (is_in_interface(value))
            OC_PUSH(join->arena, join->renames,
                    (oc_rename){stays_input(join, value) ? OC_RENAMED_INPUT : OC_RENAMED_OUTPUT,
                                oc_arena_string(join->arena, former),
                                oc_arena_string(join->arena, name)});
    }
    follow_in_annotations(model, &moved);
}

static void part_values(oc_join *join) {
    const oc_graph *second = oc_model_graph(join->second);
    oc_map spared = {0}, claimed = {0}, taken = {0};
    for (size_t i = 0; i < second->inputs.count; i++) {
        const oc_value *input = second->inputs.items[i], *source = join->sources[i];
        /* A fed input leaves its name behind, unless it is an output too. */
        if (source &&
            (!oc_value_is_output(input) || oc_same(input->label.name, source->label.name)))
            oc_add_address(join->arena, &spared, input);
    }
    for (size_t id = 0; id < join->second->values.count; id++) {
        oc_value *value = join->second->values.items[id];
        /* Both refer to a file that the result is not saved from. */
        value->label.position = is_in_main_graph(value) ? 0 : value->label.position;
        value->label.former_name = NULL;
        if (can_clash(value) && is_in_interface(value) && !oc_has_address(&spared, value))
            oc_add_name(join->arena, &claimed, value->label.name);
    }
    for (size_t id = 0; id < join->first->values.count; id++)
        if (is_in_interface(join->first->values.items[id]))
            oc_add_address(join->arena, &spared, join->first->values.items[id]);
    for (size_t i = 0; i < second->inputs.count; i++)
        if (oc_value_is_output(second->inputs.items[i]) &&
            oc_has_address(&spared, second->inputs.items[i]))
            oc_add_address(join->arena, &spared, join->sources[i]);
    yield_names(join, join->first, join->second, &claimed, &spared);
    for (size_t id = 0; id < join->first->values.count; id++)
        if (can_clash(join->first->values.items[id]))
            oc_add_name(join->arena, &taken, join->first->values.items[id]->label.name);
    yield_names(join, join->second, join->first, &taken, &spared);
}

static void part_nodes(oc_join *join) {
    const oc_map *taken = &join->first->node_names;
    OC_FOR_ALL_NODES(node, join->second)
        if (*oc_node_name(node) && !oc_graph_root(node->graph)->function &&
            oc_map_get(taken, node->name))
            node->name = name_free_in(join->second, taken, node->name, true);
}

/* The operators and functions that a model names, in any domain. */
static void collect_operators(oc_arena *arena, const oc_model *model, oc_map *names) {
    OC_FOR_ALL_NODES(node, model)
        oc_add_name(arena, names, node->op_type);
    for (size_t i = 1; i < model->roots.count; i++)
        oc_add_name(arena, names, model->roots.items[i]->name);
}

static void rename_function(oc_join *join, oc_graph *body, oc_map *names) {
    const char *name = NULL;
    for (size_t n = 1; !name || !oc_add_name(join->arena, names, name); n++)
        name = oc_arena_format(join->arena, "%s_%zu", body->name, n);
    oc_join_note(join, "function '%s' of the %s model is now '%s'", body->name,
                 body->model == join->first ? "first" : "second", name);
    oc_model_rename_function(body, name);
}

/* A node of an unknown operator must not turn into a call of the other model's function. */
static void part_from_unknowns(oc_join *join, const oc_model *model, const oc_model *other,
                               oc_map *names) {
    OC_FOR_ALL_NODES(node, other) {
        oc_graph *body =
            node->schema || oc_node_function(node)
                ? NULL
                : oc_model_find_function(model, node->domain, node->op_type, node->overload);
        if (body)
            rename_function(join, body, names);
    }
}

static void part_functions(oc_join *join) {
    oc_map names = {0};
    collect_operators(join->arena, join->first, &names);
    collect_operators(join->arena, join->second, &names);
    part_from_unknowns(join, join->first, join->second, &names);
    part_from_unknowns(join, join->second, join->first, &names);
    const bool *alike = oc_find_alike_functions(join->arena, join->second, join->first);
    for (size_t i = 1; i < join->second->roots.count; i++) {
        oc_graph *body = join->second->roots.items[i];
        if (!alike[i] && oc_model_find_function(join->first, body->function->domain, body->name,
                                                body->function->overload))
            rename_function(join, body, &names);
    }
}

void oc_join_names(oc_join *join) {
    part_values(join);
    part_nodes(join);
    part_functions(join);
}
