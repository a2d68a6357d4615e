/* Lets the dense layers after a flattened image take its features with the channels last.
 *
 *     MatMul(Flatten(Transpose(x)), w)   ->   MatMul(Flatten(x), w with its rows reordered) */
#include "channels_last.h"

/* The nodes between stored weights and their layer: Transpose, QuantizeLinear, Clip and so on. */
enum { LONGEST_WEIGHT_CHAIN = 6 };

/* The axis of an input along which the result's `axis` has one number for each feature, if any. */
static int64_t axis_of_features(const oc_axis_map *map, size_t input, int64_t axis) {
    int64_t own = oc_source_axis(map, input, axis);
    return own == OC_NO_AXIS || map->inputs[input].links[own].is_mixed ||
                   oc_dim_is(oc_value_dim(oc_node_input(map->node, input), own), 1)
               ? OC_NO_AXIS
               : own;
}

/* The axis of the matrix `data` that can be reordered in place of `axis` of the result, if any. The
 * other inputs must be the same for all features, or with `reorders_weights` be weights. */
static int64_t axis_before(oc_rewriter *rewriter, const oc_node *node, size_t data, int64_t axis,
                           bool reorders_weights) {
    oc_axis_map map;
    if (!oc_is_editable(node) || oc_node_output_count(node) != 1 ||
        !oc_map_axes(rewriter, node, &map) || map.result_rank != 2 ||
        oc_value_rank(oc_node_input(node, data)) != 2)
        return OC_NO_AXIS;
    for (size_t i = 0; i < oc_node_input_count(node); i++)
        if (i != data && axis_of_features(&map, i, axis) != OC_NO_AXIS &&
            !(reorders_weights && oc_is_weight(oc_node_input(node, i))))
            return OC_NO_AXIS;
    return axis_of_features(&map, data, axis);
}

typedef struct {
    const oc_node *nodes[LONGEST_WEIGHT_CHAIN]; /* from the layer back */
    size_t count;
    oc_value *source;
    int64_t axis; /* of the source, along which the layer sums */
} weight_chain;

static bool trace_weights(oc_rewriter *rewriter, const oc_node *layer, weight_chain *chain) {
    *chain = (weight_chain){.source = oc_node_input(layer, 1),
                            .axis = oc_node_int(layer, "transB", 0) != 0};
    if (oc_value_rank(chain->source) != 2)
        return false;
    while (!oc_is_weight(chain->source)) {
        const oc_node *producer = oc_value_producer(chain->source);
        chain->axis = axis_before(rewriter, producer, 0, chain->axis, false);
        if (chain->axis == OC_NO_AXIS || chain->count == LONGEST_WEIGHT_CHAIN)
            return false;
        chain->nodes[chain->count++] = producer;
        chain->source = oc_node_input(producer, 0);
    }
    return true;
}

/* Puts the features along `axis` of a vector or a matrix in the order of NHWC. */
static oc_value *reordered(oc_rewriter *rewriter, oc_value *weights, int64_t axis,
                           int64_t channels) {
    int64_t rank = oc_value_rank(weights);
    int64_t dims[2] = {oc_axis_size(weights, 0), rank == 2 ? oc_axis_size(weights, 1) : 1};
    const int64_t apart[][3] = {{channels, dims[0] / channels, dims[1]},
                                {dims[0], channels, dims[1] / channels}};
    static const int64_t swaps[][3] = {{1, 0, 2}, {0, 2, 1}};
    weights = oc_reshaped(rewriter, weights, 3, apart[axis]);
    return oc_reshaped(rewriter, oc_transposed(rewriter, weights, 3, swaps[axis]), rank, dims);
}

static oc_value *reordered_weights(oc_rewriter *rewriter, oc_node *layer, const weight_chain *chain,
                                   int64_t channels) {
    oc_move_to_quantizer(rewriter, chain->source);
    oc_value *weights = reordered(rewriter, chain->source, chain->axis, channels);
    oc_rewriter_move_to(rewriter, layer);
    for (size_t i = chain->count; i-- > 0;) {
        const oc_node *node = chain->nodes[i];
        oc_ints perm;
        if (oc_node_is(node, "Transpose") && oc_read_perm(rewriter, node, &perm)) {
            weights = oc_transposed(rewriter, weights, 2, perm.items);
            continue;
        }
        oc_node *copy = oc_emit_with_input(rewriter, node, 0, weights);
        weights = oc_with_datatype_of(oc_result(rewriter, copy), oc_node_output(node, 0));
    }
    return weights;
}

typedef struct reader {
    oc_node *node;
    weight_chain weights; /* with no source unless the node is a dense layer */
    struct reader *next;
} reader;

static bool is_dense_use(oc_rewriter *rewriter, const oc_use *use, int64_t length,
                         weight_chain *weights) {
    const oc_node *node = oc_use_node(use);
    return oc_is_open(node) && oc_node_is_any(node, (const char *[]){"MatMul", "Gemm", NULL}) &&
           oc_use_index(use) == 0 && !oc_node_int(node, "transA", 0) &&
           trace_weights(rewriter, node, weights) &&
           oc_dim_is(oc_value_dim(weights->source, weights->axis), length);
}

/* Lists all that depends on the order of the features, if that ends in dense layers. */
static bool find_readers(oc_rewriter *rewriter, reader *first, int64_t length) {
    reader *last = first;
    for (const reader *r = first; r; r = r->next) {
        if (r->weights.source)
            continue;
        OC_FOR_USES(use, oc_node_output(r->node, 0)) {
            last = last->next = oc_scratch(rewriter, 1, sizeof *last);
            last->node = oc_use_node(use);
            if (!last->node)
                return false;
            if (is_dense_use(rewriter, use, length, &last->weights))
                continue;
            if (axis_before(rewriter, last->node, oc_use_index(use), 1, true) != 1)
                return false;
        }
    }
    return true;
}

static void reorder_rows(oc_rewriter *rewriter, oc_node *node, int64_t channels) {
    oc_axis_map map;
    bool has_map = oc_map_axes(rewriter, node, &map);
    for (size_t i = 0; has_map && i < oc_node_input_count(node); i++) {
        oc_value *row = oc_node_input(node, i);
        int64_t axis = axis_of_features(&map, i, 1);
        if (axis != OC_NO_AXIS && oc_is_weight(row))
            oc_node_set_input(node, i, reordered(rewriter, row, axis, channels));
    }
}

bool oc_reorder_features(oc_rewriter *rewriter, oc_node *flatten, oc_dim channels,
                         oc_dim features) {
    int64_t depth = 0;
    int64_t length = 0;
    reader first = {flatten};
    if (!oc_dim_is_number(channels, &depth) || !oc_dim_is_number(features, &length) || length < 1 ||
        !find_readers(rewriter, &first, length))
        return false;
    for (const reader *r = &first; r; r = r->next) {
        oc_rewriter_move_to(rewriter, r->node);
        if (r->weights.source) {
            oc_node_set_input(r->node, 1, reordered_weights(rewriter, r->node, &r->weights, depth));
            continue;
        }
        if (r != &first)
            reorder_rows(rewriter, r->node, depth);
        oc_value_set_sparsity(oc_node_output(r->node, 0), NULL); /* it names the wrong features */
    }
    oc_rewriter_move_to(rewriter, flatten);
    return true;
}
