/* MergeTransposes: moves a Transpose back through elementwise nodes, where that leaves fewer.
 *
 *     Transpose(Transpose(x))                       ->   Transpose(x), or x
 *     Transpose(Relu(Add(Transpose(x), bias)))      ->   Relu(Add(x, bias transposed)) */
#include "onnxclean/emit.h"
#include "onnxclean/match.h"

enum { DEEPEST = 8, LARGEST_SHARED_CONSTANT = 1 << 10, TOO_COSTLY = 1 << 20 };

typedef struct {
    oc_rewriter *rewriter;
    oc_ints perm;
} mover;

/* A Concat has only an axis to renumber. */
static bool is_passable(const oc_node *node) {
    return oc_is_open(node) && oc_node_opset(node) >= OC_FIRST_WITH_BROADCASTING &&
           (oc_is_unary(node) || oc_is_broadcasting(node) || oc_node_is(node, "Concat"));
}

static const oc_node *passable_producer(const mover *m, const oc_value *value, int depth) {
    const oc_node *producer = oc_only_reader(value) ? oc_value_producer(value) : NULL;
    return depth < DEEPEST && is_passable(producer) &&
                   oc_value_rank(value) == (int64_t)m->perm.count
               ? producer
               : NULL;
}

/* The one permutation that does the work of the Transpose that makes `value`, and then ours. */
static bool compose(const mover *m, const oc_value *value, oc_ints *both, bool *cancels) {
    const oc_node *inner = oc_made_by(value, "Transpose");
    oc_ints first;
    if (!inner || !oc_read_perm(m->rewriter, inner, &first) || first.count != m->perm.count)
        return false;
    *both = (oc_ints){true, first.count, oc_scratch(m->rewriter, first.count, sizeof(int64_t))};
    *cancels = true;
    for (size_t i = 0; i < first.count; i++) {
        both->items[i] = first.items[m->perm.items[i]];
        *cancels &= both->items[i] == (int64_t)i;
    }
    return true;
}

static int cost_of_value(const mover *m, const oc_value *value, int depth);

static int cost_of_inputs(const mover *m, const oc_node *node, int depth) {
    int cost = 0;
    for (size_t i = 0; cost < TOO_COSTLY && i < oc_node_input_count(node); i++)
        cost += cost_of_value(m, oc_node_input(node, i), depth + 1);
    return cost;
}

/* The Transposes that it takes to have `value` permuted, less those that this removes. */
static int cost_of_value(const mover *m, const oc_value *value, int depth) {
    oc_ints both;
    bool cancels = false;
    if (!value || oc_has_one_element(value))
        return 0;
    if (compose(m, value, &both, &cancels))
        return !cancels - (oc_value_use_count(value) == 1);
    const oc_tensor *constant = oc_value_constant(value);
    if (constant && oc_tensor_count(constant) > 0 &&
        (oc_value_use_count(value) == 1 || oc_tensor_bytes(constant) <= LARGEST_SHARED_CONSTANT))
        return oc_tensor_rank(constant) <= (int64_t)m->perm.count ? 0 : TOO_COSTLY;
    int here = oc_value_rank(value) == (int64_t)m->perm.count ? 1 : TOO_COSTLY;
    const oc_node *producer = passable_producer(m, value, depth);
    int further_back = producer ? cost_of_inputs(m, producer, depth) : TOO_COSTLY;
    return further_back < here ? further_back : here;
}

static void renumber_axis(const mover *m, oc_node *concat) {
    int64_t rank = (int64_t)m->perm.count;
    int64_t axis = oc_node_int(concat, "axis", 0);
    for (int64_t i = 0; i < rank; i++)
        if (m->perm.items[i] == axis || m->perm.items[i] == axis + rank)
            oc_node_set_int(concat, "axis", i);
}

/* A plan is drawn up before any edit, since edits change the numbers of uses that it rests on. */
typedef struct plan {
    oc_value *value;
    const oc_node *passed; /* its producer, if the Transpose moves through that */
    struct plan *inputs;
} plan;

static plan make_plan(const mover *m, oc_value *value, int depth) {
    const oc_node *producer = value && !oc_has_one_element(value) && !oc_value_constant(value)
                                  ? passable_producer(m, value, depth)
                                  : NULL;
    if (!producer || cost_of_inputs(m, producer, depth) >= 1)
        return (plan){value};
    plan *inputs = oc_scratch(m->rewriter, oc_node_input_count(producer), sizeof *inputs);
    for (size_t i = 0; i < oc_node_input_count(producer); i++)
        inputs[i] = make_plan(m, oc_node_input(producer, i), depth + 1);
    return (plan){value, producer, inputs};
}

static oc_value *build(const mover *m, const plan *p) {
    int64_t rank = (int64_t)m->perm.count;
    oc_ints both;
    bool cancels = false;
    if (!p->value || oc_has_one_element(p->value))
        return p->value;
    if (compose(m, p->value, &both, &cancels)) {
        oc_value *source = oc_node_input(oc_value_producer(p->value), 0);
        return cancels ? source : oc_emit_transpose(m->rewriter, source, rank, both.items);
    }
    if (!p->passed) /* only a constant lacks axes, and FoldConstants then does the work */
        return oc_emit_transpose(m->rewriter, oc_unsqueezed_to(m->rewriter, p->value, rank), rank,
                                 m->perm.items);

    size_t count = oc_node_input_count(p->passed);
    oc_value **inputs = oc_scratch(m->rewriter, count, sizeof(oc_value *));
    for (size_t i = 0; i < count; i++)
        inputs[i] = build(m, &p->inputs[i]);
    oc_node *copy = oc_emit_copy(m->rewriter, p->passed);
    for (size_t i = 0; i < count; i++)
        oc_node_set_input(copy, i, inputs[i]);
    if (oc_node_is(copy, "Concat"))
        renumber_axis(m, copy);
    return oc_result(m->rewriter, copy);
}

static bool merge(oc_rewriter *rewriter, oc_node *node) {
    mover m = {rewriter};
    oc_value *input = oc_node_input(node, 0);
    if (oc_value_constant(input) || !oc_read_perm(rewriter, node, &m.perm))
        return false;
    /* A run of two is merged even if the first has other readers: that shortens the path. */
    if (!oc_made_by(input, "Transpose") && cost_of_value(&m, input, 0) >= 1)
        return false;
    plan p = make_plan(&m, input, 0);
    oc_ints both;
    bool cancels = false;
    if (!p.passed && !compose(&m, input, &both, &cancels))
        return false;
    return oc_replace(rewriter, oc_node_output(node, 0), build(&m, &p));
}

const oc_pass oc_merge_transposes = {
    OC_PASS_ABI,
    "MergeTransposes",
    "Merge or cancel Transposes, also across elementwise nodes",
    .rules = (const oc_rule[]){{"Transpose", merge}, {0}},
};
