/* One walk forwards finds the values whose last bits depend on the runtime. One walk backwards,
 * from the jumps and the poles, finds what is read of each value. Both err on the side of "read".
 */
#include "rewrite/sensitivity.h"

#include "base/text.h"
#include "ops/row.h"

/* Those of its record, with what goes with a jump or a tiny epsilon. */
static oc_details details_of(const oc_node *node) {
    const oc_operator *op = oc_op_of(node);
    if (!op) {
        /* Hardware flows put nodes of their own behind every layer, and none tests for NaN. */
        unsigned unknown = oc_node_function(node) || node->schema ? OC_EVERY_DETAIL : OC_AT_POLE;
        unknown |= OC_DECIDES_JUMP;
        return (oc_details){.reads = {unknown, unknown}};
    }
    oc_details details = op->details;
    if (op->weigh_constants)
        op->weigh_constants(node, &details);
    unsigned reads = 0;
    if (oc_node_has(node, OC_JUMPS)) {
        /* A quantizer has no jump as close to 0 as a comparison can. */
        reads = op->traits & OC_QUANTIZES ? OC_LAST_BITS : OC_AT_JUMP;
        details.forgets = OC_TINY_VALUES;
        if (oc_node_output(node, 0) && oc_value_dtype(oc_node_output(node, 0)) == OC_STRING)
            reads = OC_EVERY_DETAIL;
        reads |= OC_DECIDES_JUMP;
    } else if (oc_node_attr(node, "epsilon") && oc_node_float(node, "epsilon", 0) < 1e-9) {
        reads = OC_TINY_VALUES;
    }
    details.reads[0] |= reads;
    details.reads[1] |= reads;
    return details;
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

/* Without an epsilon, a BatchNormalization is how some pipelines spell a Mul or an Add. */
static bool blurs(const oc_node *node) {
    bool is_affine =
        oc_same(node->op_type, "BatchNormalization") && oc_node_float(node, "epsilon", 1) == 0;
    return oc_node_has(node, OC_BLURS) && !node->stands_in_exactly && !is_affine;
}

/* Past a jump runtimes agree again, but for the inputs that lie right at it. */
static void find_blur(oc_sensitivity *analysis, const oc_node *node) {
    if (!oc_op_of(node) || oc_node_has(node, OC_JUMPS) || oc_node_subgraph(node, 0))
        return;
    bool is_blurred = blurs(node);
    /* Where it chooses, one operand's blur does not reach the other's elements. */
    bool needs_all = oc_node_has(node, OC_CHOOSES);
    size_t operands =
        oc_node_has(node, OC_MOVES_FIRST | OC_SECOND_IS_TYPE) ? 1 : node->inputs.count;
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
    if (known->is_blurred || !(details & OC_LAST_BITS))
        details &= ~(unsigned)(OC_LAST_BITS | OC_DECIDES_JUMP);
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
    oc_details own = details_of(node);
    unsigned handed_on = read_of_any(analysis, &node->outputs) & ~own.forgets;
    for (size_t i = 0; oc_node_subgraph(node, i); i++) {
        handed_on |= read_of_any(analysis, &oc_node_subgraph(node, i)->inputs);
        mark_outputs_read(analysis, oc_node_subgraph(node, i), handed_on | own.reads[0]);
    }
    if (oc_node_function(node))
        mark_outputs_read(analysis, oc_node_function(node), handed_on);
    for (size_t i = 0; i < node->inputs.count; i++)
        mark_read(analysis, oc_node_input(node, i), handed_on | own.reads[i > 0]);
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
    do {
        analysis->has_grown = false;
        for (size_t i = 0; i < model->roots.count; i++)
            find_reads_in(analysis, model->roots.items[i]);
    } while (analysis->has_grown && (model->has_subgraphs || model->roots.count > 1));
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
