/* Lets the dense layers after a flattened image take its features with the channels last.
 *
 *     MatMul(Flatten(Transpose(x)), w)   ->   MatMul(Flatten(x), w with its rows reordered) */
#include "channels_last.h"
#include "onnxclean/match.h"

/* The nodes between stored weights and their layer: Transpose, QuantizeLinear, Clip and so on. */
enum { LONGEST_WEIGHT_CHAIN = 6 };

static bool is_linear_quantizer(const oc_node *node) {
    return oc_node_is_any(node, (const char *[]){"QuantizeLinear", "DequantizeLinear", NULL}) &&
           !oc_node_int(node, "block_size", 0);
}

/* Whether each input but `data` is one number, or a constant row of `length` numbers. */
static bool has_row_operands(const oc_node *node, size_t data, int64_t length) {
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        const oc_value *operand = oc_node_input(node, i);
        if (i == data || !operand)
            continue;
        int64_t rank = oc_value_rank(operand);
        bool is_row = oc_is_weight(operand) && rank > 0 &&
                      oc_dim_is(oc_value_dim(operand, rank - 1), length) &&
                      (rank == 1 || oc_dim_is(oc_value_dim(operand, 0), 1));
        if (rank > 2 || !(is_row || oc_has_one_element(operand)))
            return false;
    }
    return true;
}

/* Whether a feature of the result comes from that feature of the inputs alone. */
static bool works_by_feature(const oc_node *node, size_t data, int64_t length) {
    if (!oc_is_editable(node) || oc_node_output_count(node) != 1)
        return false;
    if (is_linear_quantizer(node))
        return data == 0 && has_row_operands(node, data, 1);
    return (oc_is_elementwise(node) || (oc_node_is(node, "BatchNormalization") && data == 0)) &&
           has_row_operands(node, data, length);
}

/* The axis of its first input that is `axis` of its result, if a matrix can be reordered along
 * that before the node as well as after. Else -1. */
static int axis_before(oc_rewriter *rewriter, const oc_node *node, int axis) {
    oc_ints perm;
    if (!node || !oc_is_editable(node) || !oc_node_input(node, 0) ||
        oc_value_rank(oc_node_input(node, 0)) != 2)
        return -1;
    if (oc_node_is(node, "Transpose"))
        return oc_read_perm(rewriter, node, &perm) ? (int)perm.items[axis] : -1;
    bool scales_the_other_axis =
        is_linear_quantizer(node) && (oc_node_int(node, "axis", 1) % 2 != 0) != axis;
    return scales_the_other_axis || works_by_feature(node, 0, 1) ? axis : -1;
}

typedef struct {
    const oc_node *nodes[LONGEST_WEIGHT_CHAIN]; /* from the layer back */
    size_t count;
    oc_value *source;
    int axis; /* of the source, along which the layer sums */
} weight_chain;

static bool trace_weights(oc_rewriter *rewriter, const oc_node *layer, weight_chain *chain) {
    *chain = (weight_chain){.source = oc_node_input(layer, 1),
                            .axis = oc_node_int(layer, "transB", 0) != 0};
    if (oc_value_rank(chain->source) != 2)
        return false;
    while (!oc_is_weight(chain->source)) {
        const oc_node *producer = oc_value_producer(chain->source);
        chain->axis = axis_before(rewriter, producer, chain->axis);
        if (chain->axis < 0 || chain->count == LONGEST_WEIGHT_CHAIN)
            return false;
        chain->nodes[chain->count++] = producer;
        chain->source = oc_node_input(producer, 0);
    }
    return true;
}

/* Puts the features along `axis` of a vector or a matrix in the order of the twin. */
static oc_value *reordered(oc_rewriter *rewriter, oc_value *weights, int64_t axis,
                           int64_t channels) {
    int64_t rank = oc_value_rank(weights);
    int64_t dims[2] = {1, 1};
    for (int64_t i = 0; i < rank; i++)
        oc_dim_is_number(oc_value_dim(weights, i), &dims[i]);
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
        oc_node *copy = oc_emit_copy(rewriter, node);
        oc_node_set_input(copy, 0, weights);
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
            if (!works_by_feature(last->node, oc_use_index(use), length))
                return false;
        }
    }
    return true;
}

static void reorder_rows(oc_rewriter *rewriter, oc_node *node, int64_t channels) {
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        oc_value *row = oc_node_input(node, i);
        if (oc_is_weight(row) && !oc_has_one_element(row))
            oc_node_set_input(node, i, reordered(rewriter, row, oc_value_rank(row) - 1, channels));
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
