/* Finds the nodes that lead to two values, from the values that are paired already. */
#include "base/text.h"
#include "onnxclean/quantizer.h"
#include "ops/op.h"
#include "rules/provenance.h"
#include "verify/local/local.h"

/* The number of nodes that a context may reach up, or look at for another leaf. */
enum { NEAR = 6, FAR = 64, SEARCHED = 24 };

/* A walk up one of the models. */
typedef struct climb {
    oc_region *region;
    int side;
    oc_reach reach;
    oc_node_list *nodes;
    oc_map seen, *edge;
    bool (*stops_at)(struct climb *c, const oc_value *value, size_t height);
} climb;

/* Appends the nodes above `start`, each after all that it reads. It takes no stack, as a chain may
 * be as long as the model. */
static bool ascend(climb *c, const oc_value *start, size_t most_nodes) {
    typedef struct {
        const oc_value *value;
        size_t height;
        bool is_expanded;
    } visit;
    oc_arena *arena = c->region->arena;
    OC_VECTOR(visit) pending = {0};
    OC_PUSH(arena, pending, (visit){start});
    for (size_t expanded = c->nodes->count; pending.count > 0 && expanded <= most_nodes;) {
        visit at = pending.items[--pending.count];
        const oc_value *value = oc_source_of(c->region, c->side, at.value);
        if (at.is_expanded)
            OC_PUSH(arena, *c->nodes, value->producer);
        if (at.is_expanded || !oc_add_address(arena, &c->seen, value) ||
            c->stops_at(c, value, at.height) || !value->producer ||
            !oc_add_address(arena, &c->seen, value->producer))
            continue;
        expanded++;
        OC_PUSH(arena, pending, (visit){value, .is_expanded = true});
        oc_values reads = {0};
        oc_node_collect_reads(arena, value->producer, &reads);
        bool only_moves =
            oc_node_has(value->producer, OC_MOVES_FIRST | OC_MOVES_ALL) ||
            (oc_node_class(value->producer) == OC_POOL && oc_never_rounds(value->producer));
        for (size_t i = 0; i < reads.count; i++)
            OC_PUSH(arena, pending, (visit){reads.items[i], at.height + (only_moves ? 1 : NEAR)});
    }
    return pending.count == 0;
}

static bool is_paired(const oc_region *region, const oc_value *value) {
    const oc_pair *pair = &region->pairing->pairs[value->id];
    return pair->partner && !(pair->is_in_doubt && region->request->looks_past_doubt);
}

/* Results of one node that are read together, such as codes and their scale, must fit each other.
 */
static bool has_unpaired_sibling(const oc_region *region, const oc_value *value) {
    if (!value->producer || value->producer->outputs.count < 2)
        return false;
    OC_FOR_USES(use, value)
        for (size_t i = 0; use->node && i < use->node->inputs.count; i++) {
            const oc_value *other = oc_node_input(use->node, i);
            if (other && other->producer == value->producer && !is_paired(region, other))
                return true;
        }
    return false;
}

bool oc_is_at_edge(const oc_region *region, const oc_value *value) {
    return is_paired(region, value) && !has_unpaired_sibling(region, value);
}

const oc_value *oc_source_of(const oc_region *region, int side, const oc_value *value) {
    const oc_pairing *p = region->pairing;
    while (!side && value && !oc_is_at_edge(region, value) && p->origins[value->id])
        value = p->origins[value->id];
    return side ? oc_leader(p, value) : value;
}

static void add_to_edge(climb *c, const oc_value *value) {
    if (oc_add_address(c->region->arena, c->edge, value))
        OC_PUSH(c->region->arena, c->region->leaves, (oc_value *)value);
}

static bool stops_in_original(climb *c, const oc_value *value, size_t height) {
    (void)height;
    if (!oc_is_at_edge(c->region, value))
        return false;
    c->region->is_in_doubt |= c->region->pairing->pairs[value->id].is_in_doubt;
    add_to_edge(c, c->region->pairing->pairs[value->id].partner);
    return true;
}

/* One output of a node may now be computed from another, so that other is not to be drawn freely.
 */
