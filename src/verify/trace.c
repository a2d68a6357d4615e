#include "verify/trace.h"

#include "base/text.h"
#include "verify/agree.h"

enum { MOST_RECORDS = 1 << 18, MOST_CANDIDATES = 512 };
static const int64_t most_kept_elements = 1 << 27;

typedef enum { ORDINARY, ROUNDS, RANDOM, UNKNOWN } role;

typedef struct oc_record {
    const oc_node *node;
    role role;
    oc_datum **inputs;         /* NULL where one is not kept */
    oc_datum **outputs;        /* made up for an unknown node */
    struct oc_past_step *past; /* of a step whose first input is kept */
    uint64_t seed;
    bool is_paired;
} record;

/* The records of one operator, or of one operator and name, in the order they were made. */
typedef struct {
    OC_VECTOR(record *) records;
    size_t first_unpaired;
} queue;

static role role_of(const oc_step *step) {
    if (!step->op)
        return oc_node_function(step->node) ? ORDINARY : UNKNOWN;
    if (oc_op_is_random(step->op, step->node))
        return RANDOM;
    return step->op->flags & OC_OP_STEPS ? ROUNDS : ORDINARY;
}

static queue *queue_for(oc_trace *trace, const oc_node *node, bool by_name) {
    const oc_value *output = oc_node_output(node, 0);
    const char *name = by_name && output ? oc_first_name(output) : "";
    uint64_t key[] = {oc_hash(node->domain, strlen(node->domain), 0),
                      oc_hash(node->op_type, strlen(node->op_type), 0),
                      oc_hash(name, strlen(name), by_name)};
    void **slot = oc_map_slot(trace->arena, &trace->queues, key, sizeof key);
    if (!*slot)
        *slot = OC_NEW(trace->arena, queue);
    return *slot;
}

/* A stored constant is never handed over, so that a changed threshold or scale still shows. */
static bool is_computed_float(const oc_step *step, size_t index) {
    const oc_value *value = oc_node_input(step->node, index);
    const oc_tensor *tensor = step->inputs[index] ? oc_datum_tensor(step->inputs[index]) : NULL;
    return tensor && oc_dtype_is_float(tensor->dtype) && !value->initializer &&
           !(value->producer && oc_node_is(value->producer, "Constant"));
}

static bool rounds_computed_floats(const oc_step *step, role kind) {
    return kind == ROUNDS && step->node->inputs.count > 0 && is_computed_float(step, 0);
}

static bool is_fixed(const oc_type *type) {
    return type && type->kind == OC_KIND_TENSOR && type->dtype && oc_type_element_count(type) >= 0;
}

static bool make_up_outputs(oc_trace *trace, record *made, oc_error *error) {
    const oc_node *node = made->node;
    if (oc_node_subgraph(node, 0) || oc_node_has_reference(node))
        return oc_fail(error, OC_ERROR_UNSUPPORTED,
                       "the operator is unknown, and its attributes cannot be compared");
    for (size_t i = 0; i < node->outputs.count; i++) {
        const oc_value *output = node->outputs.items[i];
        if (!output)
            continue;
        const oc_type *type = oc_scope_evaluate(trace->scope, oc_value_type(output));
        if (!is_fixed(type))
            type = oc_scope_evaluate(trace->scope, output->label.declared);
        if (!is_fixed(type))
            return oc_fail(error, OC_ERROR_UNSUPPORTED,
                           "the operator is unknown, and so is the type or shape of '%s'",
                           output->label.name);
        uint64_t which[] = {trace->records.count, i};
        made->outputs[i] = oc_make_datum(type, oc_hash(which, sizeof which, made->seed), error);
        if (!made->outputs[i])
            return false;
        trace->kept_elements += oc_datum_elements(made->outputs[i]);
    }
    return true;
}

static void give_outputs(const record *from, oc_step *step) {
    for (size_t i = 0; i < step->node->outputs.count; i++)
        if (step->node->outputs.items[i])
            step->outputs[i] = oc_datum_retain(from->outputs[i]);
    step->is_done = true;
}

static record *add_record(oc_trace *trace, const oc_step *step, role kind) {
    oc_arena *arena = trace->arena;
    record *made = OC_NEW(arena, record);
    *made = (record){step->node, .role = kind, .seed = step->seed};
    made->inputs = OC_NEW_ARRAY(arena, oc_datum *, step->node->inputs.count);
    made->outputs = OC_NEW_ARRAY(arena, oc_datum *, step->node->outputs.count);
    OC_PUSH(arena, trace->records, made);
    for (int by_name = 0; by_name <= 1; by_name++) {
        queue *q = queue_for(trace, step->node, by_name);
        OC_PUSH(arena, q->records, made);
    }
    return made;
}

bool oc_trace_record(oc_trace *trace, oc_step *step, oc_error *error) {
    role kind = role_of(step);
    size_t input_count = step->node->inputs.count;
    bool is_needed = kind > ROUNDS;
    for (size_t i = 0; kind == ROUNDS && i < input_count; i++)
        is_needed |= is_computed_float(step, i);
    if (!is_needed)
        return true;
    if (trace->records.count == MOST_RECORDS || trace->kept_elements > most_kept_elements)
        return kind == ROUNDS || oc_fail(error, OC_ERROR_LIMIT,
                                         "there is too much to keep of random and unknown nodes");
    record *made = add_record(trace, step, kind);
    trace->has_draws |= kind == RANDOM;
    for (size_t i = 0; i < input_count; i++) {
        if (step->inputs[i] && (kind == UNKNOWN || is_computed_float(step, i))) {
            made->inputs[i] = oc_datum_retain(step->inputs[i]);
            trace->kept_elements += oc_datum_elements(made->inputs[i]);
        }
    }
    if (rounds_computed_floats(step, kind))
        made->past = oc_note_step(&trace->steps, step);
    if (kind != UNKNOWN)
        return true;
    if (!make_up_outputs(trace, made, error))
        return false;
    give_outputs(made, step);
    return true;
}

