/* MergeTransposes: moves a Transpose back through the nodes that take their axes in any order,
 * where that leaves fewer.
 *
 *     Transpose(Transpose(x))                       ->   Transpose(x), or x
 *     Transpose(Relu(Add(Transpose(x), bias)))      ->   Relu(Add(x, bias transposed)) */
#include "onnxclean/axes.h"
#include "onnxclean/emit.h"

enum { DEEPEST = 8, LARGEST_SHARED_CONSTANT = 1 << 10, TOO_COSTLY = 1 << 20 };

typedef struct {
    oc_rewriter *rewriter;
    const oc_graph *graph;
    oc_ints perm;
} mover;

static oc_rearrangement change_of(const mover *m) {
    oc_axis_order order = {(int64_t)m->perm.count, m->perm.items};
    return (oc_rearrangement){order, order};
}

/* Whether the Transpose can move through the node that makes `value`, with no new node for a list.
 */
static bool map_producer(const mover *m, const oc_value *value, int depth, oc_axis_map *map) {
    const oc_node *node = oc_value_producer(value);
    int64_t rank = (int64_t)m->perm.count;
    if (depth >= DEEPEST || oc_value_use_count(value) != 1 || oc_value_graph(value) != m->graph ||
        !oc_is_editable(node) || oc_node_output_count(node) != 1 || oc_value_rank(value) != rank ||
        !oc_map_axes(m->rewriter, node, map) || map->freedom != OC_ANY_ORDER ||
        map->data_rank != rank)
        return false;
    for (const oc_axis_arg *arg = map->args; arg; arg = arg->next)
        if (arg->count > 0 && !arg->entries)
            return false;
    /* onnxruntime would fuse it with a MatMul behind it, and round the other operand to 8 bits. */
    if (rank == 2 && oc_node_is(node, "DequantizeLinear") && oc_node_int(node, "block_size", 0))
        return false;
    /* A sum may then be taken in another order. */
    if (oc_node_class(node) == OC_REDUCTION && (oc_details_read(m->rewriter, value) & OC_LAST_BITS))
        return false;
    return !oc_why_not_rearranged(map, change_of(m));
}

/* Whether it has one element, or broadcasts to just the last axes, and those stay in place. */
static bool stays_as_it_is(const mover *m, const oc_value *value) {
    int64_t rank = (int64_t)m->perm.count;
    bool stays = oc_value_rank(value) >= 0 && oc_value_rank(value) < rank;
    for (int64_t axis = rank - oc_value_rank(value); stays && axis < rank; axis++)
        stays = m->perm.items[axis] == axis;
    return stays || oc_has_one_element(value);
}

static int64_t *compose(const mover *m, const oc_value *value, bool *cancels) {
    return oc_compose_perms(m->rewriter, value, (int64_t)m->perm.count, m->perm.items, cancels);
}

static int cost_of_value(const mover *m, const oc_value *value, int depth);

static int cost_of_inputs(const mover *m, const oc_axis_map *map, int depth) {
    int cost = 0;
    for (size_t i = 0; cost < TOO_COSTLY && i < oc_node_input_count(map->node); i++)
        if (map->inputs[i].is_data)
            cost += cost_of_value(m, oc_node_input(map->node, i), depth + 1);
    return cost;
}

/* The Transposes that it takes to have `value` permuted, less those that this removes. */
static int cost_of_value(const mover *m, const oc_value *value, int depth) {
    bool cancels = false;
    if (stays_as_it_is(m, value))
        return 0;
    if (compose(m, value, &cancels))
        return !cancels - (oc_value_use_count(value) == 1);
    const oc_tensor *constant = oc_value_constant(value);
    if (constant && oc_tensor_count(constant) > 0 &&
        (oc_value_use_count(value) == 1 || oc_tensor_bytes(constant) <= LARGEST_SHARED_CONSTANT))
        return oc_tensor_rank(constant) <= (int64_t)m->perm.count ? 0 : TOO_COSTLY;
    int here = oc_value_rank(value) == (int64_t)m->perm.count ? 1 : TOO_COSTLY;
    oc_axis_map map;
    int further_back =
        map_producer(m, value, depth, &map) ? cost_of_inputs(m, &map, depth) : TOO_COSTLY;
    return further_back < here ? further_back : here;
}

/* A plan is drawn up before any edit, since edits change the numbers of uses that it rests on. */
typedef struct plan {
    oc_value *value;
    oc_axis_map map;     /* of its producer, */
    struct plan *inputs; /* unless this is NULL, as the Transpose does not move through that */
} plan;

static plan make_plan(const mover *m, oc_value *value, int depth) {
    plan p = {value};
    if (stays_as_it_is(m, value) || oc_value_constant(value) ||
        !map_producer(m, value, depth, &p.map) || cost_of_inputs(m, &p.map, depth) >= 1)
        return p;
    p.inputs = oc_scratch(m->rewriter, oc_node_input_count(p.map.node), sizeof *p.inputs);
    for (size_t i = 0; i < oc_node_input_count(p.map.node); i++)
        if (p.map.inputs[i].is_data)
            p.inputs[i] = make_plan(m, oc_node_input(p.map.node, i), depth + 1);
    return p;
}

static oc_value *build(const mover *m, const plan *p) {
    int64_t rank = (int64_t)m->perm.count;
    bool cancels = false;
    if (stays_as_it_is(m, p->value))
        return p->value;
    const int64_t *both = compose(m, p->value, &cancels);
    if (both) {
        oc_value *source = oc_node_input(oc_value_producer(p->value), 0);
        return cancels ? source : oc_emit_transpose(m->rewriter, source, rank, both);
    }
    if (!p->inputs) /* only a constant lacks axes, and FoldConstants then does the work */
        return oc_emit_transpose(m->rewriter, oc_unsqueezed_to(m->rewriter, p->value, rank), rank,
                                 m->perm.items);

    const oc_node *node = p->map.node;
    oc_value **inputs = oc_scratch(m->rewriter, oc_node_input_count(node), sizeof(oc_value *));
    for (size_t i = 0; i < oc_node_input_count(node); i++)
        inputs[i] = p->inputs[i].value ? build(m, &p->inputs[i]) : oc_node_input(node, i);
    oc_node *moved = oc_emit_rearranged(&p->map, change_of(m), inputs);
    return oc_with_datatype_of(oc_result(m->rewriter, moved), p->value);
}

static bool merge(oc_rewriter *rewriter, oc_node *node) {
    mover m = {rewriter, oc_node_graph(node)};
    oc_value *input = oc_node_input(node, 0);
    if (oc_value_constant(input) || !oc_read_perm(rewriter, node, &m.perm))
        return false;
    /* A run of two is merged even if the first has other readers: that shortens the path. */
    if (!oc_made_by(input, "Transpose") && cost_of_value(&m, input, 0) >= 1)
        return false;
    plan p = make_plan(&m, input, 0);
    if (!p.inputs && !compose(&m, input, &(bool){false}))
        return false;
    return oc_replace_result(rewriter, node, build(&m, &p));
}

const oc_pass oc_merge_transposes = {
    OC_PASS_ABI,
    "MergeTransposes",
    "Merge or cancel Transposes, also across nodes that take their axes in any order",
    .rules = (const oc_rule[]){{"Transpose", merge}, {0}},
};
