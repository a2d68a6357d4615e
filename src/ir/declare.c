/* The types that are saved with values, deliberate changes to those of the interface, and the names
 * of the dimensions in them. */
#include "base/text.h"
#include "ir/annotation.h"
#include "ir/edit.h"

const oc_type *oc_value_declared_type(const oc_value *value) {
    return value->label.declared;
}

void oc_value_declare(oc_value *value, const oc_type *type) {
    value->label.declared = type;
    value->graph->model->revision++;
    /* Inference falls back on what is declared. */
    oc_node_invalidate(value->producer ? value->producer : value->graph->owner);
}

void oc_value_retype_input(oc_value *value, const oc_type *type) {
    oc_value_declare(value, type);
    value->is_retyped = true;
}

void oc_record_change(oc_model *model, oc_change change) {
    change.input = oc_arena_string(&model->arena, change.input);
    change.axes = OC_COPY_ARRAY(&model->arena, int64_t, change.axes, change.rank);
    OC_PUSH(&model->arena, model->changes, change);
    model->revision++;
}

static void record_for_output(const oc_value *value, oc_change change) {
    OC_FOR_USES(use, value) {
        change.output = use->index;
        if (!use->node && use->graph == oc_model_graph(use->graph->model))
            oc_record_change(use->graph->model, change);
    }
}

/* A copy of the declared type that may be edited. NULL unless that is a tensor's. */
static oc_type *declared_tensor(const oc_value *value) {
    const oc_type *type = value->label.declared;
    if (!type || type->kind != OC_KIND_TENSOR)
        return NULL;
    return oc_type_new_tensor(&value->graph->model->arena, type->dtype, type->rank, type->dims);
}

static const oc_type *rearranged_type(const oc_value *value, int64_t rank, const int64_t *axes) {
    oc_type *type = declared_tensor(value);
    if (!type || type->rank == OC_UNKNOWN_RANK)
        return value->label.declared;
    oc_dim *dims = OC_NEW_ARRAY(&value->graph->model->arena, oc_dim, rank);
    for (int64_t i = 0; i < rank; i++)
        dims[i] = axes[i] >= 0 && axes[i] < type->rank ? type->dims[axes[i]] : oc_dim_of(1);
    type->rank = rank;
    type->dims = dims;
    return type;
}

void oc_value_convert_output(oc_value *value, oc_dtype dtype) {
    oc_type *type = declared_tensor(value);
    if (type) {
        type->dtype = dtype;
        oc_value_declare(value, type);
    }
    record_for_output(value, (oc_change){OC_OUTPUT_CONVERTED, .dtype = dtype});
}

void oc_value_rearrange_input(oc_value *value, int64_t rank, const int64_t *axes) {
    oc_value_declare(value, rearranged_type(value, rank, axes));
    oc_value_rearrange_annotations(value, rank, axes);
    oc_record_change(value->graph->model, (oc_change){OC_INPUT_REARRANGED, oc_first_name(value),
                                                      .rank = rank, .axes = axes});
}

void oc_value_rearrange_output(oc_value *value, oc_value *replacement, int64_t rank,
                               const int64_t *axes) {
    const oc_type *former = value->label.declared;
    const oc_type *type = rearranged_type(value, rank, axes);
    record_for_output(value, (oc_change){OC_OUTPUT_REARRANGED, .rank = rank, .axes = axes});
    /* An input that is its own output has been rearranged as an input. */
    if (value == replacement && value->is_input)
        return;
    oc_value_swap_labels(value, replacement);
    oc_value_share_annotations(replacement, value);
    oc_value_rearrange_annotations(replacement, rank, axes);
    oc_value_declare(value, former);
    oc_value_declare(replacement, type);
    for (size_t i = 0; i < value->graph->outputs.count; i++)
        if (oc_graph_output(value->graph, i) == value)
            oc_graph_set_output(value->graph, i, replacement);
}

void oc_value_rebatch_input(oc_value *value, oc_dim size) {
    oc_type *type = declared_tensor(value);
    if (!type || type->rank < 1)
        return;
    *(oc_dim *)type->dims = size;
    oc_value_retype_input(value, type);
    oc_record_change(value->graph->model, (oc_change){OC_INPUT_REBATCHED, oc_first_name(value)});
}

void oc_model_record_precision(oc_model *model, oc_dtype dtype, double rtol, double atol) {
    oc_record_change(model,
                     (oc_change){OC_PRECISION_LOWERED, .dtype = dtype, .rtol = rtol, .atol = atol});
}

static bool is_sayable(oc_dim dim) {
    return oc_dim_is_number(dim, NULL) || oc_dim_text(dim);
}

static bool is_size_of_an_input(const oc_model *model, oc_dim dim) {
    const oc_values *inputs = &oc_model_graph(model)->inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        const oc_type *type = inputs->items[i]->facts.type;
        for (int64_t axis = 0; axis < type->rank; axis++)
            if (oc_dim_equal(type->dims[axis], dim))
                return true;
    }
    return false;
}

