/* Values: their uses, their names, their stored tensors and what is known of them. */
#include "base/text.h"
#include "ir/annotation.h"
#include "ir/edit.h"

static void list_name(oc_value *value) {
    oc_graph *graph = value->graph;
    const char *name = value->label.name;
    void **slot = oc_map_slot(&graph->model->arena, &graph->values, name, strlen(name));
    graph->has_shared_names |= *slot && *slot != value;
    graph->live_values += !*slot;
    *slot = value;
}

oc_value *oc_value_new(oc_graph *graph, const char *name) {
    oc_model *model = graph->model;
    oc_value *value = OC_NEW(&model->value_arena, oc_value);
    value->id = model->values.count;
    value->graph = graph;
    value->facts.type = &oc_unknown_type;
    value->label.name = name;
    OC_PUSH(&model->arena, model->values, value);
    list_name(value);
    model->revision++;
    return value;
}

bool oc_value_is_live(const oc_value *value) {
    return oc_map_get(&value->graph->values, value->label.name) == value;
}

static void unlist_name(const oc_value *value) {
    oc_graph *graph = value->graph;
    if (!oc_value_is_live(value))
        return;
    oc_map_put(&graph->model->arena, &graph->values, value->label.name, NULL);
    graph->live_values--;
}

oc_map *oc_model_value_names(oc_model *model) {
    for (; model->named_values < model->values.count; model->named_values++)
        oc_add_name(&model->arena, &model->value_names,
                    model->values.items[model->named_values]->label.name);
    return &model->value_names;
}

void oc_value_relabel(oc_value *value, const char *name) {
    oc_model *model = value->graph->model;
    oc_add_name(&model->arena, oc_model_value_names(model), name);
    unlist_name(value);
    value->label.name = name;
    list_name(value);
    model->revision++;
}

void oc_value_swap_labels(oc_value *a, oc_value *b) {
    oc_model_value_names(a->graph->model); /* while each name is where it is looked for */
    unlist_name(a);
    unlist_name(b);
    oc_label label = a->label;
    a->label = b->label;
    b->label = label;
    list_name(a);
    list_name(b);
    a->graph->model->revision++;
}

void oc_value_set_name(oc_value *value, const char *name) {
    oc_model *model = value->graph->model;
    const char *former = value->label.name;
    if (oc_same(former, name))
        return;
    if (!value->label.former_name)
        value->label.former_name = former;
    oc_value_relabel(value, oc_arena_string(&model->arena, name));

    oc_rename_kind kind = OC_RENAMED_VALUE;
    if (value->graph == oc_model_graph(model) && value->is_input)
        kind = OC_RENAMED_INPUT;
    else if (value->graph == oc_model_graph(model) && oc_value_is_output(value))
        kind = OC_RENAMED_OUTPUT;
    oc_record_rename(model, kind, former, value->label.name);
}

const char *oc_first_name(const oc_value *value) {
    return value->label.former_name ? value->label.former_name : value->label.name;
}

void oc_value_forget_facts(oc_value *value) {
    oc_tensor_release(value->facts.constant);
    value->facts = (oc_facts){&oc_unknown_type};
}

void oc_value_discard(oc_value *value) {
    unlist_name(value);
    oc_value_forget_facts(value);
    oc_tensor_release(value->initializer);
    value->initializer = NULL;
}

void oc_use_set(oc_use *use, oc_value *value) {
    oc_value *old = use->value;
    if (old == value)
        return;
    if (old) {
        *(use->previous ? &use->previous->next : &old->first_use) = use->next;
        *(use->next ? &use->next->previous : &old->last_use) = use->previous;
        old->use_count--;
        old->output_count -= !use->node;
    }
    use->value = value;
    use->next = NULL;
    use->previous = value ? value->last_use : NULL;
    if (value) {
        *(use->previous ? &use->previous->next : &value->first_use) = use;
        value->last_use = use;
        value->use_count++;
        value->output_count += !use->node;
    }
    const oc_listener *listener = &use->graph->model->listener;
    if (old && listener->use_dropped)
        listener->use_dropped(listener->context, old);
}

void oc_value_redirect_readers(oc_value *value, oc_value *replacement) {
    oc_use *next = NULL;
    for (oc_use *use = value->first_use; use; use = next) {
        next = use->next;
        if (use->node)
            oc_node_set_input(use->node, use->index, replacement);
    }
}

void oc_value_invalidate_readers(const oc_value *value) {
    for (const oc_use *use = value->first_use; use; use = use->next)
        oc_node_invalidate(use->node ? use->node : use->graph->owner);
}

size_t oc_value_id(const oc_value *value) {
    return value->id;
}

oc_graph *oc_value_graph(const oc_value *value) {
    return value->graph;
}

const char *oc_value_name(const oc_value *value) {
    return value->label.name;
}

