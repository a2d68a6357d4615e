/* Takes the nodes of the main graph in order, and gives each to its operator's range rule. */
#include "analysis/ranges/ranges.h"

#include "analysis/constants.h"
#include "ir/graph.h"
#include "onnxclean/annotation.h"
#include "ops/ranges/rule.h"

static const double affordable_elements = 1 << 25;

typedef struct {
    oc_arena *arena, scratch;
    oc_constants *constants;
    oc_known *known; /* by value id */
    oc_ranges *ranges;
} analysis;

/* Inference may not know what a foreign node gives, which then is taken for a tensor. */
static bool may_hold_numbers(const oc_value *value) {
    oc_kind kind = oc_type_kind(oc_value_type(value));
    oc_dtype dtype = oc_value_dtype(value);
    return (kind == OC_KIND_TENSOR || kind == OC_KIND_UNKNOWN) &&
           (dtype == OC_UNDEFINED || oc_dtype_is_numeric(dtype));
}

static int64_t rank_of(const oc_value *value) {
    return oc_max(oc_value_rank(value), 0);
}

static int64_t usual_channel_axis(const oc_value *value) {
    const char *layout = oc_or_empty(oc_value_layout(value)), *letter = strchr(layout, 'C');
    int64_t rank = rank_of(value);
    return letter && (int64_t)strlen(layout) == rank ? letter - layout : oc_min(rank - 1, 1);
}

static void list_channels(analysis *a, const oc_known *known, oc_value_bounds *bounds) {
    int64_t axis = known->channel_axis;
    int64_t count = axis == OC_NO_AXIS ? 0 : oc_fixed_size(bounds->value, axis);
    if (known->constant || !oc_cells_fit(1, &count))
        return;
    bounds->axis = axis;
    bounds->channel_count = count;
    if (known->range.dims[axis] > 1) {
        oc_range channels = oc_range_along(&a->scratch, known->range, axis, count);
        bounds->channels = OC_COPY_ARRAY(a->arena, oc_cell, channels.cells, count);
    }
}

/* Fits a range, which may have no cells, to the value's element type and to its shape, of which
 * only the fixed sizes are sure to suit the nodes that read it. */
static oc_range stored_range(analysis *a, const oc_value *value, oc_range range) {
    oc_dtype dtype = oc_value_dtype(value);
    int64_t rank = rank_of(value), *dims = oc_unit_dims(&a->scratch, rank);
    if (!range.cells || dtype == OC_UNDEFINED)
        return oc_range_uniform(&a->scratch, rank, oc_cell_any(dtype));
    oc_cover_dims(rank, dims, range.rank, range.dims);
    for (int64_t i = 0; i < rank; i++)
        dims[i] = dims[i] == oc_fixed_size(value, i) ? dims[i] : 1;
    range = oc_range_over(&a->scratch, range, rank, dims);
    for (int64_t i = 0; i < range.count; i++)
        range.cells[i] = oc_cell_stored(range.cells[i], dtype);
    return oc_range_compact(&a->scratch, range);
}

static void record(analysis *a, const oc_value *value, oc_known known, oc_bounds_source source) {
    known.constant = oc_constant_of(a->constants, value);
    if (!may_hold_numbers(value) || (known.constant && !oc_dtype_is_numeric(known.constant->dtype)))
        return;
    if (known.constant)
        known.range = oc_range_of_constant(&a->scratch, value, known.constant, known.range);
    oc_range range = stored_range(a, value, known.range);
    known.range = (oc_range){range.rank, range.count,
                             OC_COPY_ARRAY(a->arena, int64_t, range.dims, range.rank),
                             OC_COPY_ARRAY(a->arena, oc_cell, range.cells, range.count)};
    if (known.channel_axis == OC_NO_AXIS || known.channel_axis >= range.rank)
        known.channel_axis = usual_channel_axis(value);
    a->known[oc_value_id(value)] = known;
    oc_value_bounds bounds = {value, known.constant ? OC_BOUNDS_CONSTANT : source,
                              oc_range_hull(range), OC_NO_AXIS};
    list_channels(a, &known, &bounds);
    OC_PUSH(a->arena, a->ranges->values, bounds);
}

static bool has_ranks(const oc_node *node) {
    for (size_t i = 0; i < oc_node_input_count(node); i++)
        if (oc_node_input(node, i) && oc_value_rank(oc_node_input(node, i)) == OC_UNKNOWN_RANK)
            return false;
    return oc_value_rank(oc_node_output(node, 0)) != OC_UNKNOWN_RANK;
}

/* A function of single elements does not look at axes, and nor does one with fixed limits.
 * An operator from outside has not checked its inputs until it has their ranks. */