static bool stands_for_inner_value(const oc_region *region, const oc_value *value) {
    for (size_t i = 0; value->producer && i < region->nodes[0].count; i++) {
        const oc_values *outputs = &region->nodes[0].items[i]->outputs;
        for (size_t j = 0; outputs->count > 1 && j < outputs->count; j++)
            if (outputs->items[j] && region->pairing->pairs[outputs->items[j]->id].partner == value)
                return true;
    }
    return false;
}

static bool stops_in_result(climb *c, const oc_value *value, size_t height) {
    const oc_member *member = &c->region->pairing->members[value->id];
    if (oc_stored_constant(c->region->pairing, 1, value) || oc_has_address(c->edge, value))
        return true;
    (void)height;
    bool is_known =
        c->region->request->looks_past_doubt ? member->has_sure_partner : member->has_partner;
    if (is_known ? stands_for_inner_value(c->region, value) : value->producer != NULL)
        return false;
    c->region->is_in_doubt |= member->has_partner && !member->has_sure_partner;
    add_to_edge(c, value);
    return true;
}

static bool comes_of_a_leaf(const climb *c, const oc_value *start) {
    const oc_value *queue[SEARCHED] = {start};
    size_t count = 1;
    for (size_t next = 0; next < count; next++) {
        const oc_node *node = queue[next]->producer;
        for (size_t i = 0; node && i < node->inputs.count; i++) {
            const oc_value *input = oc_leader(c->region->pairing, oc_node_input(node, i));
            if (!input || oc_value_constant(input))
                continue;
            if (oc_has_address(c->edge, input))
                return true;
            if (count < SEARCHED)
                queue[count++] = input;
        }
    }
    return false;
}

/* Such a value is left unfolded where it is large, and what is made of it may be folded anyway. */
static bool comes_of_constants(const oc_value *value, size_t *budget) {
    const oc_node *node = value->producer;
    if (oc_value_constant(value))
        return true;
    if (!node || *budget == 0 || !oc_op_of(node) || oc_node_subgraph(node, 0) ||
        !oc_node_is_deterministic(node))
        return false;
    --*budget;
    OC_FOR_INPUTS(input, node)
        if (!comes_of_constants(input, budget))
            return false;
    return true;
}

/* Weights of 0 stay the same when they take in a factor, so the layer is its own twin. Only its own
 * results show that the factor did nothing, and they hide no scale or shift that does something. */
static bool may_have_absorbed(const oc_region *region, const oc_value *value) {
    static const char *const affine[] = {
        "Add", "BatchNormalization", "Constant", "Div", "Mul", "Neg", "Sub", NULL};
    for (size_t i = 0; i < region->nodes[0].count; i++)
        if (!oc_node_is_any(region->nodes[0].items[i], affine))
            return false;
    return value == region->request->other && oc_node_weights(value->producer);
}

static bool has_context(const climb *c, const oc_value *value, size_t height) {
    const oc_node *node = value->producer;
    const oc_type *type = value->facts.type;
    bool is_makeable = type->kind == OC_KIND_TENSOR && type->dtype &&
                       (type->rank >= 0 || c->reach == OC_GUESSED_RANKS);
    if (!is_makeable || (c->reach == OC_FAR_CONTEXT && oc_op_of(node)))
        return height < (size_t)FAR * NEAR;
    /* Two forms of one value are never drawn apart. */
    if (oc_node_is(node, "Transpose") &&
        oc_has_address(c->edge, oc_leader(c->region->pairing, oc_node_input(node, 0))))
        return true;
    /* Nor are the halves of a table that repeats itself. */
    if (c->reach == OC_NEAR_CONTEXT && oc_has_equal_halves(value))
        return true;
    /* A layer bounds nothing, and would only cost time. */
    bool bounds = oc_op_of(node) && !oc_node_subgraph(node, 0) && oc_node_class(node) != OC_LAYER &&
                  !oc_value_elements(value);
    return c->reach == OC_NEAR_CONTEXT &&
           ((bounds && height < NEAR && !c->region->request->ignores_bounds) ||
            oc_weight_quantizer(value) || comes_of_a_leaf(c, value) ||
            may_have_absorbed(c->region, value) || comes_of_constants(value, &(size_t){FAR}));
}

static bool stops_in_context(climb *c, const oc_value *value, size_t height) {
    bool is_leaf = !value->producer || oc_value_constant(value) ||
                   oc_stored_constant(c->region->pairing, 1, value) ||
                   !has_context(c, value, height);
    if (is_leaf)
        OC_PUSH(c->region->arena, c->region->leaves, (oc_value *)value);
    return is_leaf;
}

