/* One walk forwards finds the values whose last bits depend on the runtime. One walk backwards,
 * from the jumps and the poles, finds what is read of each value. Both err on the side of "read".
 */
#include "rewrite/sensitivity.h"

#include "onnxclean/attribute.h"
#include "onnxclean/rewrite.h"
#include "ops/op.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    EVERY_DETAIL = OC_LAST_BITS | OC_TINY_VALUES | OC_SIGN_OF_ZERO | OC_NON_FINITE,
    AT_JUMP = OC_LAST_BITS | OC_TINY_VALUES,
    AT_POLE = AT_JUMP | OC_SIGN_OF_ZERO,
    NEAR_ZERO = OC_TINY_VALUES | OC_SIGN_OF_ZERO,
};

typedef struct {
    const char *op_type;
    /* It sums in an order of the runtime's choosing, or by an approximation of the runtime's own.
     * Exp, Log, Pow and the reductions are not counted, since they are often exact on sizes. */
    bool blurs;
    unsigned forgets;  /* what the result does not show of the inputs */
    unsigned reads[2]; /* of the first input, and of the others */
} behaviour;

/* In order. Operators that jump say so themselves, and all others hand on what is read of them. */
static const behaviour behaviours[] = {
    {"Abs", .forgets = OC_SIGN_OF_ZERO},
    {"Acos", .reads = {OC_LAST_BITS}},
    {"Acosh", .reads = {OC_LAST_BITS}},
    {"Asin", .reads = {OC_LAST_BITS}},
    {"Atanh", .reads = {OC_LAST_BITS}},
    {"Attention", true, NEAR_ZERO},
    {"AveragePool", true},
    {"BatchNormalization", true, NEAR_ZERO},
    {"BitCast", .reads = {EVERY_DETAIL}},
    {"Conv", true, OC_SIGN_OF_ZERO},
    {"ConvTranspose", true, OC_SIGN_OF_ZERO},
    {"Cos", .forgets = NEAR_ZERO, .reads = {OC_LAST_BITS}},
    {"DFT", true, OC_SIGN_OF_ZERO},
    {"DeformConv", true, OC_SIGN_OF_ZERO},
    {"Div", .reads = {0, AT_POLE}},
    {"Einsum", true, OC_SIGN_OF_ZERO},
    {"Equal", .reads = {OC_NON_FINITE, OC_NON_FINITE}},
    {"Erf", true},
    {"Exp", .forgets = NEAR_ZERO},
    {"GRU", true, NEAR_ZERO},
    {"Gelu", true},
    {"Gemm", true, OC_SIGN_OF_ZERO},
    {"GlobalAveragePool", true},
    {"GlobalLpPool", true},
    {"Greater", .reads = {OC_NON_FINITE, OC_NON_FINITE}},
    {"GreaterOrEqual", .reads = {OC_NON_FINITE, OC_NON_FINITE}},
    {"GridSample", .reads = {0, OC_LAST_BITS}},
    {"GroupNormalization", true, NEAR_ZERO},
    {"InstanceNormalization", true, NEAR_ZERO},
    {"IsInf", .reads = {OC_LAST_BITS | OC_NON_FINITE}},
    {"IsNaN", .reads = {OC_LAST_BITS | OC_NON_FINITE}},
    {"LRN", true},
    {"LSTM", true, NEAR_ZERO},
    {"LayerNormalization", true, NEAR_ZERO},
    {"Less", .reads = {OC_NON_FINITE, OC_NON_FINITE}},
    {"LessOrEqual", .reads = {OC_NON_FINITE, OC_NON_FINITE}},
    {"LinearRegressor", true, OC_SIGN_OF_ZERO},
    {"Log", .forgets = OC_SIGN_OF_ZERO, .reads = {AT_JUMP}},
    {"LogSoftmax", true, NEAR_ZERO},
    {"LpNormalization", true, .reads = {OC_TINY_VALUES}},
    {"LpPool", true},
    {"MatMul", true, OC_SIGN_OF_ZERO},
    {"MaxRoiPool", .reads = {0, OC_LAST_BITS}},
    {"MeanVarianceNormalization", true, .reads = {OC_TINY_VALUES}},
    {"Mish", true},
    {"Normalizer", true, .reads = {OC_TINY_VALUES}},
    {"OneHot", .reads = {OC_LAST_BITS, OC_LAST_BITS}},
    {"RMSNormalization", true},
    {"RNN", true, NEAR_ZERO},
    {"Range", .reads = {AT_JUMP, AT_JUMP}},
    {"Reciprocal", .reads = {AT_POLE}},
    {"ReduceL1", .forgets = OC_SIGN_OF_ZERO},
    {"ReduceL2", .forgets = OC_SIGN_OF_ZERO},
    {"ReduceLogSum", .reads = {AT_JUMP}},
    {"ReduceLogSumExp", true, NEAR_ZERO},
    {"ReduceSumSquare", .forgets = OC_SIGN_OF_ZERO},
    {"Resize", .reads = {0, OC_LAST_BITS}},
    {"RoiAlign", .reads = {0, OC_LAST_BITS}},
    {"STFT", true, OC_SIGN_OF_ZERO},
    {"Sigmoid", true, NEAR_ZERO},
    {"Sin", .reads = {OC_LAST_BITS}},
    {"Softmax", true, NEAR_ZERO},
    {"Softplus", true, NEAR_ZERO},
    {"Sqrt", .reads = {AT_JUMP}},
    {"Swish", true},
    {"Tan", .reads = {OC_LAST_BITS}},
    {"Tanh", true},
    {"Upsample", .reads = {0, OC_LAST_BITS}},
};

