#include "analysis/cost.h"

#include "analysis/constants.h"
#include "base/map.h"
#include "base/text.h"
#include "onnxclean/model.h"
#include "ops/onnxruntime/expansion.h"

static const double affordable_elements = 1 << 28;

typedef struct {
    oc_cost *cost;
    oc_constants *constants;
    const oc_datatype *datatypes;
    oc_map seen; /* how many nodes of each operator */
    oc_map uncounted;
    oc_error *error;
} counter;

/* The codes of a quantized layer need no annotation to be integers. */
static oc_datatype datatype_of(const counter *c, const oc_node *node, const oc_value *value) {
    oc_dtype dtype = oc_value_dtype(value);
    if (oc_node_has(node, OC_QUANTIZES) && oc_dtype_is_integer(dtype) &&
        !oc_datatype_is_integer(c->datatypes[oc_value_id(value)]))
        return oc_datatype_integer(oc_dtype_bits(dtype), oc_dtype_is_signed(dtype));
    return c->datatypes[oc_value_id(value)];
}

static bool refuse_open_size(const counter *c, const oc_value *value) {
    return oc_fail(
        c->error, OC_ERROR_UNSUPPORTED,
        "the size of '%s' is not known; fix the sizes of the inputs with --dim or --shape",
        oc_value_name(value));
}

static bool count_elements(const counter *c, const oc_value *value, double *count) {
    if (oc_value_rank(value) == OC_UNKNOWN_RANK)
        return refuse_open_size(c, value);
    *count = 1;
    for (int64_t axis = 0, size = 0; axis < oc_value_rank(value); axis++) {
        if (!oc_dim_is_number(oc_dim_as_declared(oc_value_dim(value, axis)), &size))
            return refuse_open_size(c, value);
        *count *= (double)size;
    }
    return true;
}

static void count_weights(const counter *c, const oc_node *node, const oc_value *value,
                          oc_node_cost *entry) {
    const oc_tensor *weights = oc_constant_of(c->constants, value);
    int64_t all = oc_tensor_count(weights), kept = 0;
    /* There a 0 stands for -1, or is a code. */
    bool counts_zeros = c->cost->counts_zeros || oc_same(entry->op_type, "XnorPopcountMatMul") ||
                        oc_node_has(node, OC_QUANTIZES);
    for (int64_t i = 0; i < all; i++)
        kept += counts_zeros || oc_tensor_real(weights, i) != 0;
    entry->weight = datatype_of(c, node, value);
    entry->weights = (double)kept;
    entry->macs = all ? entry->macs / (double)all * (double)kept : 0;
}

/* A filter is held in memory even if it varies, and either operand of a product may be stored. */
static bool count_products(const counter *c, const oc_node *node, oc_node_cost *entry) {
    const oc_value *data = oc_node_input(node, 0), *weights = oc_node_weights(node);
    bool is_filter = oc_node_has(node, OC_SLIDES);
    int64_t terms = 0;
    if (!oc_dim_is_number(oc_dim_as_declared(oc_op_of(node)->multiply_adds(node)), &terms))
        return refuse_open_size(c, is_filter ? weights : data);
    /* A transposed convolution spreads each element of its input over that many results. */
    double elements = entry->results;
    if (oc_node_is(node, "ConvTranspose") && !count_elements(c, data, &elements))
        return false;
    entry->macs = elements * (double)terms;
    if (!weights)
        return true;
    entry->right = entry->weight = datatype_of(c, node, weights);
    if (oc_node_takes(node, "bits")) { /* they are packed into bytes */
        entry->right = entry->weight = oc_datatype_integer(oc_node_int(node, "bits", 0), false);
        if (oc_constant_of(c->constants, weights))
            entry->weights = (double)terms * (double)oc_node_int(node, "N", 0);
    } else if (oc_constant_of(c->constants, weights))
        count_weights(c, node, weights, entry);
    else if (is_filter)
        return count_elements(c, weights, &entry->weights);
    else if (oc_constant_of(c->constants, data))
        count_weights(c, node, data, entry);
    return true;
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
    const oc_operator *op = oc_op_of(node);
    bool is_covered = !oc_expansion_of(node) || oc_opset_for_body(node) > 0;
    if (!op || !is_covered || !op->multiply_adds || !result || !oc_node_input(node, 0)) {
        if (!oc_node_has(node, OC_NO_COST))
            note_uncounted(c, oc_node_op_type(node));
        return true;
    }
    oc_node_cost entry = {
        .op_type = oc_arena_string(arena, oc_node_op_type(node)),
        .name = oc_arena_string(arena, oc_node_name(node)),
        .key = oc_arena_format(arena, "%s_%zu", oc_node_op_type(node), number),
        .left = datatype_of(c, node, oc_node_input(node, 0)),
        .right = datatype_of(c, node, oc_node_input(node, 0)),
        .result = datatype_of(c, node, result),
    };
    if (!count_elements(c, result, &entry.results) || !count_products(c, node, &entry))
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
