/* Pairing the inputs and outputs of two models. */
#include "base/text.h"
#include "verify/session.h"

typedef struct {
    const oc_value *value;
    size_t index;
} port;

typedef OC_VECTOR(port) ports;

typedef struct {
    ports required, overridable, outputs;
} interface;

static interface interface_of(oc_arena *arena, const oc_model *model) {
    const oc_graph *graph = oc_model_graph(model);
    interface found = {0};
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const oc_value *input = graph->inputs.items[i];
        if (!input->initializer)
            OC_PUSH(arena, found.required, (port){input, i});
        else if (!oc_value_is_stored_constant(input))
            OC_PUSH(arena, found.overridable, (port){input, i});
    }
    for (size_t i = 0; i < graph->outputs.count; i++)
        OC_PUSH(arena, found.outputs, (port){oc_graph_output(graph, i), i});
    return found;
}

oc_map oc_index_by_first_name(oc_arena *arena, const oc_model *model) {
    oc_map index = {0};
    for (size_t id = model->values.count; id-- > 0;) {
        const oc_value *value = model->values.items[id];
        if (value->graph == oc_model_graph(model) && oc_value_is_live(value))
            oc_map_put(arena, &index, oc_first_name(value), value);
    }
    return index;
}

static const char *pairing_name(const oc_session *session, const port *at) {
    return session->is_related ? oc_first_name(at->value) : at->value->label.name;
}

static oc_map index_by_name(oc_session *session, const ports *list) {
    oc_map index = {0};
    for (size_t i = 0; i < list->count; i++)
        oc_map_put(&session->arena, &index, pairing_name(session, &list->items[i]),
                   &list->items[i]);
    return index;
}

/* Puts `after` in the order of `before`, if both have the same names. */
static void align_by_name(oc_session *session, const ports *before, ports *after) {
    oc_map index = index_by_name(session, after);
    port *aligned = OC_NEW_ARRAY(&session->arena, port, before->count);
    for (size_t i = 0; i < before->count; i++) {
        const char *name = pairing_name(session, &before->items[i]);
        const port *match = oc_map_get(&index, name);
        if (!match)
            return;
        aligned[i] = *match;
        oc_map_put(&session->arena, &index, name, NULL);
    }
    after->items = aligned;
}

static bool align(oc_session *session, const char *noun, const ports *before, ports *after) {
    if (before->count != after->count)
        return oc_conclude(session, OC_MISMATCH, "the original has %zu %s%s, and the result %zu",
                           before->count, noun, oc_plural(before->count), after->count);
    if (!session->is_related) {
        align_by_name(session, before, after);
        return true;
    }
    for (size_t i = 0; i < before->count; i++) {
        const oc_value *was = before->items[i].value;
        const oc_value *is = after->items[i].value;
        if (!oc_same(was->label.name, is->label.name) &&
            !(is->label.former_name && oc_same(is->label.former_name, oc_first_name(was))))
            return oc_conclude(session, OC_MISMATCH, "the result has '%s' in place of %s '%s'",
                               is->label.name, noun, was->label.name);
    }
    return true;
}

static void add_feed(oc_session *session, const port *before, const port *after) {
    oc_feed feed = {before->value, after->value, before->index, after->index};
    OC_PUSH(&session->arena, session->feeds, feed);
}

bool oc_pair_interfaces(oc_session *session) {
    interface before = interface_of(&session->arena, session->original);
    interface after = interface_of(&session->arena, session->result);
    if (!align(session, "required input", &before.required, &after.required) ||
        !align(session, "output", &before.outputs, &after.outputs))
        return false;
    for (size_t i = 0; i < before.required.count; i++)
        add_feed(session, &before.required.items[i], &after.required.items[i]);

    /* An input with a default may have become a constant. */
    oc_map still_inputs = index_by_name(session, &after.overridable);
    for (size_t i = 0; i < before.overridable.count; i++) {
        const port *input = &before.overridable.items[i];
        const port *counterpart = oc_map_get(&still_inputs, pairing_name(session, input));
        if (counterpart)
            add_feed(session, input, counterpart);
    }

    oc_comparison *comparison = session->comparison;
    for (size_t i = 0; i < before.outputs.count; i++) {
        const char *name = before.outputs.items[i].value->label.name;
        oc_compared_value output = {oc_arena_string(&comparison->arena, name),
                                    after.outputs.items[i].index};
        OC_PUSH(&comparison->arena, comparison->outputs, output);
    }
    oc_follow_changes(session);
    return true;
}
