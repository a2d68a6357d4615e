#include "analysis/cost.h"

#include "analysis/constants.h"
#include "base/map.h"
#include "base/text.h"
#include "ir/graph.h"
#include "onnxclean/attribute.h"
#include "onnxclean/model.h"

static const char *const free_operators[] = {
    "Add",
    "AveragePool",
    "BatchNormalization",
    "Clip",
    "Concat",
    "DequantizeLinear",
    "Div",
    "Elu",
    "Flatten",
    "Identity",
    "IntQuant",
    "MaxPool",
    "Mul",
    "Pad",
    "Quant",
    "QuantizeLinear",
    "Relu",
    "Reshape",
    "Selu",
    "Sigmoid",
    "Sub",
    "Transpose",
    "Trunc",
};

static const double affordable_elements = 1 << 28;

typedef struct {
    oc_cost *cost;
    oc_constants *constants;
    const oc_datatype *datatypes;
    oc_map seen; /* how many nodes of each operator */
    oc_map uncounted;
    oc_error *error;
} counter;

static oc_datatype datatype_of(const counter *c, const oc_value *value) {
    return c->datatypes[oc_value_id(value)];
}

static bool refuse_open_size(const counter *c, const oc_value *value) {
    return oc_fail(
        c->error, OC_ERROR_UNSUPPORTED,
        "the size of '%s' is not known; fix the sizes of the inputs with --dim or --shape",
        oc_value_name(value));
}

/* The product of the sizes of the axes from `first` up to but not including `end`. */
static bool multiply_sizes(const counter *c, const oc_value *value, int64_t first, int64_t end,
                           double *product) {
    if (oc_value_rank(value) == OC_UNKNOWN_RANK)
        return refuse_open_size(c, value);
    for (int64_t axis = first, size = 0; axis < end; axis++) {
        if (!oc_dim_is_number(oc_dim_as_declared(oc_value_dim(value, axis)), &size))
            return refuse_open_size(c, value);
        *product *= (double)size;
    }
    return true;
}

static void count_weights(const counter *c, const oc_value *value, oc_node_cost *entry) {
    const oc_tensor *weights = oc_constant_of(c->constants, value);
    int64_t all = oc_tensor_count(weights), kept = 0;
    for (int64_t i = 0; i < all; i++)
        kept += c->cost->counts_zeros || oc_tensor_real(weights, i) != 0;
    entry->weight = datatype_of(c, value);
    entry->weights = (double)kept;
    entry->macs = all ? entry->macs / (double)all * (double)kept : 0;
}

/* In both layouts, all axes of the weights but the first belong to one result. */
static bool count_conv(const counter *c, const oc_node *node, oc_node_cost *entry) {
    const oc_value *weights = oc_node_input(node, 1);
    if (!multiply_sizes(c, weights, 1, oc_value_rank(weights), &entry->macs))
        return false;
    if (oc_constant_of(c->constants, weights)) {
        count_weights(c, weights, entry);
        return true;
    }
    entry->weights = 1;
    return multiply_sizes(c, weights, 0, oc_value_rank(weights), &entry->weights);
}

static bool count_product(const counter *c, const oc_node *node, oc_node_cost *entry) {
    const oc_value *left = oc_node_input(node, 0), *right = oc_node_input(node, 1);
    int64_t rank = oc_value_rank(left);
    int64_t inner = rank - (rank > 1 && oc_node_int(node, "transA", 0) ? 2 : 1);
    if (!multiply_sizes(c, left, inner, inner + 1, &entry->macs))
        return false;
    if (oc_constant_of(c->constants, right))
        count_weights(c, right, entry);
    else if (oc_constant_of(c->constants, left))
        count_weights(c, left, entry);
    return true;
}

/* Interpolation takes two products for each axis that grows. */
static bool count_upsample(const counter *c, const oc_node *node, oc_node_cost *entry) {
    (void)c;
    const oc_value *before = oc_node_input(node, 0), *after = oc_node_output(node, 0);
    int grown = 0;
    for (int64_t axis = 0; axis < oc_value_rank(after); axis++)
        grown += oc_dim_less(oc_value_dim(before, axis), oc_value_dim(after, axis));
    entry->macs *= oc_same(oc_node_string(node, "mode", "nearest"), "nearest") ? 0 : 2 * grown;
    entry->right = entry->left;
    entry->weight = (oc_datatype){0};
    return true;
}

typedef bool (*count_rule)(const counter *c, const oc_node *node, oc_node_cost *entry);

static count_rule rule_of(const oc_node *node) {
    if (oc_node_is(node, "Conv") || oc_node_is_in(node, OC_CHANNELS_LAST, "Conv"))
        return count_conv;
    if (oc_node_is(node, "MatMul") || oc_node_is(node, "Gemm"))
        return count_product;
    return oc_node_is(node, "Upsample") ? count_upsample : NULL;
}

