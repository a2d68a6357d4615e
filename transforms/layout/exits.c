/* The nodes that end a channels-last region, and can do without the Transpose before them.
 *
 *     MatMul(Flatten(Transpose(x)), w)   ->   MatMul(Flatten(x), w with its rows reordered) */
#include "layout/channels_last.h"

/* The nodes between stored weights and their layer: Transpose, QuantizeLinear, Clip and so on. */
enum { LONGEST_WEIGHT_CHAIN = 6 };

static bool absorb_into_transpose(oc_rewriter *rewriter, oc_node *node) {
    oc_value *bridge = oc_node_input(node, 0);
    oc_ints perm;
    return oc_read_perm(rewriter, node, &perm) && (int64_t)perm.count == oc_value_rank(bridge) &&
           oc_replace(rewriter, oc_node_output(node, 0),
                      oc_transpose_once(rewriter, bridge, perm.items));
}

static int64_t clamped_axis(int64_t axis, int64_t rank) {
    axis = axis < 0 ? axis + rank : axis;
    return axis < 0 ? 0 : axis < rank ? axis : rank;
}

static bool absorb_into_shape(oc_rewriter *rewriter, oc_node *node, oc_value *twin) {
    oc_value *sizes = oc_node_output(node, 0);
    if (oc_value_constant(sizes))
        return oc_replace(rewriter, sizes,
                          oc_constant(rewriter, "sizes", oc_value_constant(sizes)));
    int64_t rank = oc_value_rank(oc_node_input(node, 0));
    int64_t start = clamped_axis(oc_node_int(node, "start", 0), rank);
    int64_t end = clamped_axis(oc_node_int(node, "end", rank), rank);
    oc_value *order = oc_constant_ints(rewriter, "order", end > start ? (size_t)(end - start) : 0,
                                       oc_to_first(rank) + start);
    oc_value *moved = OC_APPLY(rewriter, "Shape", twin);
    return oc_replace(rewriter, sizes, OC_APPLY(rewriter, "Gather", moved, order));
}

/* Without the channels, or without all that they move past, the axes are in their old order. */
static bool absorb_into_reduction(oc_layout *layout, oc_node *node, oc_value *twin) {
    oc_ints axes;
    if (!oc_read_reduction(layout->rewriter, node, &axes) || oc_node_int(node, "keepdims", 1))
        return false;
    int64_t spatial_left = oc_value_rank(oc_node_input(node, 0)) - 2;
    bool has_channels = true;
    for (size_t i = 0; i < axes.count; i++) {
        has_channels &= axes.items[i] != 1;
        spatial_left -= axes.items[i] > 1;
    }
    oc_value *inputs[] = {twin, oc_node_input(node, 1)};
    return (!has_channels || spatial_left == 0) &&
           oc_replace_node(layout->rewriter, node, oc_emit_reduction(layout, node, inputs));
}

static bool has_scalar_operands(const oc_node *node, size_t data) {
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        const oc_value *operand = oc_node_input(node, i);
        if (i != data && operand && (!oc_has_one_element(operand) || oc_value_rank(operand) > 2))
            return false;
    }
    return true;
}

static bool is_linear_quantizer(const oc_node *node) {
    return oc_is_one_of(node, (const char *[]){"QuantizeLinear", "DequantizeLinear", NULL}) &&
           !oc_node_int(node, "block_size", 0);
}

static bool treats_all_alike(const oc_node *node, size_t data) {
    return oc_is_editable(node) && (oc_is_elementwise(node) || is_linear_quantizer(node)) &&
           oc_node_output_count(node) == 1 && has_scalar_operands(node, data);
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
        is_linear_quantizer(node) && clamped_axis(oc_node_int(node, "axis", 1), 2) != axis;
    return scales_the_other_axis || treats_all_alike(node, 0) ? axis : -1;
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
    while (!oc_stored(chain->source) && !oc_weight_quantizer(chain->source)) {
        const oc_node *producer = oc_value_producer(chain->source);
        chain->axis = axis_before(rewriter, producer, chain->axis);
        if (chain->axis < 0 || chain->count == LONGEST_WEIGHT_CHAIN)
            return false;
        chain->nodes[chain->count++] = producer;
        chain->source = oc_node_input(producer, 0);
    }
    return true;
}