bool oc_find_region(oc_region *region, oc_reach reach) {
    const oc_request *request = region->request;
    oc_map edge = {0};
    climb original = {region, 0, reach, &region->nodes[0], .edge = &edge, stops_in_original};
    climb result = {region, 1, reach, &region->nodes[1], .edge = &edge, stops_in_result};
    climb context = {region, 1, reach, &region->context, .edge = &edge, stops_in_context};
    if (!ascend(&original, request->value, request->most_nodes) ||
        !ascend(&result, request->other, request->most_nodes))
        return false;
    oc_values at_edge = region->leaves;
    region->leaves = (oc_values){0};
    for (size_t i = 0; i < at_edge.count; i++)
        ascend(&context, at_edge.items[i], SIZE_MAX);
    return true;
}

typedef struct {
    const oc_region *region;
    oc_map places; /* of the values so far, which tell the wiring */
    uint64_t hash;
} hasher;

static void mix(hasher *h, const void *bytes, size_t size) {
    h->hash = oc_hash(bytes, size, h->hash);
}

static void mix_value(hasher *h, int side, const oc_value *value) {
    enum { LARGEST_READ = 1 << 12 };
    const oc_pairing *p = h->region->pairing;
    value = oc_source_of(h->region, side, value);
    if (value && !side && oc_is_at_edge(h->region, value)) {
        const oc_boundary_form *form = &p->pairs[value->id].inverse;
        mix(h, form->axes, form->axes ? (size_t)form->rank * sizeof *form->axes : 0);
        mix(h, &form->dtype, sizeof form->dtype);
        value = p->pairs[value->id].partner;
        side = 1;
    }
    const oc_tensor *tensor = value ? oc_stored_constant(p, side, value) : NULL;
    if (tensor && tensor->count <= LARGEST_READ) {
        h->hash = oc_tensor_hash(tensor, h->hash);
        return;
    }
    void **place = oc_map_slot(h->region->arena, &h->places, &value, sizeof(void *));
    if (!*place)
        *place = OC_COPY_ARRAY(h->region->arena, size_t, &h->places.count, 1);
    mix(h, tensor ? (void *)&tensor : *place, sizeof(size_t));
}

static void mix_nodes(hasher *h, int side, const oc_node_list *nodes) {
    for (size_t i = 0; i < nodes->count; i++) {
        const oc_node *node = nodes->items[i];
        bool is_unique = !oc_op_of(node) || oc_node_subgraph(node, 0);
        mix(h,
            (uint64_t[]){oc_operation_hash(node), node->inputs.count, (uintptr_t)node->schema,
                         is_unique ? (uintptr_t)node : 0},
            4 * sizeof(uint64_t));
        for (size_t j = 0; j < node->inputs.count; j++)
            mix_value(h, side, oc_node_input(node, j));
        for (size_t j = 0; j < node->outputs.count; j++)
            mix_value(h, side, node->outputs.items[j]);
    }
    mix(h, &nodes->count, sizeof nodes->count);
}

uint64_t oc_region_hash(const oc_region *region) {
    hasher h = {region};
    for (size_t i = 0; i < region->leaves.count; i++) {
        const oc_value *leaf = region->leaves.items[i];
        const oc_type *type = leaf->facts.type;
        mix_value(&h, 1, leaf);
        mix(&h, (int64_t[]){type->dtype, type->rank}, 2 * sizeof(int64_t));
        mix(&h, &region->pairing->members[leaf->id].datatype, sizeof(oc_datatype));
        mix(&h, type->dims, type->rank > 0 ? (size_t)type->rank * sizeof(oc_dim) : 0);
        if (leaf->facts.elements)
            mix(&h, leaf->facts.elements, (size_t)oc_type_element_count(type) * sizeof(oc_dim));
        if (leaf->producer && oc_value_constant(leaf))
            h.hash = oc_tensor_hash(oc_value_constant(leaf), h.hash);
    }
    mix_nodes(&h, 1, &region->context);
    mix_nodes(&h, 0, &region->nodes[0]);
    mix_nodes(&h, 1, &region->nodes[1]);
    mix_value(&h, 0, region->request->value);
    mix_value(&h, 1, region->request->other);
    return h.hash;
}