static int by_name(const void *name, const void *row) {
    return strcmp(name, ((const behaviour *)row)->op_type);
}

/* `node` has a kernel, so its name says what it is in any domain. */
static behaviour listed_behaviour(const oc_node *node) {
    const behaviour *row =
        bsearch(node->op_type, behaviours, OC_COUNT(behaviours), sizeof *row, by_name);
    return row ? *row : (behaviour){0};
}

/* Whether it is a constant of floats that are all from `least` to `most` in size. */
static bool has_sizes_within(const oc_value *value, double least, double most) {
    const oc_tensor *tensor = value ? oc_value_constant(value) : NULL;
    bool is_within = tensor && oc_dtype_is_float(tensor->dtype) && !oc_value_is_sparse(value);
    for (int64_t i = 0; is_within && i < tensor->count; i++) {
        double size = fabs(oc_tensor_real(tensor, i));
        is_within = size >= least && size <= most;
    }
    return is_within;
}

/* Of a large weight, the first elements stand for all. */
static bool has_size_from(const oc_value *value, double least) {
    enum { MOST_READ = 1024 };
    const oc_tensor *tensor = value && !oc_value_is_sparse(value) ? oc_value_constant(value) : NULL;
    for (int64_t i = 0; tensor && i < tensor->count && i < MOST_READ; i++)
        if (oc_dtype_is_float(tensor->dtype) && fabs(oc_tensor_real(tensor, i)) >= least)
            return true;
    return false;
}

static bool is_whole_power(const oc_node *pow) {
    const oc_tensor *exponent = oc_value_constant(oc_node_input(pow, 1));
    double power = exponent && exponent->count == 1 ? oc_tensor_real(exponent, 0) : -1;
    return power >= 0 && power == floor(power);
}

/* A Cast to a float of 16 bits or more rounds, but does not jump. */
static bool jumps(const oc_node *node, const oc_op *op) {
    const oc_value *result = oc_node_output(node, 0);
    oc_dtype to = result ? oc_value_dtype(result) : OC_UNDEFINED;
    if (oc_node_is(node, "Cast") || oc_node_is(node, "CastLike"))
        return !oc_dtype_is_float(to) || oc_dtype_bits(to) < 16;
    return (op->flags & OC_OP_STEPS) || (oc_node_is(node, "MaxPool") && oc_node_output(node, 1));
}

