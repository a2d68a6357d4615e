/* Follows an input to the nodes that read it, to learn which values mean something to them. */
#include "base/integer.h"
#include "base/text.h"
#include "ops/op.h"
#include "verify/session.h"

enum { MOST_VALUES_FOLLOWED = 512, MOST_HINTS = 512 };

typedef struct {
    oc_arena *arena;
    oc_hints *hints;
    OC_VECTOR(const oc_value *) queue;
    oc_map seen;
} study;

static void follow(study *s, const oc_value *value) {
    if (value && s->queue.count < MOST_VALUES_FOLLOWED && oc_add_address(s->arena, &s->seen, value))
        OC_PUSH(s->arena, s->queue, value);
}

static void add_number(study *s, int64_t number) {
    for (size_t i = 0; i < s->hints->numbers.count; i++)
        if (s->hints->numbers.items[i] == number)
            return;
    if (s->hints->numbers.count < MOST_HINTS)
        OC_PUSH(s->arena, s->hints->numbers, number);
}

static void add_words(study *s, const oc_string *words, size_t count) {
    for (size_t i = 0; words && i < count && s->hints->words.count < MOST_HINTS; i++)
        OC_PUSH(s->arena, s->hints->words, words[i]);
}

static void note_comparand(study *s, const oc_tensor *constant) {
    if (constant->dtype == OC_STRING)
        add_words(s, oc_tensor_data(constant), (size_t)constant->count);
    else if (oc_dtype_is_numeric(constant->dtype))
        for (int64_t i = 0; i < oc_min(constant->count, MOST_HINTS); i++)
            add_number(s, oc_tensor_int(constant, i));
}

/* The keys of a table that the node looks its input up in. */
static void note_vocabulary(study *s, const oc_node *node) {
    static const char *const names[] = {
        "keys_int64s",      "keys_strings",      "cats_int64s", "cats_strings", "classes_strings",
        "int64_vocabulary", "string_vocabulary", "pool_int64s", "pool_strings", "stopwords"};
    for (size_t i = 0; i < OC_COUNT(names); i++) {
        const oc_attr *attr = oc_node_attr(node, names[i]);
        add_words(s, oc_attr_strings(attr), oc_attr_count(attr));
        for (size_t j = 0; oc_attr_ints(attr) && j < attr->count && j < MOST_HINTS; j++)
            add_number(s, attr->ints[j]);
    }
    const oc_tensor *keys = oc_attr_tensor(oc_node_attr(node, "keys_tensor"), 0);
    if (keys)
        note_comparand(s, keys);
}

/* An open size is at least 2 in all trials but the one at size 1. */
static void note_limit(study *s, oc_dim size) {
    int64_t limit = 2;
    oc_dim_is_number(size, &limit);
    limit = oc_max(limit, 1);
    s->hints->index_limit = s->hints->index_limit ? oc_min(s->hints->index_limit, limit) : limit;
}

static void note_index(study *s, const oc_node *node, size_t index) {
    const oc_value *data = oc_node_input(node, 0), *second = oc_node_input(node, 1);
    const oc_tensor *depth = second ? oc_value_constant(second) : NULL;
    oc_role role = data ? oc_role_of(node, index) : OC_ROLE_NONE;
    if (role == OC_ROLE_HOT_PLACES && depth && depth->count == 1 &&
        oc_dtype_is_numeric(depth->dtype))
        note_limit(s, oc_dim_of(oc_tensor_int(depth, 0)));
    if (role == OC_ROLE_INDICES || role == OC_ROLE_CLASSES)
        note_limit(s, oc_value_dim(data, oc_node_int(node, "axis", role == OC_ROLE_CLASSES)));
    for (int64_t axis = 0; role == OC_ROLE_COORDINATES && axis < oc_value_rank(data); axis++)
        note_limit(s, oc_value_dim(data, axis));
}

static void note_constant_operand(study *s, const oc_node *node, size_t index) {
    const oc_value *other = index < 2 ? oc_node_input(node, 1 - index) : NULL;
    const oc_tensor *constant = other ? oc_value_constant(other) : NULL;
    if (!constant)
        return;
    if (oc_node_has(node, OC_COMPARES))
        note_comparand(s, constant);
    else if (oc_node_is(node, "Sub") && index == 1 && constant->count == 1 &&
             oc_dtype_is_numeric(constant->dtype))
        s->hints->is_mask |= oc_tensor_real(constant, 0) == 1;
}

static bool passes_on(const oc_node *node, size_t index) {
    if (index > 0)
        return oc_node_has(node, OC_MOVES_ALL) || oc_node_is(node, "Where");
    return oc_node_class(node) == OC_MOVEMENT || oc_node_has(node, OC_MOVES_FIRST | OC_CONVERTS);
}

static void study_reader(study *s, const oc_node *node, size_t index) {
    const oc_graph *function = oc_node_function(node);
    if (function && index < function->inputs.count)
        follow(s, function->inputs.items[index]);
    note_index(s, node, index);
    note_constant_operand(s, node, index);
    note_vocabulary(s, node);
    if (oc_node_is(node, "Cast") && oc_node_int(node, "to", 0) == OC_BOOL)
        s->hints->is_mask = true;
    else if (passes_on(node, index))
        for (size_t i = 0; i < node->outputs.count; i++)
            follow(s, node->outputs.items[i]);
}

void oc_study_readers(oc_session *session, oc_feed *feed) {
    feed->hints = (oc_hints){0};
    /* An input's annotation is a premise, whichever of the two makes it. */
    const oc_value *annotated[] = {feed->counterpart, feed->input};
    for (size_t i = 0; i < OC_COUNT(annotated); i++)
        if (oc_datatype_bounds(oc_value_datatype(annotated[i]), &(double){0}, &(double){0}))
            feed->hints.datatype = oc_value_datatype(annotated[i]);
    if (feed->input->initializer || feed->given ||
        oc_dtype_is_float(oc_innermost_type(feed->type)->dtype))
        return;
    OC_FOR_USES(use, feed->input)
        if (feed->type->kind == OC_KIND_TENSOR &&
            oc_role_of(use->node, use->index) >= OC_ROLE_TARGET)
            feed->hints.steered = use;
    study s = {&session->arena, &feed->hints};
    follow(&s, feed->input);
    for (size_t i = 0; i < s.queue.count; i++)
        OC_FOR_USES(use, s.queue.items[i])
            if (use->node)
                study_reader(&s, use->node, use->index);
}
