/* Conditions on a value. Only `given` and `blank` can hold for one that is omitted. */
#include "importers/condition.h"
#include "io/save.h"
#include "ir/graph.h"

static bool given(oc_subject subject) {
    return subject.value;
}

static bool blank(oc_subject subject) {
    return subject.is_listed && !subject.value;
}

static bool name(const oc_condition *condition, oc_subject subject) {
    return subject.value && oc_pattern_finds(condition->pattern, oc_value_name(subject.value));
}

static bool name_clashes(const oc_condition *condition, oc_subject subject) {
    return subject.value && oc_name_clashes(subject.census, &condition->respelling, OC_VALUE_NAMES,
                                            oc_value_name(subject.value));
}

enum { INPUT, INITIALIZER, CONSTANT_NODE, COMPUTED };
static const char *const sources[] = {"input", "initializer", "constant_node", "computed", NULL};

static bool source(const oc_condition *condition, oc_subject subject) {
    const oc_value *value = subject.value;
    if (!value)
        return false;
    if (!value->producer)
        return oc_has_word(condition, sources[value->initializer ? INITIALIZER : INPUT]);
    bool is_constant = oc_node_is(value->producer, "Constant");
    return oc_has_word(condition, sources[is_constant ? CONSTANT_NODE : COMPUTED]);
}

static bool is_input(oc_subject subject) {
    return subject.value && subject.value->is_input && !subject.value->graph->owner;
}

static bool is_output(oc_subject subject) {
    for (const oc_use *use = subject.value ? subject.value->first_use : NULL; use; use = use->next)
        if (!use->node && !use->graph->owner)
            return true;
    return false;
}

/* Importers take the default of an input for its value. */
static const oc_tensor *contents(const oc_value *value) {
    if (!value)
        return NULL;
    return value->initializer ? value->initializer : oc_value_constant(value);
}

static bool foldable(oc_subject subject) {
    return contents(subject.value);
}

static const char *const storages[] = {
    [OC_STORED_RAW] = "raw",
    [OC_STORED_TYPED] = "typed",
    [OC_STORED_EXTERNAL] = "external",
    [OC_STORED_SPARSE] = "sparse",
    NULL,
};

static bool storage(const oc_condition *condition, oc_subject subject) {
    const oc_value *value = subject.value;
    const oc_tensor *tensor = value ? value->initializer : NULL;
    if (value && oc_node_is(value->producer, "Constant") && value->producer->attrs.count > 0)
        tensor = oc_attr_tensor(oc_node_attr_at(value->producer, 0), 0);
    return tensor &&
           oc_has_word(
               condition,
               storages[oc_tensor_storage(tensor, subject.census->model->has_plain_storage)]);
}

static bool has_element(const oc_condition *condition, const oc_value *value, bool is_within) {
    const oc_tensor *tensor = contents(value);
    if (!tensor || !(oc_dtype_is_numeric(tensor->dtype) || tensor->dtype == OC_BOOL))
        return false;
    for (int64_t i = 0; i < tensor->count; i++)
        if (oc_selects(condition, i, tensor->count) &&
            oc_number_set_has(&condition->numbers, oc_tensor_real(tensor, i)) == is_within)
            return true;
    return false;
}

static bool has(const oc_condition *condition, oc_subject subject) {
    return has_element(condition, subject.value, true);
}

static bool has_other_than(const oc_condition *condition, oc_subject subject) {
    return has_element(condition, subject.value, false);
}

static bool is_dtype_name(const char *word) {
    return oc_dtype_from_name(word) != OC_UNDEFINED;
}

static bool dtype(const oc_condition *condition, oc_subject subject) {
    return subject.value && oc_value_dtype(subject.value) != OC_UNDEFINED &&
           oc_has_word(condition, oc_dtype_name(oc_value_dtype(subject.value)));
}

static const char *const kinds[] = {
    [OC_KIND_UNKNOWN] = "unknown",   [OC_KIND_TENSOR] = "tensor",
    [OC_KIND_SEQUENCE] = "sequence", [OC_KIND_MAP] = "map",
    [OC_KIND_OPTIONAL] = "optional", [OC_KIND_SPARSE_TENSOR] = "sparse_tensor",
    [OC_KIND_OPAQUE] = "opaque",     NULL,
};