/* The table's row, with what depends on the node's constants. */
static behaviour behaviour_of(const oc_node *node) {
    const double large = 64;
    const oc_op *op = oc_op_of(node);
    if (!op) {
        /* Hardware flows put nodes of their own behind every layer, and none tests for NaN. */
        unsigned unknown = oc_node_function(node) || node->schema ? EVERY_DETAIL : AT_POLE;
        return (behaviour){.reads = {unknown, unknown}};
    }
    behaviour b = listed_behaviour(node);
    const oc_value *left = oc_node_input(node, 0);
    const oc_value *right = oc_node_input(node, 1);
    unsigned reads = 0;
    if (jumps(node, op)) {
        /* A quantizer has no step as close to 0 as a comparison can. */
        reads = op->flags & OC_OP_QUANTIZES ? OC_LAST_BITS : AT_JUMP;
        b.forgets = OC_TINY_VALUES;
        if (oc_node_output(node, 0) && oc_value_dtype(oc_node_output(node, 0)) == OC_STRING)
            reads = EVERY_DETAIL;
    } else if (oc_node_is(node, "Pow") && !is_whole_power(node)) {
        reads = AT_POLE;
    } else if (oc_node_is(node, "Add") || oc_node_is(node, "Sub")) {
        if (has_sizes_within(left, 0x1p-4, INFINITY) || has_sizes_within(right, 0x1p-4, INFINITY))
            b.forgets = NEAR_ZERO;
        else if (has_sizes_within(left, 0x1p-149, INFINITY) ||
                 has_sizes_within(right, 0x1p-149, INFINITY))
            b.forgets = OC_SIGN_OF_ZERO;
    } else if (oc_node_is(node, "Mul") || oc_node_is(node, "MatMul") || oc_node_is(node, "Gemm") ||
               oc_node_is(node, "Conv")) {
        if (has_size_from(left, large) || has_size_from(right, large))
            reads = OC_TINY_VALUES;
    } else if (oc_node_attr(node, "epsilon") && oc_node_float(node, "epsilon", 0) < 1e-9) {
        reads = OC_TINY_VALUES;
    } else if (oc_node_is(node, "Div") && has_sizes_within(right, 0, 1 / large)) {
        reads = OC_TINY_VALUES;
    }
    b.reads[0] |= reads;
    b.reads[1] |= reads;
    return b;
}

static oc_value_sensitivity *entry(oc_sensitivity *analysis, const oc_value *value) {
    while (analysis->values.count <= value->id)
        OC_PUSH(analysis->arena, analysis->values, (oc_value_sensitivity){0});
    return &analysis->values.items[value->id];
}

static bool may_be_float(const oc_value *value) {
    oc_dtype dtype = oc_value_dtype(value);
    return !dtype || oc_dtype_is_float(dtype) || value->facts.type->kind != OC_KIND_TENSOR;
}

/* Past a jump runtimes agree again, but for the inputs that lie right at it. */
static void find_blur(oc_sensitivity *analysis, const oc_node *node) {
    const oc_op *op = oc_op_of(node);
    if (!op || jumps(node, op) || oc_node_subgraph(node, 0))
        return;
    bool interpolates = (oc_node_is(node, "Resize") || oc_node_is(node, "Upsample")) &&
                        strcmp(oc_node_string(node, "mode", "nearest"), "nearest") != 0;
    bool is_blurred = interpolates || listed_behaviour(node).blurs;
    /* Where it joins or chooses, one operand's blur does not reach the other's elements. */
    bool needs_all = (op->flags & OC_OP_MOVES_ALL) || oc_node_is(node, "Where") ||
                     oc_node_is(node, "Max") || oc_node_is(node, "Min") ||
                     strncmp(node->op_type, "Scatter", strlen("Scatter")) == 0;
    size_t operands = (op->flags & (OC_OP_MOVES_FIRST | OC_OP_SECOND_IS_TYPE)) && !needs_all
                          ? 1
                          : node->inputs.count;
    bool has_sharp_operand = false;
    for (size_t i = 0; i < operands; i++) {
        const oc_value *input = oc_node_input(node, i);
        if (!input || !may_be_float(input) || oc_value_constant(input))
            continue;
        is_blurred |= entry(analysis, input)->is_blurred;
        has_sharp_operand |= !entry(analysis, input)->is_blurred;
    }
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i])
            entry(analysis, node->outputs.items[i])->is_blurred =
                is_blurred && !(needs_all && has_sharp_operand);
}

