/* Value numbering: equal constants are one class, and so are the results of equal nodes. */
#include "base/text.h"
#include "onnxclean/execute.h"
#include "ops/op.h"
#include "verify/pairing/pairing.h"

const oc_tensor *oc_stored_constant(const oc_pairing *p, int side, const oc_value *value) {
    bool is_fed = side ? p->members[value->id].has_partner : p->pairs[value->id].partner != NULL;
    return value->is_input && is_fed && !value->graph->owner ? NULL : oc_stored_tensor(value);
}

/* Since opset 9, no version of an operator with a subgraph has changed more than its types. */
static int64_t meaning_of(const oc_node *node) {
    if (oc_node_function(node))
        return 0;
    if (!node->schema)
        return node->opset;
    return oc_node_subgraph(node, 0) ? oc_node_is(node, "Scan") && node->opset < 9
                                     : node->schema->version;
}

bool oc_same_operation(const oc_node *a, const oc_node *b) {
    bool is_same = oc_same(a->op_type, b->op_type) && meaning_of(a) == meaning_of(b) &&
                   (a->schema && b->schema ? oc_same(a->schema->domain, b->schema->domain)
                                           : oc_same(a->domain, b->domain)) &&
                   oc_same(oc_or_empty(a->overload), oc_or_empty(b->overload)) &&
                   a->attrs.count == b->attrs.count;
    for (size_t i = 0; is_same && i < a->attrs.count; i++) {
        const oc_attr *attr = a->attrs.items[i];
        const oc_attr *other = oc_node_attr(b, attr->name);
        is_same = oc_attr_graph(attr, 0) ? oc_attr_graph(other, 0) && other->count == attr->count
                                         : oc_attr_equal(attr, other);
    }
    return is_same;
}

uint64_t oc_operation_hash(const oc_node *node) {
    return oc_hash_text(node->op_type, (uint64_t)meaning_of(node)) +
           oc_attrs_hash(node, oc_tensor_hash);
}

typedef struct constant {
    const oc_value *value;
    const oc_tensor *tensor; /* the value may come to be fed, and then has none */
    struct constant *next;
} constant;

/* A few elements are enough for a key, so that no weight is read whole only to be paired. */
static constant **find_place(oc_pairing *p, const oc_tensor *tensor) {
    uint64_t key = oc_tensor_sample_hash(tensor, 0);
    constant **place =
        (constant **)oc_map_slot(&p->session->arena, &p->constants, &key, sizeof key);
    while (*place && (*place)->tensor != tensor && !oc_tensor_equal((*place)->tensor, tensor))
        place = &(*place)->next;
    return place;
}

const oc_value *oc_find_constant(oc_pairing *p, const oc_tensor *tensor) {
    const constant *found = *find_place(p, tensor);
    return found ? found->value : NULL;
}

static void number_constant(oc_pairing *p, const oc_value *value) {
    const oc_tensor *tensor = oc_stored_constant(p, 1, value);
    constant **place = find_place(p, tensor);
    if (!*place)
        *place = OC_COPY_ARRAY(&p->session->arena, constant, &((constant){value, tensor}), 1);
    p->members[value->id].leader = (*place)->value;
}

static const oc_value *class_of(const oc_pairing *p, int side, const oc_node *node, size_t index) {
    const oc_value *input = oc_node_input(node, index);
    return side || !input ? oc_leader(p, input) : p->pairs[input->id].partner;
}

/* Omitted inputs at the end make no difference, but the number of outputs can. */
static oc_twin **twins_of(oc_pairing *p, int side, const oc_node *node) {
    uint64_t key = oc_operation_hash(node) + node->outputs.count;
    for (size_t i = 0; i < node->inputs.count; i++)
        if (oc_node_input(node, i))
            key = oc_hash((size_t[]){i, class_of(p, side, node, i)->id}, 2 * sizeof(size_t), key);
    return (oc_twin **)oc_map_slot(&p->session->arena, &p->twins, &key, sizeof key);
}

static bool is_twin(const oc_pairing *p, int side, const oc_node *node, const oc_node *other) {
    bool is_same = node->outputs.count == other->outputs.count && oc_same_operation(node, other);
    for (size_t i = 0; is_same && i < node->inputs.count + other->inputs.count; i++)
        is_same = class_of(p, side, node, i) == class_of(p, 1, other, i);
    return is_same;
}

static bool is_interchangeable(const oc_node *node) {
    return oc_op_of(node) && !oc_node_has(node, OC_RANDOM) && !oc_node_subgraph(node, 0) &&
           !oc_node_has_reference(node);
}

static void number_graph(oc_pairing *p, const oc_graph *graph) {
    for (const oc_value *value = graph->first_initializer; value; value = value->next_initializer)
        if (oc_stored_constant(p, 1, value))
            number_constant(p, value);
    OC_FOR_NODES(node, graph) {
        for (size_t i = 0; oc_node_subgraph(node, i); i++)
            number_graph(p, oc_node_subgraph(node, i));
        if (oc_node_output(node, 0) && oc_stored_constant(p, 1, oc_node_output(node, 0))) {
            number_constant(p, oc_node_output(node, 0));
            continue;
        }
        if (oc_copied_value(node)) {
            p->members[oc_node_output(node, 0)->id].leader = oc_leader(p, oc_copied_value(node));
            continue;
        }
        oc_twin **first = twins_of(p, 1, node);
        bool is_copy = *first && is_interchangeable(node) && is_twin(p, 1, node, (*first)->node);
        for (size_t i = 0; is_copy && i < node->outputs.count; i++)
            if (node->outputs.items[i])
                p->members[node->outputs.items[i]->id].leader = oc_node_output((*first)->node, i);
        if (!is_copy)
            *first =
                OC_COPY_ARRAY(&p->session->arena, oc_twin, &((oc_twin){node, false, *first}), 1);
    }
}

void oc_number_result(oc_pairing *p) {
    const oc_graph *graph = oc_model_graph(p->session->result);
    oc_map_reserve(&p->session->arena, &p->twins, graph->live_values);
    number_graph(p, graph);
}

const oc_node *oc_find_twin(oc_pairing *p, const oc_node *node, const oc_node *likely) {
    for (size_t i = 0; i < node->inputs.count; i++) {
        const oc_pair *pair = oc_node_input(node, i) ? &p->pairs[oc_node_input(node, i)->id] : NULL;
        if (pair && (!pair->partner || pair->form.axes || pair->form.dtype))
            return NULL;
    }
    const oc_graph *body = oc_node_function(node);
    if (body && !p->has_same_body[body->root_index])
        return NULL;
    if (likely && is_interchangeable(node) && is_twin(p, 0, node, likely))
        return likely;
    /* The list runs backwards, so the last one that is free comes first in the graph. */
    bool may_repeat = is_interchangeable(node) || (body && oc_node_is_deterministic(node));
    oc_twin *found = NULL;
    for (oc_twin *twin = *twins_of(p, 0, node); twin; twin = twin->next)
        if ((may_repeat || !twin->is_taken) && !(found && found->node == likely) &&
            is_twin(p, 0, node, twin->node))
            found = twin;
    if (found)
        found->is_taken = true;
    return found ? found->node : NULL;
}
