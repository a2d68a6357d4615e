/* Drives the shape rules over a graph, its subgraphs and its functions. */
#include "infer/infer.h"

#include "ir/schema/conform.h"
#include "ir/schema/onnxruntime.h"
#include "ops/call.h"

typedef struct {
    oc_driver driver; /* first, so that a call leads back here */
    oc_model *model;
    const oc_frame *frame;
    uint64_t salt;      /* tells the anonymous sizes of one call of a function from another's */
    int64_t calls_left; /* calls within calls can multiply without bound */
} inference;

static void infer_node(inference *in, oc_node *node);

static bool same_elements(const oc_dim *a, const oc_dim *b, int64_t count) {
    for (int64_t i = 0; a && b && i < count; i++)
        if (!oc_dim_identical(a[i], b[i]))
            return false;
    return !a == !b;
}

static bool same_facts(const oc_facts *a, const oc_facts *b) {
    if (!oc_type_identical(a->type, b->type))
        return false;
    if (a->constant || b->constant)
        return a->constant && b->constant && oc_tensor_equal(a->constant, b->constant);
    return same_elements(a->elements, b->elements, oc_type_element_count(a->type));
}

static oc_dim symbol_for(const inference *in, const oc_value *value, int64_t axis, oc_dim claim) {
    uint64_t key = in->salt + ((uint64_t)value->id << 32) + (uint64_t)axis;
    return oc_dim_anonymous(in->model->dims, key,
                            oc_dim_is_placeholder(claim) ? oc_dim_unknown() : claim);
}

/* Each unknown size becomes a symbol of its own, so that it can be followed from here on. */
static const oc_type *with_symbols(const inference *in, oc_arena *arena, const oc_value *value,
                                   const oc_type *type) {
    if (type->kind != OC_KIND_TENSOR)
        return type;
    oc_type *named = oc_type_new_tensor(arena, type->dtype, type->rank, type->dims);
    for (int64_t axis = 0; axis < type->rank; axis++)
        if (oc_dim_is_unknown(type->dims[axis]))
            ((oc_dim *)named->dims)[axis] = symbol_for(in, value, axis, oc_dim_unknown());
    return named;
}

/* Copies `facts`, which may lie in scratch memory. */
static void learn(inference *in, oc_arena *scratch, oc_value *value, oc_facts facts) {
    facts.type = with_symbols(in, scratch, value, facts.type);
    if (same_facts(&value->facts, &facts))
        return;
    oc_arena *arena = &in->model->arena;
    facts.type = oc_type_map(arena, facts.type, NULL, NULL);
    facts.constant = oc_tensor_retain(facts.constant);
    if (facts.elements)
        facts.elements =
            OC_COPY_ARRAY(arena, oc_dim, facts.elements, oc_type_element_count(facts.type));
    oc_tensor_release(value->facts.constant);
    value->facts = facts;
    oc_value_invalidate_readers(value);
}

/* What a function's body declares may have been written for just one of its calls. */
static const oc_type *hint_of(const oc_value *value) {
    bool is_usable = value->label.declared && !oc_graph_root(value->graph)->function;
    return is_usable ? value->label.declared : &oc_unknown_type;
}

/* Runtimes hold the inputs of a model to their numbers. They check no name and no other value. */
static bool is_enforced(const oc_value *value, oc_dim declared) {
    return value->is_input && !value->graph->owner && oc_dim_is_number(declared, NULL);
}

static oc_dim if_enforced(void *value, oc_dim declared) {
    return is_enforced(value, declared) ? declared : oc_dim_unknown();
}

static bool is_declared_fixed(const oc_type *type) {
    for (int64_t axis = 0; axis < type->rank; axis++)
        if (!oc_dim_is_number(oc_dim_as_declared(type->dims[axis]), NULL))
            return false;
    return type->rank != OC_UNKNOWN_RANK;
}

/* A result of fixed shape from an input of open shape was most likely traced with one input. */
static bool looks_traced(const oc_value *value, const oc_type *hint) {
    const oc_node *node = value->producer;
    for (size_t i = 0; node && is_declared_fixed(hint) && i < node->inputs.count; i++) {
        const oc_value *input = oc_node_input(node, i);
        if (input && oc_value_rank(input) > 0 && !is_declared_fixed(input->facts.type))
            return true;
    }
    return false;
}

/* With nothing to infer from, the declared element type and rank are believed. A size that nothing
 * enforces becomes a symbol of its own, which only remembers how it was declared. */
static oc_facts facts_from_hint(const inference *in, oc_arena *arena, oc_value *value) {
    const oc_type *hint = hint_of(value);
    const oc_type *type = oc_type_map(arena, hint, if_enforced, value);
    bool is_credible = !looks_traced(value, hint);
    for (int64_t axis = 0; is_credible && axis < type->rank; axis++)
        if (oc_dim_is_unknown(type->dims[axis]))
            ((oc_dim *)type->dims)[axis] = symbol_for(in, value, axis, hint->dims[axis]);
    return (oc_facts){type};
}

