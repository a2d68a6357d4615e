/* SortGraph: orders nodes by their depth, the longest chain of nodes that leads up to each.
 * Nodes of one depth stay in their order.
 *
 *     a = Relu(x), b = Neg(a), q = Quant(w)   ->   a = Relu(x), q = Quant(w), b = Neg(a)
 *
 * qonnx sorts again after each node that it folds, so there the order of the folds breaks the ties.
 * `before_folding` plays that through, and itself folds only the Shape nodes. */
#include "onnxclean/execute.h"
#include "onnxclean/match.h"

#include <string.h>

/* Past this many steps all the remaining folds count as one. qonnx takes hours to get that far. */
enum { MOST_REPLAY_STEPS = 20000000 };

typedef struct entry {
    oc_node *node;
    struct entry **sources; /* the nodes of the same graph that it reads */
    size_t source_count, depth;
    bool is_foldable; /* once its sources are folded */
    bool is_known_shape, is_folded;
} entry;

typedef struct {
    oc_rewriter *rewriter;
    entry *entries; /* by the node's id */
    entry **order, **spare;
    size_t *starts, count;
    size_t steps; /* taken in all graphs so far */
} sorter;

static void add_source(const sorter *s, entry *e, const oc_value *read) {
    const oc_node *producer = read ? oc_value_producer(read) : NULL;
    if (producer && oc_node_graph(producer) == oc_node_graph(e->node))
        e->sources[e->source_count++] = &s->entries[oc_node_id(producer)];
    else if (read && !oc_value_constant(read))
        e->is_foldable = false;
}

static entry *enter(const sorter *s, oc_node *node) {
    size_t inputs = oc_node_input_count(node), count = 0;
    oc_value *const *captures = oc_node_captures(node, &count);
    entry *e = &s->entries[oc_node_id(node)];
    *e = (entry){node, oc_scratch(s->rewriter, inputs + count, sizeof(entry *))};
    e->is_foldable =
        !oc_node_is_kept(node) && oc_node_is_deterministic(node) && !oc_node_is_quantizer(node);
    e->is_known_shape = e->is_foldable && oc_node_is(node, "Shape") && oc_node_output(node, 0) &&
                        oc_value_constant(oc_node_output(node, 0));
    for (size_t i = 0; i < inputs + count; i++)
        add_source(s, e, i < inputs ? oc_node_input(node, i) : captures[i - inputs]);
    return e;
}

static void measure_depth(sorter *s, entry *e) {
    e->depth = 0;
    for (size_t i = 0; i < e->source_count; i++)
        if (!e->sources[i]->is_folded && e->sources[i]->depth >= e->depth)
            e->depth = e->sources[i]->depth + 1;
    s->steps += 1 + e->source_count;
}

/* A counting sort, which also drops the folded nodes. */
static void sort_by_depth(sorter *s) {
    size_t count = 0;
    memset(s->starts, 0, (s->count + 1) * sizeof *s->starts);
    for (size_t i = 0; i < s->count; i++) {
        if (s->order[i]->is_folded)
            continue;
        measure_depth(s, s->order[i]);
        s->starts[s->order[i]->depth + 1]++;
        s->spare[count++] = s->order[i];
    }
    s->count = count;
    for (size_t depth = 1; depth < count; depth++)
        s->starts[depth] += s->starts[depth - 1];
    for (size_t i = 0; i < count; i++)
        s->order[s->starts[s->spare[i]->depth]++] = s->spare[i];
}

static bool fold_next(sorter *s) {
    bool has_folded = false;
    for (size_t i = 0; i < s->count && (!has_folded || s->steps > MOST_REPLAY_STEPS); i++) {
        entry *e = s->order[i];
        measure_depth(s, e);
        e->is_folded = e->is_known_shape || (e->is_foldable && e->depth == 0);
        has_folded |= e->is_folded;
    }
    return has_folded;
}

/* Their readers would otherwise have to wait for the measured value. */
static void fold_shapes(const sorter *s, const oc_graph *graph) {
    OC_FOR_NODES(node, graph) {
        const entry *e = &s->entries[oc_node_id(node)];
        if (!e->is_known_shape || !e->is_folded)
            continue;
        oc_value *shape = oc_node_output(node, 0);
        oc_rewriter_move_to(s->rewriter, node);
        oc_replace(s->rewriter, shape, oc_constant(s->rewriter, "shape", oc_value_constant(shape)));
    }
}

/* Returns whether a node has moved. */
static bool reorder(const sorter *s, oc_graph *graph) {
    oc_node **nodes = oc_scratch(s->rewriter, s->count, sizeof(oc_node *));
    const oc_node *place = oc_graph_first_node(graph);
    bool moves = false;
    for (size_t i = 0; i < s->count; i++, place = oc_node_next(place)) {
        while (s->entries[oc_node_id(place)].is_folded)
            place = oc_node_next(place);
        nodes[i] = s->order[i]->node;
        moves |= nodes[i] != place;
    }
    if (moves) {
        fold_shapes(s, graph);
        oc_graph_reorder(graph, s->count, nodes);
    }
    return moves;
}

static void run(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    size_t ids = oc_model_node_ids(model);
    sorter s = {rewriter, oc_scratch(rewriter, ids, sizeof(entry)),
                oc_scratch(rewriter, ids, sizeof(entry *)),
                oc_scratch(rewriter, ids, sizeof(entry *)),
                oc_scratch(rewriter, ids + 1, sizeof(size_t))};
    OC_FOR_GRAPHS_WITHIN(graph, oc_model_graph(model)) {
        s.count = 0;
        OC_FOR_NODES(node, graph)
            s.order[s.count++] = enter(&s, node);
        do
            sort_by_depth(&s);
        while (oc_option_bool(rewriter, "before_folding") && fold_next(&s));
        if (reorder(&s, graph))
            oc_rewriter_commit(rewriter);
    }
}

const oc_pass oc_sort_graph = {
    OC_PASS_ABI,
    "SortGraph",
    "Order the nodes by their depth, as qonnx does",
    (const oc_option[]){
        {"before_folding", OC_OPTION_BOOL, "false",
         "give the order that qonnx arrives at by folding constants one at a time; may fold Shape "
         "nodes"},
        {0},
    },
    .run = run,
};
