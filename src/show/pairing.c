/* Finds which nodes of two models are the same node, by structure first and by name last. Sure
 * pairs come from equal keys. Each then vouches for its neighbours, which pairs the nodes that were
 * edited, and those that look like many others. */
#include "show/diff.h"

enum { LONGEST_DETOUR = 4, MOST_READERS = 32 };

typedef enum {
    BY_WHOLE_PLACE, /* the node, all that it is computed from, and all that is computed from it */
    BY_ORIGIN,      /* without the last */
    BY_CONTENT,     /* the operator, its attributes and its stored operands */
    BY_NAME,        /* the operator and the name of its first result */
    BY_PURPOSE,     /* the operators from it to the outputs */
    KEY_COUNT,
} key_kind;

typedef struct {
    uint64_t keys[KEY_COUNT];
} profile;

typedef OC_VECTOR(const oc_node *) node_list;

typedef struct {
    oc_arena *arena;
    oc_node_pairs pairing;
    node_list nodes[2];
    profile *profiles[2]; /* by node id */
    node_list fresh;      /* of the first model: paired, with neighbours still to look at */
} matcher;

static uint64_t mix(uint64_t seed, uint64_t number) {
    return oc_hash(&number, sizeof number, seed);
}

static uint64_t hash_content(const oc_node *node) {
    uint64_t hash = oc_hash_text(node->op_type, 0) + oc_attrs_hash(node, oc_tensor_sample_hash);
    for (size_t i = 0; i < node->inputs.count; i++)
        if (oc_stored_tensor(oc_node_input(node, i)))
            hash = oc_tensor_sample_hash(oc_stored_tensor(oc_node_input(node, i)), hash + i);
    return hash;
}

static uint64_t hash_source(const profile *profiles, const oc_value *value) {
    if (!value || oc_stored_tensor(value))
        return 0;
    const oc_values *list = value->producer ? &value->producer->outputs : &value->graph->inputs;
    size_t place = 0;
    for (size_t i = 0; i < list->count && list->items[i] != value; i++)
        place += !list->items[i] || !list->items[i]->initializer;
    return mix(value->producer ? profiles[value->producer->id].keys[BY_ORIGIN] : 1, place);
}

static uint64_t hash_readers(const profile *profiles, const oc_node *node) {
    uint64_t sum = 0;
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i])
            OC_FOR_USES(use, node->outputs.items[i])
                sum +=
                    mix(use->node ? profiles[use->node->id].keys[BY_PURPOSE] : 0, use->index) + i;
    return sum;
}

static void profile_nodes(matcher *m, int side) {
    const oc_model *model = m->pairing.models[side];
    profile *profiles = m->profiles[side] = OC_NEW_ARRAY(m->arena, profile, model->node_ids);
    m->pairing.partners[side] = OC_NEW_ARRAY(m->arena, const oc_node *, model->node_ids);
    OC_FOR_ALL_NODES(node, model) {
        uint64_t *keys = profiles[node->id].keys;
        const oc_value *result = oc_node_output(node, 0);
        keys[BY_ORIGIN] = keys[BY_CONTENT] = hash_content(node);
        for (size_t i = 0; i < node->inputs.count; i++)
            keys[BY_ORIGIN] = mix(keys[BY_ORIGIN], hash_source(profiles, oc_node_input(node, i)));
        keys[BY_NAME] =
            oc_hash_text(node->op_type, result ? oc_hash_text(oc_first_name(result), 0) : 0);
        OC_PUSH(m->arena, m->nodes[side], node);
    }
    for (size_t i = m->nodes[side].count; i-- > 0;) {
        const oc_node *node = m->nodes[side].items[i];
        uint64_t *keys = profiles[node->id].keys;
        keys[BY_PURPOSE] = oc_hash_text(node->op_type, hash_readers(profiles, node));
        keys[BY_WHOLE_PLACE] = mix(keys[BY_ORIGIN], keys[BY_PURPOSE]);
    }
}

static bool is_single(const matcher *m, int side, const oc_node *node) {
    return node && !m->pairing.partners[side][node->id];
}

static bool pair(matcher *m, const oc_node *a, const oc_node *b) {
    if (!is_single(m, 0, a) || !is_single(m, 1, b) || !oc_same(a->op_type, b->op_type))
        return false;
    m->pairing.partners[0][a->id] = b;
    m->pairing.partners[1][b->id] = a;
    OC_PUSH(m->arena, m->fresh, a);
    return true;
}

