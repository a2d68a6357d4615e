/* The types that are saved with values, and deliberate changes to those of the interface. */
#include "base/integer.h"
#include "base/text.h"
#include "ir/annotation.h"
#include "ir/edit.h"
#include "onnxclean/attribute.h"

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
    if (change.tensor)
        oc_model_hold(model, &oc_tensor_retain(change.tensor)->shared);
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

void oc_value_convert_output(oc_value *value, oc_dtype dtype) {
    oc_type *type = declared_tensor(value);
    if (type) {
        type->dtype = dtype;
        oc_value_declare(value, type);
    }
    record_for_output(value, (oc_change){OC_OUTPUT_CONVERTED, .dtype = dtype});
}

void oc_value_hand_over_output(oc_value *value, oc_value *replacement) {
    const oc_type *former = value->label.declared;
    oc_value_swap_labels(value, replacement);
    oc_value_share_annotations(replacement, value);
    oc_value_declare(value, former);
    for (size_t i = 0; i < value->graph->outputs.count; i++)
        if (oc_graph_output(value->graph, i) == value)
            oc_graph_set_output(value->graph, i, replacement);
}

void oc_make_input_constant(oc_value *value, const oc_tensor *tensor) {
    oc_values *inputs = &value->graph->inputs;
    size_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i] != value)
            inputs->items[kept++] = inputs->items[i];
    inputs->count = kept;
    value->is_input = false;
    if (!oc_value_is_output(value))
        value->label.declared = NULL;
    oc_model_raise_ir_version(value->graph->model, OC_IR_WITH_DEFAULTS);
    oc_value_set_initializer(value, tensor);
}

void oc_value_fix_input(oc_value *value, const oc_tensor *tensor) {
    oc_record_change(value->graph->model,
                     (oc_change){OC_INPUT_FIXED, oc_first_name(value), .tensor = tensor});
    oc_make_input_constant(value, tensor);
}

void oc_value_rearrange_input(oc_value *value, int64_t rank, const int64_t *axes) {
    oc_value_declare(
        value, oc_type_rearranged(&value->graph->model->arena, value->label.declared, rank, axes));
    oc_value_rearrange_annotations(value, rank, axes);
    oc_record_change(value->graph->model, (oc_change){OC_INPUT_REARRANGED, oc_first_name(value),
                                                      .rank = rank, .axes = axes});
}