/* Where a rule finds no element type or rank, a hint's are believed. Its sizes are not: they are
 * often those of the one input that the model was traced with. */
static const oc_type *with_hint(oc_arena *arena, const oc_type *type, const oc_type *hint) {
    if (hint->kind != OC_KIND_TENSOR || (type->dtype && type->rank != OC_UNKNOWN_RANK) ||
        oc_type_conflicts(type, hint))
        return type;
    oc_dtype dtype = type->dtype ? type->dtype : hint->dtype;
    return type->rank == OC_UNKNOWN_RANK ? oc_type_new_tensor(arena, dtype, hint->rank, NULL)
                                         : oc_type_new_tensor(arena, dtype, type->rank, type->dims);
}

static void infer_nodes(inference *in, const oc_graph *graph) {
    OC_FOR_NODES(node, graph)
        infer_node(in, node);
}

static void infer_as_declared(inference *in, const oc_graph *graph) {
    oc_arena arena = {0};
    for (size_t i = 0; i < graph->inputs.count; i++) {
        oc_value *input = graph->inputs.items[i];
        if (!oc_value_is_stored_constant(input))
            learn(in, &arena, input, facts_from_hint(in, &arena, input));
    }
    oc_arena_clear(&arena);
    infer_nodes(in, graph);
}

static bool infer_subgraph(oc_call *call, oc_graph *graph, const oc_type *const *inputs,
                           oc_facts *outputs) {
    inference *in = (inference *)call->driver;
    for (size_t i = 0; i < graph->inputs.count; i++) {
        oc_value *input = graph->inputs.items[i];
        learn(in, call->arena, input,
              (oc_facts){with_hint(call->arena, inputs[i], hint_of(input))});
    }
    infer_nodes(in, graph);
    for (size_t i = 0; i < graph->outputs.count; i++)
        outputs[i] = oc_graph_output(graph, i)->facts;
    return true;
}

/* A function's input that the caller leaves out has no facts at all. */
static bool is_passed(const inference *in, const oc_value *value) {
    const oc_frame *frame = in->frame;
    while (value && frame && value->is_input && value->graph->function) {
        size_t index = 0;
        while (value->graph->inputs.items[index] != value)
            index++;
        value = oc_node_input(frame->caller, index);
        frame = frame->outer;
    }
    return value != NULL;
}

oc_operand oc_operand_of(const oc_value *value) {
    const oc_tensor *constant = value->facts.constant;
    bool is_small = constant && constant->count <= OC_SMALL_CONSTANT;
    oc_error ignored;
    return (oc_operand){value->facts.type,
                        is_small ? oc_tensor_new_converted(constant, constant->dtype, &ignored)
                                 : NULL,
                        oc_value_elements(value)};
}

/* onnxruntime's kernels take more than its schemas and our rules do. So where one of its operators
 * is refused, this returns false, and the node is to be taken as a foreign one. */
static bool apply_rule(inference *in, oc_arena *arena, oc_node *node, const oc_operator *op) {
    enum { LARGEST_TENSOR = 1 << 20, MOST_WORK = 1 << 22 };
    in->driver.budget = (oc_budget){LARGEST_TENSOR, .work_limit = MOST_WORK};
    oc_error error;
    oc_call call = {.arena = arena, .error = &error, .frame = in->frame, .driver = &in->driver};
    oc_call_begin(&call, node, op);
    for (size_t i = 0; i < call.input_count; i++)
        if (is_passed(in, oc_node_input(node, i)))
            call.inputs[i] = oc_operand_of(oc_node_input(node, i));

    /* Within a pass, a node is inferred before the validator has seen it. */
    bool ok = oc_node_fits_operator(node, &error) && oc_call_infer(&call);
    if (!ok && oc_schema_is_of_onnxruntime(node->schema)) {
        oc_call_end(&call);
        return false;
    }
    if (ok)
        oc_infer_values(&call);
    else if (error.status == OC_ERROR_MODEL)
        node->conflict = oc_arena_string(&in->model->arena, error.message);

    /* Were the results of a kept node known, its readers would be folded and leave it unused. */
    bool has_values = ok && !node->is_kept;
    for (size_t i = 0; i < call.output_count; i++) {
        oc_value *value = node->outputs.items[i];
        const oc_operand *output = &call.outputs[i];
        if (!value)
            continue;
        oc_facts facts = {output->type, has_values ? output->tensor : NULL,
                          has_values ? output->elements : NULL};
        if (!ok && facts.type->kind == OC_KIND_TENSOR)
            facts.type = oc_type_new_tensor(arena, facts.type->dtype, OC_UNKNOWN_RANK, NULL);
        else if (ok && !oc_node_subgraph(node, 0))
            facts.type = with_hint(arena, facts.type, hint_of(value));
        learn(in, arena, value, facts);
    }
    oc_call_end(&call);
    return true;
}