static bool kind(const oc_condition *condition, oc_subject subject) {
    return subject.value &&
           oc_has_word(condition, kinds[oc_type_kind(oc_value_type(subject.value))]);
}

static int64_t rank_of(const oc_value *value) {
    return value ? oc_value_rank(value) : OC_UNKNOWN_RANK;
}

static bool rank(const oc_condition *condition, oc_subject subject) {
    return rank_of(subject.value) >= 0 && oc_has_number(condition, rank_of(subject.value));
}

static bool broadcasts_in_rank(oc_subject subject) {
    return subject.node && rank_of(subject.value) >= 0 &&
           rank_of(subject.value) < rank_of(oc_node_output(subject.node, 0));
}

static bool one_for_each_axis(oc_subject subject) {
    return subject.node && rank_of(subject.value) == 1 &&
           oc_dim_is(oc_value_dim(subject.value, 0), rank_of(oc_node_input(subject.node, 0)));
}

static bool size(const oc_condition *condition, oc_subject subject) {
    int64_t axes = rank_of(subject.value);
    for (int64_t axis = 0, number = 0; axis < axes; axis++)
        if (oc_selects(condition, axis, axes) &&
            oc_dim_is_number(oc_value_dim(subject.value, axis), &number) &&
            oc_has_number(condition, number))
            return true;
    return false;
}

/* Whether `holds` for a selected size and that of the node's result, aligned at the last axis. */
static bool beside_result(const oc_condition *condition, oc_subject subject,
                          bool (*holds)(oc_dim own, oc_dim result)) {
    const oc_value *result = subject.node ? oc_node_output(subject.node, 0) : NULL;
    int64_t axes = rank_of(subject.value), shift = rank_of(result) - axes;
    for (int64_t axis = 0; axis < axes; axis++)
        if (oc_selects(condition, axis, axes) && axis + shift >= 0 &&
            holds(oc_value_dim(subject.value, axis), oc_value_dim(result, axis + shift)))
            return true;
    return false;
}

static bool is_stretched(oc_dim own, oc_dim result) {
    return oc_dim_is(own, 1) && !oc_dim_is(result, 1);
}

static bool stretched(const oc_condition *condition, oc_subject subject) {
    return beside_result(condition, subject, is_stretched);
}

static bool resized(const oc_condition *condition, oc_subject subject) {
    return beside_result(condition, subject, oc_dim_differs);
}

static bool sizes_differ(const oc_condition *condition, oc_subject subject) {
    int64_t axes = rank_of(subject.value), previous = -1;
    for (int64_t axis = 0; axis < axes; axis++) {
        if (!oc_has_number(condition, axis))
            continue;
        if (previous >= 0 && oc_dim_differs(oc_value_dim(subject.value, previous),
                                            oc_value_dim(subject.value, axis)))
            return true;
        previous = axis;
    }
    return false;
}

static bool long_axes(const oc_condition *condition, oc_subject subject) {
    int64_t count = 0;
    for (int64_t axis = 0; axis < rank_of(subject.value); axis++)
        count += oc_dim_less(oc_dim_of(1), oc_value_dim(subject.value, axis));
    return rank_of(subject.value) >= 0 && oc_has_number(condition, count);
}

static bool elements(const oc_condition *condition, oc_subject subject) {
    int64_t count = 0, axes = rank_of(subject.value);
    return axes >= 0 &&
           oc_dim_is_number(oc_dim_product(oc_type_dims(oc_value_type(subject.value)), axes),
                            &count) &&
           oc_has_number(condition, count);
}

enum { FIXED, NAMED, UNNAMED, UNRANKED };
static const char *const shapes[] = {"fixed", "named", "unnamed", "unranked", NULL};