void oc_value_rearrange_output(oc_value *value, oc_value *replacement, int64_t rank,
                               const int64_t *axes) {
    const oc_type *type =
        oc_type_rearranged(&value->graph->model->arena, value->label.declared, rank, axes);
    record_for_output(value, (oc_change){OC_OUTPUT_REARRANGED, .rank = rank, .axes = axes});
    /* An input that is its own output has been rearranged as an input. */
    if (value == replacement && value->is_input)
        return;
    oc_value_hand_over_output(value, replacement);
    oc_value_rearrange_annotations(replacement, rank, axes);
    oc_value_declare(replacement, type);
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

void oc_model_record_conversion(oc_model *model, oc_dtype from, oc_dtype to) {
    oc_record_change(model, (oc_change){OC_TYPE_CONVERTED, .dtype = to, .former_dtype = from});
}

void oc_model_record_inference_mode(oc_model *model) {
    oc_record_change(model, (oc_change){OC_TRAINING_ENDED});
}

static bool is_size_of_an_input(const oc_model *model, oc_dim dim) {
    const oc_values *inputs = &oc_model_graph(model)->inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        const oc_type *type = inputs->items[i]->facts.type;
        for (int64_t axis = 0; axis < type->rank; axis++)
            if (oc_dim_equal(type->dims[axis], dim) ||
                oc_dim_equal(oc_dim_as_declared(type->dims[axis]), dim))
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

/* What was inferred, with the hint's word for whatever inference cannot put into words. A number
 * that only an unknown operator claims does not displace the name of an input's size. */
static oc_dim merge_size(const oc_model *model, oc_dim inferred, oc_dim hint) {
    oc_dim size = oc_dim_as_declared(inferred);
    bool is_claim = oc_dim_is_number(size, NULL) && !oc_dim_is_number(inferred, NULL);
    bool yields = is_claim && oc_dim_text(hint) && is_size_of_an_input(model, hint);
    return oc_dim_is_unknown(size) || yields ? hint : size;
}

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
        ((oc_dim *)merged->dims)[i] =
            merge_size(model, merged->dims[i], i < hint->rank ? hint->dims[i] : oc_dim_unknown());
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
static bool saves_alike(oc_dim a, oc_dim b) {
    const char *left = oc_dim_text(a), *right = oc_dim_text(b);
    return left && right ? oc_same(left, right) : oc_dim_identical(a, b);
}

/* Where a loop makes no trip, runtimes shape its scan outputs by what its body declares, or by what
 * they infer from that. So such a declaration is part of the meaning. */
static bool shapes_empty_result(const oc_value *value, const oc_graph *body) {
    const oc_node *owner = body->owner;
    bool is_loop = oc_node_is(owner, "Loop");
    if (!is_loop && !oc_node_is(owner, "Scan"))
        return false;
    int64_t first =
        (int64_t)body->inputs.count - (is_loop ? 1 : oc_node_int(owner, "num_scan_inputs", 0));
    for (size_t i = (size_t)oc_max(first, is_loop); i < body->outputs.count; i++) {
        const oc_value *part = oc_graph_output(body, i);
        const oc_value *whole = oc_node_output(owner, i - is_loop);
        const oc_type *declared = part->label.declared;
        const oc_type *stacked = whole ? whole->facts.type : &oc_unknown_type;
        /* A Scan may stack along any axis. */
        int64_t axes = is_loop ? oc_min(stacked->rank, 1) : stacked->rank;
        bool may_be_empty = !oc_dim_less(oc_dim_of(0), oc_dim_product(stacked->dims, axes));
        if (may_be_empty && declared && declared->rank != OC_UNKNOWN_RANK &&
            (part == value || oc_type_element_count(declared) < 0))
            return true;
    }
    return false;
}

static bool may_gain_sizes(const oc_value *value) {
    for (const oc_graph *graph = value->graph; graph->owner; graph = graph->owner->graph)
        if (shapes_empty_result(value, graph))
            return false;
    return true;
}

static oc_dim no_size(void *context, oc_dim size) {
    (void)context;
    (void)size;
    return oc_dim_unknown();
}

/* Takes its name from each open size, unless `kept` has the same in that place. */
static const oc_type *without_names(oc_arena *arena, const oc_type *type, const oc_type *kept) {
    if (type->kind != OC_KIND_TENSOR)
        return type;
    oc_type *plain = oc_type_new_tensor(arena, type->dtype, type->rank, type->dims);
    for (int64_t i = 0; i < type->rank; i++)
        if (!oc_dim_is_number(type->dims[i], NULL) &&
            !(kept && kept->rank == type->rank && saves_alike(type->dims[i], kept->dims[i])))
            ((oc_dim *)plain->dims)[i] = oc_dim_unknown();
    return plain;
}

bool oc_value_declare_inferred(oc_value *value) {
    return oc_value_declare_naming(value, OC_ALL_NAMES);
}

bool oc_value_declare_naming(oc_value *value, oc_size_names names) {
    oc_model *model = value->graph->model;
    oc_arena scratch = {0};
    const oc_type *inferred = value->facts.type;
    const oc_type *hint = value->label.declared;
    if (!may_gain_sizes(value) && !(hint && oc_type_conflicts(hint, inferred)))
        inferred = oc_type_map(&scratch, inferred, no_size, NULL);
    const oc_type *merged = merge(model, &scratch, inferred, hint);
    if (names != OC_ALL_NAMES)
        merged = without_names(&scratch, merged, names == OC_DECLARED_NAMES ? hint : NULL);
    bool changes = can_be_saved(merged) && !oc_types_match(merged, hint, saves_alike);
    if (changes) {
        value->label.declared = oc_type_map(&model->arena, merged, NULL, NULL);
        model->revision++;
    }
    oc_arena_clear(&scratch);
    return changes;
}