static void forget_graph(const oc_graph *graph) {
    graph->model->inferred_revision = 0;
    for (size_t i = 0; i < graph->inputs.count; i++)
        oc_value_forget_facts(graph->inputs.items[i]);
    OC_FOR_NODES(node, graph) {
        node->is_inferred = false;
        node->conflict = NULL;
        for (size_t i = 0; i < node->outputs.count; i++)
            if (node->outputs.items[i])
                oc_value_forget_facts(node->outputs.items[i]);
        for (size_t i = 0; oc_node_subgraph(node, i); i++)
            forget_graph(oc_node_subgraph(node, i));
    }
}

/* The body is inferred for this call, and then forgets it: passes must see only what holds for
 * every call. */
static void infer_call(inference *in, oc_arena *arena, oc_node *node, const oc_graph *body) {
    inference inner = *in;
    inner.frame = &(oc_frame){node, in->frame};
    inner.salt = oc_hash(&node->id, sizeof node->id, in->salt);
    inner.calls_left--;

    forget_graph(body);
    for (size_t i = 0; i < body->inputs.count; i++)
        if (oc_node_input(node, i))
            learn(&inner, arena, body->inputs.items[i], oc_node_input(node, i)->facts);
    infer_nodes(&inner, body);
    in->calls_left = inner.calls_left;

    OC_FOR_NODES(part, body)
        if (part->conflict && !node->conflict)
            node->conflict = oc_arena_format(&in->model->arena, "%s: %s", oc_node_describe(part),
                                             part->conflict);
    for (size_t i = 0; i < node->outputs.count; i++) {
        const oc_value *result = oc_graph_output(body, i);
        oc_value *output = node->outputs.items[i];
        if (!output)
            continue;
        oc_facts facts = result ? result->facts : (oc_facts){&oc_unknown_type};
        if (facts.type->kind == OC_KIND_UNKNOWN)
            facts = facts_from_hint(in, arena, output);
        learn(in, arena, output, node->is_kept ? (oc_facts){facts.type} : facts);
    }
    forget_graph(body);
}

static void take_hints(inference *in, oc_arena *arena, const oc_node *node) {
    for (size_t i = 0; oc_node_subgraph(node, i); i++)
        infer_as_declared(in, oc_node_subgraph(node, i));
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i])
            learn(in, arena, node->outputs.items[i],
                  facts_from_hint(in, arena, node->outputs.items[i]));
}

static void infer_node(inference *in, oc_node *node) {
    if (node->is_inferred)
        return;
    oc_arena arena = {0};
    const oc_operator *op = oc_op_of(node);
    const oc_graph *body = oc_node_function(node);
    bool knows_attributes = in->frame || !oc_node_has_reference(node);
    node->conflict = NULL;
    if (body && in->calls_left > 0 && knows_attributes)
        infer_call(in, &arena, node, body);
    else if (!op || !knows_attributes || !apply_rule(in, &arena, node, op))
        take_hints(in, &arena, node);
    node->is_inferred = true;
    oc_arena_clear(&arena);
}

static inference begin(oc_model *model) {
    enum { MOST_CALLS = 100000 };
    return (inference){{.infer_graph = infer_subgraph, .refuses_open_outcomes = true},
                       model,
                       .calls_left = MOST_CALLS};
}

void oc_infer_node(oc_node *node) {
    inference in = begin(node->graph->model);
    infer_node(&in, node);
}

static size_t infer_onwards(oc_node *node, oc_value *value, oc_facts facts) {
    inference in = begin(node->graph->model);
    in.model->inferred_revision = 0;
    value->facts = facts;
    oc_value_invalidate_readers(value);
    size_t conflicts = 0;
    for (; node; node = node->next) {
        infer_node(&in, node);
        for (size_t i = 0; node->conflict && i < node->outputs.count; i++)
            conflicts += node->outputs.items[i] && node->outputs.items[i]->use_count > 0;
    }
    return conflicts;
}

size_t oc_count_conflicts_if(oc_node *node, oc_value *value, oc_tensor *tensor) {
    oc_facts actual = value->facts;
    size_t conflicts = infer_onwards(node, value, (oc_facts){actual.type, tensor});
    size_t in_any_case = infer_onwards(node, value, actual);
    return conflicts > in_any_case ? conflicts - in_any_case : 0;
}

static void invalidate_calls(oc_model *model) {
    OC_FOR_ALL_NODES(node, model)
        if (oc_node_function(node))
            oc_node_invalidate(node);
    model->has_stale_calls = false;
}

void oc_infer_model(oc_model *model) {
    if (model->inferred_revision == model->revision)
        return;
    model->inferred_revision = model->revision;
    if (model->has_stale_calls)
        invalidate_calls(model);
    inference in = begin(model);
    for (size_t i = 0; i < model->roots.count; i++)
        infer_as_declared(&in, model->roots.items[i]);
}

/* A conflict in a subgraph is no error: it may lie in a branch that these inputs never take. */
bool oc_model_infer(oc_model *model, oc_error *error) {
    oc_infer_model(model);
    OC_FOR_NODES(node, oc_model_graph(model))
        if (node->conflict)
            return oc_fail(error, OC_ERROR_MODEL, "%s: %s", oc_node_describe(node), node->conflict);
    return true;
}
