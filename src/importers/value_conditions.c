/* Conditions on a value. Only `blank` can hold for one that is omitted. */
#include "importers/condition.h"
#include "io/save.h"
#include "onnxclean/quantizer.h"

#include <math.h>

static bool given(oc_subject subject) {
    return subject.value;
}

static bool blank(oc_subject subject) {
    return subject.is_listed && !subject.value;
}

static bool name(const oc_condition *condition, oc_subject subject) {
    return oc_pattern_finds(condition->pattern, oc_value_name(subject.value));
}

static bool name_clashes(const oc_condition *condition, oc_subject subject) {
    return oc_name_clashes(subject.census, &condition->respelling, OC_VALUE_NAMES,
                           oc_value_name(subject.value));
}

enum { INPUT, INITIALIZER, CONSTANT_NODE, COMPUTED };
static const char *const sources[] = {"input", "initializer", "constant_node", "computed", NULL};

static const char *source(oc_subject subject) {
    const oc_value *value = subject.value;
    if (!value->producer)
        return sources[value->initializer ? INITIALIZER : INPUT];
    return sources[oc_node_is(value->producer, "Constant") ? CONSTANT_NODE : COMPUTED];
}

static bool is_input(oc_subject subject) {
    return subject.value->is_input && !subject.value->graph->owner;
}

static bool is_output(oc_subject subject) {
    OC_FOR_USES(use, subject.value)
        if (!use->node && !use->graph->owner)
            return true;
    return false;
}

static bool makes_all_outputs(const oc_node *node) {
    bool are_same = node->outputs.count == node->graph->outputs.count;
    for (size_t i = 0; are_same && i < node->outputs.count; i++)
        are_same = oc_node_output(node, i) == oc_graph_output(node->graph, i);
    return are_same;
}

enum { AS_INPUT, AS_INITIALIZER, TWICE, WITH_SIBLINGS, ALONE };
static const char *const returns[] = {"input",         "initializer", "twice",
                                      "with_siblings", "alone",       NULL};

/* How it comes to be an output of the model. */
static const char *returned(oc_subject subject) {
    const oc_node *node = subject.value->producer;
    size_t times = 0;
    OC_FOR_USES(use, subject.value)
        times += !use->node && !use->graph->owner;
    if (times == 0)
        return NULL;
    if (!node)
        return returns[subject.value->initializer ? AS_INITIALIZER : AS_INPUT];
    if (times > 1)
        return returns[TWICE];
    return returns[node->outputs.count > 1 && !makes_all_outputs(node) ? WITH_SIBLINGS : ALONE];
}

/* How many of the node's first inputs give this result its elements. */
static size_t count_origins(const oc_node *node, const oc_value *result) {
    static const char *const joining[] = {"Add", "Clip", "Concat", "Div", "Max",   "Min", "Mod",
                                          "Mul", "Pow",  "Range",  "Sub", "Where", NULL};
    static const char *const fresh[] = {"ArgMax", "ArgMin", "CastLike", "NonZero", NULL};
    if (oc_node_is_any(node, fresh) ||
        (oc_node_is(node, "TopK") && result != oc_node_output(node, 0)))
        return 0;
    return oc_node_is_any(node, joining) ? node->inputs.count : 1;
}

/* Whether one of these operators makes it, or what it is computed from in its own element type. */
static bool comes_from(const oc_condition *condition, oc_subject subject) {
    oc_arena arena = {0};
    oc_map seen = {0};
    OC_VECTOR(const oc_value *) pending = {0};
    OC_PUSH(&arena, pending, subject.value);
    bool is_found = false;
    while (pending.count > 0 && !is_found) {
        const oc_value *value = pending.items[--pending.count];
        const oc_node *node = value->producer;
        is_found = node && oc_has_word(condition, node->op_type);
        for (size_t i = node ? count_origins(node, value) : 0; i-- > 0;) {
            const oc_value *origin = oc_node_input(node, i);
            if (origin && oc_value_dtype(origin) == oc_value_dtype(value) &&
                oc_add_address(&arena, &seen, origin))
                OC_PUSH(&arena, pending, origin);
        }
    }
    oc_arena_clear(&arena);
    return is_found;
}

/* Importers take the default of an input for its value. */
static const oc_tensor *contents(const oc_value *value) {
    return value->initializer ? value->initializer : oc_value_constant(value);
}

static bool foldable(oc_subject subject) {
    return contents(subject.value);
}