bool oc_same_operation(const oc_node *was, const oc_node *is, oc_error *how) {
    if (was->schema ? was->schema != is->schema : was->opset != is->opset)
        return oc_fail(how, OC_ERROR_UNSUPPORTED, "its version has changed");
    for (size_t i = 0; i < was->attrs.count + is->attrs.count; i++) {
        bool is_old = i < was->attrs.count;
        const char *name =
            is_old ? was->attrs.items[i]->name : is->attrs.items[i - was->attrs.count]->name;
        if (!oc_attr_equal(oc_node_attr(was, name), oc_node_attr(is, name)))
            return oc_fail(how, OC_ERROR_MODEL, "its attribute '%s' has changed", name);
    }
    for (size_t i = 0; i < is->outputs.count; i++)
        if (is->outputs.items[i] && !oc_node_output(was, i))
            return oc_fail(how, OC_ERROR_MODEL, "it has gained an output");
    return true;
}

static bool matches(const oc_trace *trace, const record *was, const oc_step *step, oc_error *how) {
    const oc_node *node = step->node;
    if (was->role == UNKNOWN && !oc_same_operation(was->node, node, how))
        return false;
    if (was->role == RANDOM &&
        !oc_attr_equal(oc_node_attr(was->node, "seed"), oc_node_attr(node, "seed")))
        return false;
    for (size_t i = 0; i < was->node->inputs.count || i < node->inputs.count; i++) {
        const oc_datum *want = i < was->node->inputs.count ? was->inputs[i] : NULL;
        const oc_datum *got = i < node->inputs.count ? step->inputs[i] : NULL;
        oc_difference difference = {.is_hasty = was->role != UNKNOWN};
        if ((want || was->role == UNKNOWN) && !oc_agree(trace->session, want, got, &difference))
            return oc_fail(how, OC_ERROR_MODEL, "its input %zu %s", i, difference.how.message);
    }
    return true;
}

/* `how` tells why the first candidate is no match. Only a node that rounds may be met twice. */
static record *find_match(oc_trace *trace, const oc_step *step, role kind, oc_error *how) {
    oc_error later;
    for (int by_name = 1; by_name >= 0; by_name--) {
        queue *q = queue_for(trace, step->node, by_name);
        size_t count = q->records.count;
        while (q->first_unpaired < count && q->records.items[q->first_unpaired]->is_paired)
            q->first_unpaired++;
        for (size_t i = 0; i < count && i < MOST_CANDIDATES; i++) {
            record *candidate = q->records.items[(q->first_unpaired + i) % count];
            if (candidate->role != kind || (candidate->is_paired && kind != ROUNDS))
                continue;
            if (matches(trace, candidate, step, how))
                return candidate;
            how = &later;
        }
    }
    return NULL;
}

bool oc_trace_replay(oc_trace *trace, oc_step *step, oc_error *error) {
    role kind = role_of(step);
    if (kind == ORDINARY)
        return true;
    oc_error how = {OC_ERROR_UNSUPPORTED, "the original has no such node"};
    record *match = find_match(trace, step, kind, &how);
    if (!match) {
        if (rounds_computed_floats(step, kind))
            oc_follow_step(&trace->steps, step);
        /* A draw that the original did not make must not repeat one that it did. */
        if (kind == RANDOM && !oc_node_attr(step->node, "seed"))
            step->seed = ~step->seed;
        if (oc_is_sliced(trace->steps.slicing))
            how = (oc_error){OC_ERROR_UNSUPPORTED, "so is what it does at another batch size"};
        return kind != UNKNOWN ||
               oc_fail(error, how.status, "the operator is unknown, and %s", how.message);
    }
    match->is_paired = true;
    if (match->past)
        oc_pair_steps(&trace->steps, match->past, step);
    step->seed = match->seed;
    if (kind == UNKNOWN) {
        give_outputs(match, step);
        oc_add_caveat(trace->session, "the unknown operator %s%s%s was given made-up results",
                      step->node->domain, *step->node->domain ? "." : "", step->node->op_type);
        return true;
    }
    for (size_t i = 0; i < match->node->inputs.count; i++) {
        if (match->inputs[i]) {
            oc_datum_release(step->inputs[i]);
            step->inputs[i] = oc_datum_retain(match->inputs[i]);
        }
    }
    return true;
}

const char *oc_trace_skipped_unknown(const oc_trace *trace) {
    for (size_t i = 0; i < trace->records.count; i++) {
        const record *was = trace->records.items[i];
        if (was->role == UNKNOWN && !was->is_paired)
            return oc_node_describe(was->node);
    }
    return NULL;
}

void oc_trace_release(oc_trace *trace) {
    oc_release_steps(&trace->steps);
    for (size_t i = 0; i < trace->records.count; i++) {
        const record *was = trace->records.items[i];
        for (size_t j = 0; j < was->node->inputs.count; j++)
            oc_datum_release(was->inputs[j]);
        for (size_t j = 0; j < was->node->outputs.count; j++)
            oc_datum_release(was->outputs[j]);
    }
}