/* Judges the selected sizes by the least known of them. */
static bool has_shape(const oc_condition *condition, const oc_type *type) {
    int64_t axes = type ? oc_type_rank(type) : OC_UNKNOWN_RANK;
    int worst = axes < 0 ? UNRANKED : FIXED;
    for (int64_t axis = 0; axis < axes && worst != UNNAMED; axis++) {
        oc_dim dim = oc_type_dims(type)[axis];
        if (oc_selects(condition, axis, axes) && !oc_dim_is_number(dim, NULL))
            worst = oc_dim_text(dim) ? NAMED : UNNAMED;
    }
    return oc_has_word(condition, shapes[worst]);
}

static bool shape(const oc_condition *condition, oc_subject subject) {
    return subject.value && has_shape(condition, oc_value_type(subject.value));
}

static bool declared_shape(const oc_condition *condition, oc_subject subject) {
    return subject.value && has_shape(condition, oc_value_declared_type(subject.value));
}

static bool size_name(const oc_condition *condition, oc_subject subject) {
    const oc_type *type = subject.value ? oc_value_declared_type(subject.value) : NULL;
    for (int64_t axis = 0; type && axis < oc_type_rank(type); axis++) {
        const char *text = oc_dim_text(oc_type_dims(type)[axis]);
        if (text && oc_pattern_finds(condition->pattern, text))
            return true;
    }
    return false;
}

static bool uses(const oc_condition *condition, oc_subject subject) {
    return subject.value && oc_has_number(condition, (int64_t)subject.value->use_count);
}

static bool producer(const oc_condition *condition, oc_subject subject) {
    const oc_node *node = subject.value ? subject.value->producer : NULL;
    return node && oc_parts_hold(condition, (oc_subject){subject.census, node});
}

/* Its selector is the position at which the node reads the value. */
static bool reader(const oc_condition *condition, oc_subject subject) {
    for (const oc_use *use = subject.value ? subject.value->first_use : NULL; use; use = use->next)
        if (use->node && use->node != subject.node &&
            oc_selects(condition, (int64_t)use->index, (int64_t)use->node->inputs.count) &&
            oc_parts_hold(condition, (oc_subject){subject.census, use->node}))
            return true;
    return false;
}

const oc_condition_type oc_value_conditions[] = {
    {"given", .is = given},
    {"blank", .is = blank},
    {"name", name, OC_TAKES_PATTERN},
    {"name_clashes", name_clashes, OC_TAKES_RESPELLING},
    {"source", source, OC_TAKES_WORDS, .choices = sources},
    {"is_input", .is = is_input},
    {"is_output", .is = is_output},
    {"foldable", .is = foldable},
    {"storage", storage, OC_TAKES_WORDS, .choices = storages},
    {"has", has, OC_TAKES_NUMBERS, OC_SELECTS_POSITIONS},
    {"has_other_than", has_other_than, OC_TAKES_NUMBERS, OC_SELECTS_POSITIONS},
    {"dtype", dtype, OC_TAKES_WORDS, .allows = is_dtype_name},
    {"kind", kind, OC_TAKES_WORDS, .choices = kinds},
    {"rank", rank, OC_TAKES_NUMBERS},
    {"broadcasts_in_rank", .is = broadcasts_in_rank},
    {"one_for_each_axis", .is = one_for_each_axis},
    {"size", size, OC_TAKES_NUMBERS, OC_SELECTS_POSITIONS},
    {"stretched", stretched, OC_TAKES_FLAG, OC_SELECTS_POSITIONS},
    {"resized", resized, OC_TAKES_FLAG, OC_SELECTS_POSITIONS},
    {"sizes_differ", sizes_differ, OC_TAKES_NUMBERS},
    {"long_axes", long_axes, OC_TAKES_NUMBERS},
    {"elements", elements, OC_TAKES_NUMBERS},
    {"shape", shape, OC_TAKES_WORDS, OC_SELECTS_POSITIONS, .choices = shapes},
    {"declared_shape", declared_shape, OC_TAKES_WORDS, OC_SELECTS_POSITIONS, .choices = shapes},
    {"size_name", size_name, OC_TAKES_PATTERN},
    {"uses", uses, OC_TAKES_NUMBERS},
    {"producer", producer, OC_TAKES_CONDITIONS, .inner = oc_node_conditions},
    {"reader", reader, OC_TAKES_CONDITIONS, OC_SELECTS_POSITIONS, oc_node_conditions},
    {0},
};