static bool ascending(oc_subject subject) {
    const oc_tensor *tensor = contents(subject.value);
    bool rises = tensor && oc_dtype_is_numeric(tensor->dtype);
    for (int64_t i = 1; rises && i < tensor->count; i++)
        rises = oc_tensor_real(tensor, i - 1) < oc_tensor_real(tensor, i);
    return rises;
}

static bool fixed_point(oc_subject subject) {
    return oc_is_fixed_point(subject.value);
}

static bool has_fraction(const oc_tensor *tensor) {
    for (int64_t i = 0; i < tensor->count; i++)
        if (oc_tensor_real(tensor, i) != floor(oc_tensor_real(tensor, i)))
            return true;
    return false;
}

static bool is_whole(const oc_value *value, int depth) {
    static const char *const rounding[] = {"Ceil", "Floor", "Round", "Sign", NULL};
    static const char *const keeping[] = {"Abs", "Add", "Cast",      "Clip", "Max",   "Min", "Mod",
                                          "Mul", "Neg", "ReduceSum", "Sub",  "Where", NULL};
    const oc_node *node = value->producer;
    if (!oc_dtype_is_float(oc_value_dtype(value)) || (node && oc_node_is_any(node, rounding)))
        return true;
    if (contents(value))
        return !has_fraction(contents(value));
    if (!node || depth == 0 || !(oc_node_is_any(node, keeping) || oc_only_copies(node)))
        return false;
    OC_FOR_INPUTS(input, node)
        if (!is_whole(input, depth - 1))
            return false;
    return true;
}

static bool whole(oc_subject subject) {
    enum { DEEPEST = 8 };
    return is_whole(subject.value, DEEPEST);
}

static const char *const storages[] = {
    [OC_STORED_RAW] = "raw",
    [OC_STORED_TYPED] = "typed",
    [OC_STORED_EXTERNAL] = "external",
    [OC_STORED_SPARSE] = "sparse",
    NULL,
};

static const char *storage(oc_subject subject) {
    const oc_node *node = subject.value->producer;
    const oc_tensor *tensor = oc_node_is(node, "Constant")
                                  ? oc_attr_tensor(oc_node_attr_at(node, 0), 0)
                                  : subject.value->initializer;
    bool is_plain = subject.census->model->has_plain_storage;
    return tensor ? storages[oc_tensor_storage(tensor, is_plain)] : NULL;
}

static bool has(const oc_condition *condition, oc_subject subject) {
    const oc_tensor *tensor = contents(subject.value);
    for (int64_t i = 0; tensor && oc_dtype_is_numeric(tensor->dtype) && i < tensor->count; i++)
        if (oc_selects(condition, i, tensor->count) &&
            oc_seeks_number(condition, oc_tensor_real(tensor, i)))
            return true;
    return false;
}

static bool is_dtype_name(const char *word) {
    return oc_dtype_from_name(word) != OC_UNDEFINED;
}

static const char *dtype(oc_subject subject) {
    return oc_dtype_name(oc_value_dtype(subject.value));
}

static const char *const kinds[] = {
    [OC_KIND_UNKNOWN] = "unknown",   [OC_KIND_TENSOR] = "tensor",
    [OC_KIND_SEQUENCE] = "sequence", [OC_KIND_MAP] = "map",
    [OC_KIND_OPTIONAL] = "optional", [OC_KIND_SPARSE_TENSOR] = "sparse_tensor",
    [OC_KIND_OPAQUE] = "opaque",     NULL,
};

static const char *kind(oc_subject subject) {
    return kinds[oc_type_kind(oc_value_type(subject.value))];
}

static int64_t rank_of(const oc_value *value) {
    return value ? oc_value_rank(value) : OC_UNKNOWN_RANK;
}

static int64_t rank(oc_subject subject) {
    return oc_value_rank(subject.value);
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
            oc_seeks_number(condition, (double)number))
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
        if (!oc_seeks_number(condition, (double)axis))
            continue;
        if (previous >= 0 && oc_dim_differs(oc_value_dim(subject.value, previous),
                                            oc_value_dim(subject.value, axis)))
            return true;
        previous = axis;
    }
    return false;
}

static int64_t long_axes(oc_subject subject) {
    int64_t count = 0;
    for (int64_t axis = 0; axis < rank_of(subject.value); axis++)
        count += oc_dim_less(oc_dim_of(1), oc_value_dim(subject.value, axis));
    return rank_of(subject.value) >= 0 ? count : -1;
}