/* A hint that fixes a size which follows the inputs was written for other inputs. */
static bool is_stale(const oc_model *model, const oc_type *hint, const oc_type *inferred) {
    if (oc_type_conflicts(hint, inferred))
        return true;
    for (int64_t i = 0; hint->rank == inferred->rank && i < hint->rank; i++) {
        oc_dim dim = inferred->dims[i];
        if (oc_dim_is_number(hint->dims[i], NULL) && !oc_dim_is_number(dim, NULL) &&
            (oc_dim_text(dim) || is_size_of_an_input(model, dim)))
            return true;
    }
    return false;
}

/* What was inferred, with the hint's word for whatever inference cannot put into words. */
static const oc_type *merge(oc_model *model, oc_arena *arena, const oc_type *inferred,
                            const oc_type *hint) {
    if (!hint || is_stale(model, hint, inferred))
        hint = &oc_unknown_type;
    if (inferred->kind == OC_KIND_UNKNOWN)
        return hint;
    const oc_type *shaped = inferred->rank == OC_UNKNOWN_RANK ? hint : inferred;
    oc_type *merged = oc_type_new_tensor(arena, inferred->dtype ? inferred->dtype : hint->dtype,
                                         shaped->rank, shaped->dims);
    merged->kind = inferred->kind;
    for (int64_t i = 0; i < merged->rank; i++)
        if (!is_sayable(merged->dims[i]))
            ((oc_dim *)merged->dims)[i] = i < hint->rank ? hint->dims[i] : oc_dim_unknown();
    if (inferred->element)
        merged->element = merge(model, arena, inferred->element, hint->element);
    return merged;
}

/* ONNX has no way to give a shape without the element type. */
static bool can_be_saved(const oc_type *type) {
    return type->element ? can_be_saved(type->element)
                         : type->dtype != OC_UNDEFINED || type->kind == OC_KIND_OPAQUE;
}

/* An expression that was saved and loaded again is a name, so sizes are compared as text. */
static bool saves_alike(const oc_type *a, const oc_type *b) {
    if (!a || !b)
        return a == b;
    if (a->kind != b->kind || a->dtype != b->dtype || a->rank != b->rank)
        return false;
    for (int64_t i = 0; i < a->rank; i++) {
        const char *left = oc_dim_text(a->dims[i]);
        const char *right = oc_dim_text(b->dims[i]);
        if (left && right ? !oc_same(left, right) : !oc_dim_identical(a->dims[i], b->dims[i]))
            return false;
    }
    return saves_alike(a->element, b->element);
}

bool oc_value_declare_inferred(oc_value *value) {
    oc_model *model = value->graph->model;
    oc_arena scratch = {0};
    const oc_type *merged = merge(model, &scratch, value->facts.type, value->label.declared);
    bool changes = can_be_saved(merged) && !saves_alike(merged, value->label.declared);
    if (changes) {
        value->label.declared = oc_type_map(&model->arena, merged, NULL, NULL);
        model->revision++;
    }
    oc_arena_clear(&scratch);
    return changes;
}

oc_dim oc_dim_named(oc_model *model, const char *name) {
    return oc_dim_symbol(model->dims, name);
}

/* A walk over the names in declared types. */
typedef struct {
    oc_model *model;
    oc_arena scratch;
    oc_map input_names, seen;
    const char *replaced;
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
    return oc_map_get(&walk->input_names, name) ? oc_dim_named(walk->model, name)
                                                : oc_dim_unknown();
}

/* Reads a name as the expression over the inputs' names that it may be. */
static oc_dim interpreted(name_walk *walk, oc_dim dim) {
    const char *name = NULL;
    if (!oc_dim_is_symbol(dim, &name) || !name || oc_dim_is_placeholder(dim) ||
        oc_map_get(&walk->input_names, name))
        return dim;
    oc_dim parsed = oc_dim_parse(name, input_dim_named, walk);
    return oc_dim_is_unknown(parsed) ? dim : parsed;
}

static oc_dim list_symbol(void *context, oc_dim symbol) {
    name_walk *walk = context;
    const char *name = oc_dim_text(symbol);
    if (name && !oc_map_get(&walk->seen, name)) {
        oc_map_put(&walk->scratch, &walk->seen, name, name);
        OC_PUSH(&walk->model->arena, walk->model->dim_names, name);
    }
    return symbol;
}

static oc_dim list_names(void *context, oc_dim dim) {
    return oc_dim_substitute(interpreted(context, dim), list_symbol, context);
}

static bool is_live(const oc_value *value) {
    return oc_map_get(&value->graph->values, value->label.name) == value;
}

const char *oc_model_dim_name(oc_model *model, size_t index) {
    if (model->dim_names_revision != model->revision) {
        name_walk walk = {model};
        model->dim_names.count = 0;
        model->dim_names_revision = model->revision;
        map_inputs(&walk, note_input_name);
        map_inputs(&walk, list_names);
        for (size_t i = 0; i < model->values.count; i++)
            if (is_live(model->values.items[i]))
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