static oc_value *reordered_weights(oc_rewriter *rewriter, const weight_chain *chain,
                                   int64_t channels) {
    int64_t dims[2] = {0};
    for (int axis = 0; axis < 2; axis++)
        oc_dim_is_number(oc_value_dim(chain->source, axis), &dims[axis]);
    const int64_t apart[][3] = {{channels, dims[0] / channels, dims[1]},
                                {dims[0], channels, dims[1] / channels}};
    static const int64_t swaps[][3] = {{1, 0, 2}, {0, 2, 1}};
    oc_value *weights = oc_reshaped(rewriter, chain->source, 3, apart[chain->axis]);
    weights =
        oc_reshaped(rewriter, oc_transposed(rewriter, weights, 3, swaps[chain->axis]), 2, dims);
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

static bool is_dense_use(oc_rewriter *rewriter, const oc_use *use, oc_dim length,
                         weight_chain *weights) {
    const oc_node *node = oc_use_node(use);
    return oc_is_open(node) && oc_is_one_of(node, (const char *[]){"MatMul", "Gemm", NULL}) &&
           oc_use_index(use) == 0 && !oc_node_int(node, "transA", 0) &&
           trace_weights(rewriter, node, weights) &&
           oc_dim_equal(oc_value_dim(weights->source, weights->axis), length);
}

/* Lists all that depends on the order of the features, if that ends in dense layers. */
static bool find_readers(oc_rewriter *rewriter, reader *first, oc_dim length) {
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
            if (!treats_all_alike(last->node, oc_use_index(use)))
                return false;
        }
    }
    return true;
}

static oc_dim features_of(const oc_value *image) {
    return oc_dim_product(oc_type_dims(oc_value_type(image)) + 1, oc_value_rank(image) - 1);
}

static bool flattens(const oc_node *node) {
    const oc_value *image = oc_node_input(node, 0);
    const oc_value *flat = oc_node_output(node, 0);
    return oc_value_rank(flat) == 2 &&
           (oc_dim_equal(oc_value_dim(flat, 0), oc_value_dim(image, 0)) ||
            oc_dim_equal(oc_value_dim(flat, 1), features_of(image)));
}

static bool replace_with_flatten(oc_rewriter *rewriter, const oc_node *node, oc_value *twin) {
    oc_node *flatten = OC_EMIT(rewriter, "Flatten", twin);
    oc_node_set_int(flatten, "axis", 1);
    return oc_replace_node(rewriter, node, flatten);
}

static bool absorb_into_dense(oc_rewriter *rewriter, oc_node *node, oc_value *twin) {
    const oc_value *image = oc_node_input(node, 0);
    int64_t channels = 0;
    reader first = {node};
    if (!oc_dim_is_number(oc_value_dim(image, 1), &channels) || channels < 1 ||
        !oc_dim_less(oc_dim_of(0), features_of(image)) ||
        !find_readers(rewriter, &first, features_of(image)))
        return oc_decline(rewriter, "not only dense layers with constant weights read its result");
    for (const reader *r = &first; r; r = r->next) {
        oc_rewriter_move_to(rewriter, r->node);
        if (r->weights.source)
            oc_node_set_input(r->node, 1, reordered_weights(rewriter, &r->weights, channels));
        else /* it would name the wrong features */
            oc_value_set_sparsity(oc_node_output(r->node, 0), NULL);
    }
    oc_rewriter_move_to(rewriter, node);
    return replace_with_flatten(rewriter, node, twin);
}

static bool absorb_into_reshape(oc_rewriter *rewriter, oc_node *node, oc_value *twin) {
    if (!oc_twin_keeps_order(oc_node_input(node, 0)))
        return flattens(node) && absorb_into_dense(rewriter, node, twin);
    if (flattens(node))
        return replace_with_flatten(rewriter, node, twin);
    oc_value *output = oc_node_output(node, 0);
    oc_value *reshaped = oc_value_rank(output) == OC_UNKNOWN_RANK
                             ? NULL
                             : oc_reshape_to(rewriter, twin, oc_value_rank(output),
                                             oc_type_dims(oc_value_type(output)));
    return reshaped && oc_replace(rewriter, output, reshaped);
}

bool oc_absorb_bridge(oc_layout *layout, oc_node *node) {
    static const char *const reshapes[] = {"Flatten", "Reshape", "Squeeze", "Unsqueeze", NULL};
    oc_rewriter *rewriter = layout->rewriter;
    const oc_value *bridge = oc_node_input(node, 0);
    if (!oc_is_open(node) || !oc_is_bridge(layout, bridge))
        return false;
    oc_value *twin = oc_node_input(oc_value_producer(bridge), 0);
    if (oc_node_is(node, "Transpose"))
        return absorb_into_transpose(rewriter, node);
    if (oc_node_is(node, "Shape"))
        return absorb_into_shape(rewriter, node, twin);
    if (oc_is_one_of(node, reshapes))
        return absorb_into_reshape(rewriter, node, twin);
    return absorb_into_reduction(layout, node, twin);
}