/* A foreign operator may cost anything, whatever it is called. */
static bool is_free(const oc_node *node) {
    for (size_t i = 0; node->schema && i < OC_COUNT(free_operators); i++)
        if (oc_same(oc_node_op_type(node), free_operators[i]))
            return true;
    return false;
}

static void note_uncounted(counter *c, const char *op_type) {
    oc_arena *arena = &c->cost->arena;
    if (oc_map_get(&c->uncounted, op_type))
        return;
    oc_map_put(arena, &c->uncounted, op_type, c);
    OC_PUSH(arena, c->cost->uncounted, oc_arena_string(arena, op_type));
}

/* How many nodes of its operator came before. */
static size_t take_number(counter *c, const oc_node *node) {
    size_t *seen = oc_map_get(&c->seen, oc_node_op_type(node));
    if (!seen) {
        seen = OC_NEW(&c->cost->arena, size_t);
        oc_map_put(&c->cost->arena, &c->seen, oc_node_op_type(node), seen);
    }
    return (*seen)++;
}

static bool count_node(counter *c, const oc_node *node) {
    oc_arena *arena = &c->cost->arena;
    const oc_value *result = oc_node_output(node, 0);
    if (oc_constant_of(c->constants, result))
        return true;
    size_t number = take_number(c, node);
    count_rule rule = rule_of(node);
    if (!rule) {
        if (!is_free(node))
            note_uncounted(c, oc_node_op_type(node));
        return true;
    }
    const oc_value *second = oc_node_input(node, oc_node_input_count(node) > 1);
    oc_node_cost entry = {
        .op_type = oc_arena_string(arena, oc_node_op_type(node)),
        .name = oc_arena_string(arena, oc_node_name(node)),
        .key = oc_arena_format(arena, "%s_%zu", oc_node_op_type(node), number),
        .left = datatype_of(c, oc_node_input(node, 0)),
        .right = datatype_of(c, second),
        .weight = datatype_of(c, second),
        .result = datatype_of(c, result),
        .results = 1,
    };
    if (!multiply_sizes(c, result, 0, oc_value_rank(result), &entry.results))
        return false;
    entry.macs = entry.results;
    if (!rule(c, node, &entry))
        return false;
    OC_PUSH(arena, c->cost->nodes, entry);
    return true;
}

static bool assume_batch_of_one(oc_cost *cost, oc_model *model) {
    const oc_graph *graph = oc_model_graph(model);
    bool was_open = false;
    for (size_t i = 0; i < oc_graph_input_count(graph); i++) {
        oc_value *input = oc_graph_input(graph, i);
        const oc_type *type = oc_value_declared_type(input);
        if (!type || oc_type_rank(type) < 1 || oc_dim_is_number(oc_type_dims(type)[0], NULL))
            continue;
        oc_dim *dims = OC_COPY_ARRAY(&cost->arena, oc_dim, oc_type_dims(type), oc_type_rank(type));
        dims[0] = oc_dim_of(1);
        oc_value_retype_input(input,
                              oc_tensor_type(model, oc_type_dtype(type), oc_type_rank(type), dims));
        was_open = true;
    }
    return was_open;
}

static bool count_nodes(oc_cost *cost, oc_model *model, oc_error *error) {
    oc_datatype *datatypes = OC_NEW_ARRAY(&cost->arena, oc_datatype, oc_model_value_ids(model));
    oc_model_infer_datatypes(model, true, datatypes);
    counter c = {cost, oc_constants_new(model, affordable_elements), datatypes, .error = error};
    bool ok = true;
    OC_FOR_NODES(node, oc_model_graph(model))
        ok = ok && count_node(&c, node);
    oc_constants_free(c.constants);
    return ok;
}

bool oc_cost_measure(oc_cost *cost, const oc_model *model, oc_error *error) {
    oc_model *copy = oc_model_clone(model);
    oc_freeze_defaults(copy);
    cost->assumes_batch = assume_batch_of_one(cost, copy);
    bool ok = oc_model_validate(copy, error) && oc_model_infer(copy, error) &&
              count_nodes(cost, copy, error);
    oc_model_free(copy);
    return ok;
}

oc_cost_sums oc_cost_sum(const oc_node_cost *nodes, size_t count) {
    oc_cost_sums sums = {0};
    for (size_t i = 0; i < count; i++) {
        const oc_node_cost *node = &nodes[i];
        sums.macs += node->macs;
        sums.bit_operations += node->macs * node->left.bits * node->right.bits;
        sums.weights += node->weights;
        sums.weight_bits += node->weights * node->weight.bits;
        sums.results += node->results;
        sums.result_bits += node->results * node->result.bits;
    }
    return sums;
}