static bool can_derive(const oc_node *node, const oc_operator *op) {
    if (!op || !op->range)
        return false;
    bool ignores_axes = op->op_class <= OC_POINTWISE || op->curve;
    return (node->schema && ignores_axes) || has_ranks(node);
}

static bool is_numeric(const oc_value *value) {
    return value && may_hold_numbers(value) && oc_value_dtype(value) != OC_UNDEFINED;
}

static bool apply_rule(analysis *a, oc_site *site) {
    const oc_value *result = oc_node_output(site->node, 0);
    if (!is_numeric(result) || !can_derive(site->node, site->op))
        return false;
    size_t count = oc_node_input_count(site->node);
    oc_known *inputs = OC_NEW_ARRAY(site->arena, oc_known, count);
    for (size_t i = 0; i < count; i++) {
        const oc_value *input = oc_node_input(site->node, i);
        if (input && !is_numeric(input))
            return false;
        if (input)
            inputs[i] = a->known[oc_value_id(input)];
    }
    site->inputs = inputs;
    site->dtype = oc_value_dtype(result);
    site->rank = rank_of(result);
    return site->op->range(site);
}

/* Unless a rule says otherwise, the channels stay where the data has them. */
static int64_t inherited_axis(const analysis *a, const oc_node *node, const oc_value *result) {
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        const oc_value *input = oc_node_input(node, i);
        const oc_known *known = input ? &a->known[oc_value_id(input)] : NULL;
        if (known && known->range.cells && !known->constant && known->range.rank == rank_of(result))
            return known->channel_axis;
    }
    return OC_NO_AXIS;
}

static void visit(analysis *a, const oc_node *node) {
    size_t count = oc_node_output_count(node);
    oc_site site = {node, oc_op_of(node), .arena = &a->scratch,
                    .outputs = OC_NEW_ARRAY(&a->scratch, oc_known, count)};
    for (size_t i = 0; i < count; i++)
        site.outputs[i].channel_axis = OC_NO_AXIS;
    bool is_derived = apply_rule(a, &site);
    if (site.accumulator.node && !oc_constant_of(a->constants, oc_node_output(node, 0)))
        OC_PUSH(a->arena, a->ranges->accumulators, site.accumulator);
    for (size_t i = 0; i < count; i++) {
        const oc_value *result = oc_node_output(node, i);
        oc_known known = site.outputs[i];
        if (!result)
            continue;
        if (!is_derived)
            known.range = (oc_range){0};
        if (known.channel_axis == OC_NO_AXIS)
            known.channel_axis = inherited_axis(a, node, result);
        record(a, result, known, known.range.cells ? OC_BOUNDS_DERIVED : OC_BOUNDS_OF_ELEMENT_TYPE);
    }
    oc_arena_clear(&a->scratch);
}

static bool record_inputs(analysis *a, const oc_graph *graph, size_t count,
                          const oc_input_bounds *given, oc_error *error) {
    for (size_t i = 0; i < oc_graph_input_count(graph); i++) {
        oc_value_bounds bounds = {oc_graph_input(graph, i)};
        if (!may_hold_numbers(bounds.value))
            continue;
        if (is_numeric(bounds.value) && !oc_bound_input(&bounds, count, given, error))
            return false;
        oc_known known = {oc_range_uniform(&a->scratch, 0, bounds.overall), NULL, OC_NO_AXIS};
        record(a, bounds.value, known,
               is_numeric(bounds.value) ? bounds.source : OC_BOUNDS_OF_ELEMENT_TYPE);
    }
    return true;
}

static void record_initializers(analysis *a, const oc_graph *graph) {
    for (const oc_value *v = oc_graph_first_initializer(graph); v;
         v = oc_value_next_initializer(v)) {
        record(a, v, (oc_known){.channel_axis = OC_NO_AXIS}, OC_BOUNDS_OF_ELEMENT_TYPE);
        oc_arena_clear(&a->scratch);
    }
}

bool oc_find_ranges(oc_arena *arena, oc_model *model, size_t count, const oc_input_bounds *given,
                    oc_ranges *ranges, oc_error *error) {
    oc_graph *graph = oc_model_graph(model);
    oc_freeze_defaults(model);
    if (!oc_model_infer(model, error))
        return false;
    *ranges = (oc_ranges){0};
    analysis a = {arena, .constants = oc_constants_new(model, affordable_elements),
                  .known = OC_NEW_ARRAY(arena, oc_known, oc_model_value_ids(model)), ranges};
    bool ok = record_inputs(&a, graph, count, given, error);
    if (ok) {
        record_initializers(&a, graph);
        OC_FOR_NODES(node, graph)
            visit(&a, node);
    }
    oc_constants_free(a.constants);
    oc_arena_clear(&a.scratch);
    return ok;
}