static void mark_read(oc_sensitivity *analysis, const oc_value *value, unsigned details) {
    if (!value || !may_be_float(value))
        return;
    oc_value_sensitivity *known = entry(analysis, value);
    if (known->is_blurred)
        details &= ~(unsigned)OC_LAST_BITS;
    analysis->has_grown |= (details & ~(unsigned)known->reads) != 0;
    known->reads |= (unsigned char)details;
}

static unsigned read_of_any(oc_sensitivity *analysis, const oc_values *values) {
    unsigned details = 0;
    for (size_t i = 0; i < values->count; i++)
        if (values->items[i])
            details |= entry(analysis, values->items[i])->reads;
    return details;
}

static void mark_outputs_read(oc_sensitivity *analysis, const oc_graph *graph, unsigned details) {
    for (size_t i = 0; i < graph->outputs.count; i++)
        mark_read(analysis, oc_graph_output(graph, i), details);
}

/* Any output of a subgraph may become any output of its node, or any input of its next round. */
static void find_reads(oc_sensitivity *analysis, const oc_node *node) {
    behaviour b = behaviour_of(node);
    unsigned handed_on = read_of_any(analysis, &node->outputs) & ~b.forgets;
    for (size_t i = 0; oc_node_subgraph(node, i); i++) {
        handed_on |= read_of_any(analysis, &oc_node_subgraph(node, i)->inputs);
        mark_outputs_read(analysis, oc_node_subgraph(node, i), handed_on | b.reads[0]);
    }
    for (size_t i = 0; i < node->inputs.count; i++)
        mark_read(analysis, oc_node_input(node, i), handed_on | b.reads[i > 0]);
}

/* Once more for the node of a subgraph, as what its body reads of its inputs is known only then. */
static void find_reads_in(oc_sensitivity *analysis, const oc_graph *graph) {
    for (const oc_node *node = graph->last_node; node; node = oc_node_previous(node)) {
        find_reads(analysis, node);
        for (size_t i = 0; oc_node_subgraph(node, i); i++) {
            find_reads_in(analysis, oc_node_subgraph(node, i));
            find_reads(analysis, node);
        }
    }
}

oc_sensitivity *oc_sensitivity_new(oc_arena *arena, oc_model *model) {
    oc_sensitivity *analysis = OC_NEW(arena, oc_sensitivity);
    *analysis = (oc_sensitivity){arena};
    OC_FOR_ALL_NODES(node, model)
        find_blur(analysis, node);
    /* A function serves callers that may read anything. */
    for (size_t i = 1; i < model->roots.count; i++)
        mark_outputs_read(analysis, model->roots.items[i], EVERY_DETAIL);
    do {
        analysis->has_grown = false;
        for (size_t i = 0; i < model->roots.count; i++)
            find_reads_in(analysis, model->roots.items[i]);
    } while (analysis->has_grown && model->has_subgraphs);
    return analysis;
}

unsigned oc_sensitivity_of(oc_sensitivity *analysis, const oc_value *value) {
    return entry(analysis, value)->reads;
}

void oc_sensitivity_inherit(oc_sensitivity *analysis, const oc_value *replacement,
                            const oc_value *value) {
    mark_read(analysis, replacement, oc_sensitivity_of(analysis, value));
}

void oc_sensitivity_update(oc_sensitivity *analysis, size_t count, oc_node *const *nodes) {
    for (size_t i = 0; i < count; i++)
        if (!nodes[i]->is_removed)
            find_blur(analysis, nodes[i]);
    for (size_t i = count; i-- > 0;)
        if (!nodes[i]->is_removed)
            find_reads(analysis, nodes[i]);
}