/* Nodes with equal keys pair up in order, or with `if_unique` only if there is one on each side. */
static void pair_by_key(matcher *m, key_kind kind, bool if_unique) {
    typedef struct {
        node_list nodes[2];
    } group;
    oc_map by_key = {0};
    OC_VECTOR(group *) groups = {0};
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < m->nodes[side].count; i++) {
            const oc_node *node = m->nodes[side].items[i];
            if (!is_single(m, side, node))
                continue;
            const uint64_t *key = &m->profiles[side][node->id].keys[kind];
            void **slot = oc_map_slot(m->arena, &by_key, key, sizeof *key);
            if (!*slot)
                OC_PUSH(m->arena, groups, *slot = OC_NEW(m->arena, group));
            OC_PUSH(m->arena, ((group *)*slot)->nodes[side], node);
        }
    }
    for (size_t i = 0; i < groups.count; i++) {
        const node_list *nodes = groups.items[i]->nodes;
        bool may_pair = !if_unique || (nodes[0].count == 1 && nodes[1].count == 1);
        for (size_t j = 0; may_pair && j < nodes[0].count && j < nodes[1].count; j++)
            pair(m, nodes[0].items[j], nodes[1].items[j]);
    }
}

static const oc_node *producer_of(const oc_node *node, size_t input) {
    return oc_node_input(node, input) ? oc_node_input(node, input)->producer : NULL;
}

/* The unpaired nodes that lead to an input, nearest first. Those before a match were added or
 * removed. */
static node_list way_up(const matcher *m, int side, const oc_node *node, size_t input) {
    node_list way = {0};
    for (node = producer_of(node, input); is_single(m, side, node) && way.count < LONGEST_DETOUR;
         node = producer_of(node, 0))
        OC_PUSH(m->arena, way, node);
    return way;
}

static void add_single_readers(const matcher *m, int side, const oc_node *node, node_list *list) {
    size_t looked_at = 0;
    for (size_t i = 0; i < node->outputs.count; i++) {
        const oc_use *use = node->outputs.items[i] ? node->outputs.items[i]->first_use : NULL;
        for (; use && looked_at++ < MOST_READERS; use = use->next)
            if (is_single(m, side, use->node))
                OC_PUSH(m->arena, *list, use->node);
    }
}

/* The unpaired readers, and then theirs. */
static node_list way_down(const matcher *m, int side, const oc_node *node) {
    node_list way = {0};
    add_single_readers(m, side, node, &way);
    for (size_t i = 0; i < way.count && i < LONGEST_DETOUR; i++)
        add_single_readers(m, side, way.items[i], &way);
    return way;
}

static void pair_among(matcher *m, node_list first, node_list second) {
    for (int is_lenient = 0; is_lenient < 2; is_lenient++)
        for (size_t i = 0; i < first.count; i++)
            for (size_t j = 0; j < second.count; j++)
                if (is_lenient || m->profiles[0][first.items[i]->id].keys[BY_CONTENT] ==
                                      m->profiles[1][second.items[j]->id].keys[BY_CONTENT])
                    pair(m, first.items[i], second.items[j]);
}

static void spread(matcher *m) {
    for (size_t next = 0; next < m->fresh.count; next++) {
        const oc_node *a = m->fresh.items[next], *b = m->pairing.partners[0][a->id];
        for (size_t i = 0; i < a->inputs.count; i++)
            pair_among(m, way_up(m, 0, a, i), way_up(m, 1, b, i));
        pair_among(m, way_down(m, 0, a), way_down(m, 1, b));
    }
    m->fresh.count = 0;
}

oc_node_pairs oc_pair_nodes(oc_arena *arena, const oc_model *first, const oc_model *second) {
    matcher m = {arena, {{first, second}}};
    profile_nodes(&m, 0);
    profile_nodes(&m, 1);
    pair_by_key(&m, BY_WHOLE_PLACE, false);
    pair_by_key(&m, BY_ORIGIN, true);
    pair_by_key(&m, BY_CONTENT, true);
    /* Names are sure evidence where one model was made from the other in this process. */
    if (first->source == second->source)
        pair_by_key(&m, BY_NAME, true);
    spread(&m);
    pair_by_key(&m, BY_PURPOSE, true);
    pair_by_key(&m, BY_NAME, true);
    spread(&m);
    return m.pairing;
}
