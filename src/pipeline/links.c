#include "pipeline/links.h"

#include "base/text.h"

static bool can_be_fed(const oc_value *value) {
    return value && value->is_input && !oc_value_is_stored_constant(value);
}

static bool is_fed(const oc_links *links, const char *name) {
    for (size_t i = 0; i < links->count; i++)
        if (oc_same(links->items[i].to, name))
            return true;
    return false;
}

static void add_link(oc_arena *arena, oc_links *links, const oc_value *from, const oc_value *to) {
    OC_PUSH(arena, *links,
            (oc_link){oc_arena_string(arena, from->label.name),
                      oc_arena_string(arena, to->label.name)});
}

static const char *list_names(oc_arena *arena, const oc_values *values) {
    enum { MOST_NAMED = 8 };
    oc_text text = {arena};
    for (size_t i = 0; i < values->count && i < MOST_NAMED; i++)
        oc_text_format(&text, "%s'%s'", i ? ", " : "", values->items[i]->label.name);
    oc_text_add(&text, values->count > MOST_NAMED ? " and more" : values->count ? "" : "none");
    return oc_text_string(&text);
}

static oc_values outputs_of(oc_arena *arena, const oc_graph *graph) {
    oc_values outputs = {0};
    for (size_t i = 0; i < graph->outputs.count; i++)
        OC_PUSH(arena, outputs, oc_graph_output(graph, i));
    return outputs;
}

static oc_values required_inputs(oc_arena *arena, const oc_graph *graph) {
    oc_values inputs = {0};
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (!graph->inputs.items[i]->initializer)
            OC_PUSH(arena, inputs, graph->inputs.items[i]);
    return inputs;
}

static bool check_stated(oc_arena *arena, const oc_graph *first, const oc_graph *second,
                         const oc_links *links, oc_error *error) {
    oc_values outputs = outputs_of(arena, first), inputs = required_inputs(arena, second);
    oc_map fed = {0};
    for (size_t i = 0; i < links->count; i++) {
        oc_link link = links->items[i];
        const oc_value *source = oc_graph_find_value(first, link.from);
        if (!can_be_fed(source) && !(source && oc_value_is_output(source)))
            return oc_fail(error, OC_ERROR_USAGE, "the first model has no output '%s'; it has %s",
                           link.from, list_names(arena, &outputs));
        if (!can_be_fed(oc_graph_find_value(second, link.to)))
            return oc_fail(error, OC_ERROR_USAGE, "the second model has no input '%s'; it has %s%s",
                           link.to, list_names(arena, &inputs),
                           strchr(link.to, ',') ? ". Give --connect once for each pair" : "");
        if (!oc_add_name(arena, &fed, link.to))
            return oc_fail(error, OC_ERROR_USAGE, "input '%s' is fed twice", link.to);
    }
    return true;
}

static void link_by_name(oc_arena *arena, const oc_graph *first, const oc_graph *second,
                         oc_links *links) {
    for (size_t i = 0; i < second->inputs.count; i++) {
        const oc_value *input = second->inputs.items[i];
        const oc_value *source = oc_graph_find_value(first, input->label.name);
        if (can_be_fed(input) && source && oc_value_is_output(source))
            add_link(arena, links, source, input);
    }
}

static bool is_own_input(const oc_graph *first, const oc_value *input) {
    return !can_be_fed(oc_graph_find_value(first, input->label.name));
}

/* Inputs that the first has too, such as a mask, may follow those that its outputs are for. Or all
 * are namesakes, as where each model calls its input `input`. */
static bool positions_agree(const oc_graph *first, const oc_values *outputs,
                            const oc_values *inputs) {
    bool own_come_first = outputs->count <= inputs->count;
    bool has_none = outputs->count == inputs->count;
    for (size_t i = 0; i < inputs->count; i++) {
        own_come_first &= is_own_input(first, inputs->items[i]) == (i < outputs->count);
        has_none &= !is_own_input(first, inputs->items[i]);
    }
    return outputs->count > 0 && (own_come_first || has_none);
}

/* As `scores` and `in_scores` do. */
static bool names_say_otherwise(const oc_values *outputs, const oc_values *inputs) {
    enum { SHORTEST = 3 };
    for (size_t i = 0; i < outputs->count; i++) {
        const char *name = outputs->items[i]->label.name;
        for (size_t j = 0; strlen(name) >= SHORTEST && j < outputs->count; j++)
            if (strstr(inputs->items[j]->label.name, name) &&
                !strstr(inputs->items[i]->label.name, name))
                return true;
    }
    return false;
}

static bool link_by_position(oc_arena *arena, const oc_graph *first, const oc_graph *second,
                             oc_links *links, oc_error *error) {
    oc_values outputs = outputs_of(arena, first), inputs = required_inputs(arena, second);
    if (!positions_agree(first, &outputs, &inputs) || names_say_otherwise(&outputs, &inputs))
        return oc_fail(error, OC_ERROR_USAGE,
                       "neither names nor positions pair the first model's outputs (%s) with the "
                       "second's inputs (%s); state each pair with --connect",
                       list_names(arena, &outputs), list_names(arena, &inputs));
    for (size_t i = 0; i < outputs.count; i++)
        add_link(arena, links, outputs.items[i], inputs.items[i]);
    return true;
}

/* An encoder's `mask[S]` is not a decoder's `mask[T]`. */
static bool name_other_sizes(const oc_type *a, const oc_type *b) {
    for (int64_t axis = 0; a && b && a->rank == b->rank && axis < a->rank; axis++) {
        const char *names[] = {oc_dim_text(a->dims[axis]), oc_dim_text(b->dims[axis])};
        if (names[0] && names[1] && !oc_same(names[0], names[1]))
            return true;
    }
    return false;
}

static bool is_same_input(const oc_value *a, const oc_value *b) {
    if (!can_be_fed(a) || !can_be_fed(b) || oc_declarations_conflict(a, b) ||
        name_other_sizes(a->label.declared, b->label.declared))
        return false;
    return a->initializer && b->initializer ? oc_tensor_equal(a->initializer, b->initializer)
                                            : a->initializer == b->initializer;
}

bool oc_complete_links(oc_arena *arena, const oc_model *first, const oc_model *second,
                       oc_links *links, oc_error *error) {
    const oc_graph *from = oc_model_graph(first), *to = oc_model_graph(second);
    if (!check_stated(arena, from, to, links, error))
        return false;
    if (!links->count)
        link_by_name(arena, from, to, links);
    if (!links->count && !link_by_position(arena, from, to, links, error))
        return false;
    for (size_t i = 0; i < to->inputs.count; i++) {
        const oc_value *input = to->inputs.items[i];
        const oc_value *namesake = oc_graph_find_value(from, input->label.name);
        if (!is_fed(links, input->label.name) && is_same_input(namesake, input))
            add_link(arena, links, namesake, input);
    }
    return true;
}