static int64_t elements(oc_subject subject) {
    const oc_type *type = oc_value_type(subject.value);
    int64_t count = -1;
    return type->rank >= 0 && oc_dim_is_number(oc_dim_product(type->dims, type->rank), &count)
               ? count
               : -1;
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
    return has_shape(condition, oc_value_type(subject.value));
}

static bool declared_shape(const oc_condition *condition, oc_subject subject) {
    return has_shape(condition, oc_value_declared_type(subject.value));
}

static bool size_name(const oc_condition *condition, oc_subject subject) {
    const oc_type *type = oc_value_declared_type(subject.value);
    for (int64_t axis = 0; type && axis < oc_type_rank(type); axis++) {
        const char *text = oc_dim_text(oc_type_dims(type)[axis]);
        if (text && oc_pattern_finds(condition->pattern, text))
            return true;
    }
    return false;
}

static int64_t uses(oc_subject subject) {
    return (int64_t)subject.value->use_count;
}

static bool producer(const oc_condition *condition, oc_subject subject) {
    const oc_node *node = subject.value->producer;
    return node && oc_parts_hold_at(condition, subject.census, node);
}

/* Its selector is the position at which the node reads the value. */
static bool reader(const oc_condition *condition, oc_subject subject) {
    OC_FOR_USES(use, subject.value)
        if (use->node && use->node != subject.node &&
            oc_selects(condition, (int64_t)use->index, (int64_t)use->node->inputs.count) &&
            oc_parts_hold_at(condition, subject.census, use->node))
            return true;
    return false;
}

const oc_condition_type oc_value_conditions[] = {
    {"given", .is = given},
    {"blank", .is = blank, .suits_omitted = true},
    {"name", name, OC_TAKES_PATTERN},
    {"name_clashes", name_clashes, OC_TAKES_RESPELLING},
    {"source", .word = source, .takes = OC_TAKES_WORDS, .choices = sources},
    {"is_input", .is = is_input},
    {"is_output", .is = is_output},
    {"returned", .word = returned, .takes = OC_TAKES_WORDS, .choices = returns},
    {"comes_from", comes_from, OC_TAKES_WORDS, .names_operators = true},
    {"foldable", .is = foldable},
    {"fixed_point", .is = fixed_point},
    {"whole", .is = whole},
    {"storage", .word = storage, .takes = OC_TAKES_WORDS, .choices = storages},
    {"has", has, OC_TAKES_NUMBERS, OC_SELECTS_POSITIONS},
    {"has_other_than", has, OC_TAKES_NUMBERS, OC_SELECTS_POSITIONS, .seeks_others = true},
    {"ascending", .is = ascending},
    {"dtype", .word = dtype, .takes = OC_TAKES_WORDS, .allows = is_dtype_name},
    {"kind", .word = kind, .takes = OC_TAKES_WORDS, .choices = kinds},
    {"rank", .number = rank, .takes = OC_TAKES_NUMBERS},
    {"broadcasts_in_rank", .is = broadcasts_in_rank},
    {"one_for_each_axis", .is = one_for_each_axis},
    {"size", size, OC_TAKES_NUMBERS, OC_SELECTS_POSITIONS},
    {"stretched", stretched, OC_TAKES_FLAG, OC_SELECTS_POSITIONS},
    {"resized", resized, OC_TAKES_FLAG, OC_SELECTS_POSITIONS},
    {"sizes_differ", sizes_differ, OC_TAKES_NUMBERS},
    {"long_axes", .number = long_axes, .takes = OC_TAKES_NUMBERS},
    {"elements", .number = elements, .takes = OC_TAKES_NUMBERS},
    {"shape", shape, OC_TAKES_WORDS, OC_SELECTS_POSITIONS, .choices = shapes},
    {"declared_shape", declared_shape, OC_TAKES_WORDS, OC_SELECTS_POSITIONS, .choices = shapes},
    {"size_name", size_name, OC_TAKES_PATTERN},
    {"uses", .number = uses, .takes = OC_TAKES_NUMBERS},
    {"producer", producer, OC_TAKES_CONDITIONS, .inner = oc_node_conditions},
    {"reader", reader, OC_TAKES_CONDITIONS, OC_SELECTS_POSITIONS, oc_node_conditions},
    {0},
};
