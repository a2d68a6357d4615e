/* The names of the sizes in declared types: listing them, and replacing one. */
#include "base/text.h"
#include "ir/edit.h"

oc_dim oc_dim_named(oc_model *model, const char *name) {
    return oc_dim_symbol(model->dims, name);
}

/* A walk over the names in declared types. */
typedef struct {
    oc_model *model;
    oc_arena scratch;
    oc_map input_names, seen;
    const char *being_read, *replaced;
    oc_dim replacement;
} name_walk;

static oc_dim note_input_name(void *context, oc_dim dim) {
    name_walk *walk = context;
    const char *name = NULL;
    if (oc_dim_is_symbol(dim, &name) && name)
        oc_map_put(&walk->scratch, &walk->input_names, name, name);
    return dim;
}

static void map_declared(name_walk *walk, const oc_value *value, oc_dim (*map)(void *, oc_dim)) {
    if (value->label.declared)
        oc_type_map(&walk->scratch, value->label.declared, map, walk);
}

static void map_inputs(name_walk *walk, oc_dim (*map)(void *, oc_dim)) {
    const oc_values *inputs = &oc_model_graph(walk->model)->inputs;
    for (size_t i = 0; i < inputs->count; i++)
        map_declared(walk, inputs->items[i], map);
}

static oc_dim input_dim_named(void *context, const char *name) {
    name_walk *walk = context;
    bool is_input_name = oc_map_get(&walk->input_names, name);
    return is_input_name && !oc_same(name, walk->being_read) ? oc_dim_named(walk->model, name)
                                                             : oc_dim_unknown();
}

/* Reads a name, an input's too, as the expression over the inputs' other names that it may be. */
static oc_dim interpreted(name_walk *walk, oc_dim dim) {
    const char *name = NULL;
    if (!oc_dim_is_symbol(dim, &name) || !name || oc_dim_is_placeholder(dim))
        return dim;
    walk->being_read = name;
    oc_dim parsed = oc_dim_parse(name, input_dim_named, walk);
    return oc_dim_text(parsed) ? parsed : dim;
}

static oc_dim list_symbol(void *context, oc_dim symbol) {
    name_walk *walk = context;
    const char *name = oc_dim_text(symbol);
    if (name && oc_add_name(&walk->scratch, &walk->seen, name))
        OC_PUSH(&walk->model->arena, walk->model->dim_names, name);
    return symbol;
}

static oc_dim list_names(void *context, oc_dim dim) {
    return oc_dim_substitute(interpreted(context, dim), list_symbol, context);
}

const char *oc_model_dim_name(oc_model *model, size_t index) {
    if (model->dim_names_revision != model->revision) {
        name_walk walk = {model};
        model->dim_names.count = 0;
        model->dim_names_revision = model->revision;
        map_inputs(&walk, note_input_name);
        map_inputs(&walk, list_names);
        for (size_t i = 0; i < model->values.count; i++)
            if (oc_value_is_live(model->values.items[i]))
                map_declared(&walk, model->values.items[i], list_names);
        oc_arena_clear(&walk.scratch);
    }
    return index < model->dim_names.count ? model->dim_names.items[index] : NULL;
}

static oc_dim replace_symbol(void *context, oc_dim symbol) {
    const name_walk *walk = context;
    return oc_same(oc_or_empty(oc_dim_text(symbol)), walk->replaced) ? walk->replacement : symbol;
}

static oc_dim replace_name(void *context, oc_dim dim) {
    const name_walk *walk = context;
    if (oc_same(oc_or_empty(oc_dim_text(dim)), walk->replaced))
        return walk->replacement;
    oc_dim meaning = interpreted(context, dim);
    oc_dim replaced = oc_dim_substitute(meaning, replace_symbol, context);
    return oc_dim_identical(replaced, meaning) ? dim : replaced;
}

void oc_model_replace_dim(oc_model *model, const char *name, oc_dim replacement) {
    name_walk walk = {model, .replaced = name, .replacement = replacement};
    const char *new_name = oc_dim_text(replacement);
    /* One real name for all the uses of a placeholder would claim that they are equal. */
    bool is_dropped = new_name && oc_dim_is_placeholder(oc_dim_named(model, name));
    if (is_dropped)
        walk.replacement = oc_dim_unknown();
    map_inputs(&walk, note_input_name);
    for (size_t i = 0; i < model->values.count; i++) {
        oc_value *value = model->values.items[i];
        if (!value->label.declared)
            continue;
        const oc_type *type =
            oc_type_map(&walk.scratch, value->label.declared, replace_name, &walk);
        if (oc_type_identical(type, value->label.declared))
            continue;
        oc_value_declare(value, oc_type_map(&model->arena, type, NULL, NULL));
        value->is_retyped |= value->is_input && !new_name;
    }
    if (new_name && !is_dropped)
        oc_record_rename(model, OC_RENAMED_DIM, oc_arena_string(&model->arena, name), new_name);
    oc_arena_clear(&walk.scratch);
}