oc_node *oc_value_producer(const oc_value *value) {
    return value->producer;
}

bool oc_value_is_input(const oc_value *value) {
    return value->is_input;
}

bool oc_value_is_output(const oc_value *value) {
    return value->output_count > 0;
}

size_t oc_value_use_count(const oc_value *value) {
    return value->use_count;
}

const oc_use *oc_value_first_use(const oc_value *value) {
    return value->first_use;
}

const oc_use *oc_use_next(const oc_use *use) {
    return use->next;
}

oc_node *oc_use_node(const oc_use *use) {
    return use->node;
}

size_t oc_use_index(const oc_use *use) {
    return use->index;
}

const oc_tensor *oc_value_initializer(const oc_value *value) {
    return value->initializer;
}

oc_value *oc_value_next_initializer(const oc_value *value) {
    oc_value *next = value->next_initializer;
    while (next && !next->initializer)
        next = next->next_initializer;
    return next;
}

bool oc_value_is_stored_constant(const oc_value *value) {
    return value->initializer &&
           (!value->is_input || value->graph->model->ir_version < OC_IR_WITH_DEFAULTS);
}

const oc_tensor *oc_stored_tensor(const oc_value *value) {
    if (value && oc_node_is(value->producer, "Constant"))
        return oc_attr_tensor(oc_node_attr(value->producer, "value"), 0);
    return value ? value->initializer : NULL;
}

void oc_value_store(oc_value *value, const oc_tensor *tensor) {
    oc_graph *graph = value->graph;
    oc_tensor *old = value->initializer;
    if (!old) {
        oc_value *last = graph->last_initializer;
        *(last ? &last->next_initializer : &graph->first_initializer) = value;
        value->previous_initializer = last;
        graph->last_initializer = value;
    }
    value->initializer = oc_tensor_retain(tensor);
    oc_tensor_release(old);

    oc_value_forget_facts(value);
    if (oc_value_is_stored_constant(value))
        value->facts =
            (oc_facts){oc_type_of_tensor(&graph->model->arena, tensor), oc_tensor_retain(tensor)};
    oc_value_invalidate_readers(value);
    oc_graph_count_edit(graph);
}

void oc_value_set_initializer(oc_value *value, const oc_tensor *tensor) {
    oc_value_review_annotations(value, tensor);
    /* A view has the elements without the sparse message. */
    oc_error error;
    oc_tensor *dense = tensor->source_is_sparse
                           ? oc_tensor_new_view(tensor, 0, tensor->rank, tensor->dims, &error)
                           : NULL;
    oc_value_store(value, dense ? dense : tensor);
    oc_tensor_release(dense);
    const oc_type *declared = value->label.declared;
    if (declared && !value->is_input && oc_type_conflicts(declared, value->facts.type))
        value->label.declared = value->facts.type;
}

bool oc_value_is_sparse(const oc_value *value) {
    return value->initializer && value->initializer->source_is_sparse;
}

const oc_type *oc_value_type(const oc_value *value) {
    return value->facts.type;
}

oc_dtype oc_value_dtype(const oc_value *value) {
    return value->facts.type->dtype;
}

int64_t oc_value_rank(const oc_value *value) {
    return value->facts.type->rank;
}

oc_dim oc_value_dim(const oc_value *value, int64_t axis) {
    const oc_type *type = value->facts.type;
    if (axis >= type->rank || axis < -type->rank)
        return oc_dim_unknown();
    return type->dims[axis < 0 ? axis + type->rank : axis];
}

const oc_tensor *oc_value_constant(const oc_value *value) {
    return value->facts.constant;
}

bool oc_dtype_fits_dim(oc_dtype dtype) {
    return dtype == OC_BOOL || (oc_dtype_is_integer(dtype) && dtype != OC_UINT64);
}

const oc_dim *oc_value_elements(const oc_value *value) {
    const oc_tensor *constant = value->facts.constant;
    if (!value->facts.elements && constant && constant->count <= OC_MOST_SYMBOLIC_ELEMENTS &&
        oc_dtype_fits_dim(constant->dtype)) {
        oc_dim *elements = OC_NEW_ARRAY(&value->graph->model->arena, oc_dim, constant->count);
        for (int64_t i = 0; i < constant->count; i++)
            elements[i] = oc_dim_of(oc_tensor_int(constant, i));
        ((oc_value *)value)->facts.elements = elements;
    }
    return value->facts.elements;
}

bool oc_value_is_annotated(const oc_value *value) {
    return value->label.annotations.count > 0;
}

const char *oc_value_annotation(const oc_value *value, const char *key) {
    return oc_entries_get(&value->label.annotations, key);
}

void oc_value_set_annotation(oc_value *value, const char *key, const char *text) {
    oc_entries_set(&value->graph->model->arena, &value->label.annotations, key, text);
    value->graph->model->has_annotations = true;
    value->graph->model->revision++;
}
