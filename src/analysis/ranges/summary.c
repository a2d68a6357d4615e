#include "analysis/ranges/summary.h"

#include "base/map.h"
#include "onnxclean/graph.h"

oc_names oc_operators_without_bounds(oc_arena *arena, const oc_ranges *ranges) {
    oc_names names = {0};
    oc_map seen = {0};
    for (size_t i = 0; i < ranges->values.count; i++) {
        const oc_value_bounds *bounds = &ranges->values.items[i];
        oc_node *node = oc_value_producer(bounds->value);
        if (!node || bounds->source != OC_BOUNDS_OF_ELEMENT_TYPE ||
            bounds->value != oc_node_output(node, 0) || oc_map_get(&seen, oc_node_op_type(node)))
            continue;
        oc_map_put(arena, &seen, oc_node_op_type(node), node);
        OC_PUSH(arena, names, oc_node_op_type(node));
    }
    return names;
}

static int bits_for(oc_cell cell) {
    int digits = cell.low < 0 ? 0 : 1;
    while (cell.low < -ldexp(1, digits) || cell.high >= ldexp(1, digits))
        digits++;
    return digits + (cell.low < 0);
}

const char *oc_integer_type_name(oc_arena *arena, oc_cell cell) {
    return oc_arena_format(arena, "%s%d", cell.low < 0 ? "INT" : "UINT", bits_for(cell));
}

const char *oc_bias_role_name(oc_bias_role role) {
    static const char *const names[] = {"none", "included", "excluded"};
    return names[role];
}

static json_t *bound_json(double number) {
    return oc_json_real(number + 0.0);
}

static json_t *whole_json(double number) {
    return fabs(number) < 0x1p63 ? json_integer((json_int_t)number) : oc_json_real(number);
}

static json_t *lattice_json(oc_cell cell) {
    oc_lattice lattice = oc_cell_lattice(cell);
    if (lattice.scale == 0)
        return json_null();
    return json_pack("{so so so so}", "scale", bound_json(lattice.scale), "bias",
                     bound_json(lattice.bias), "min", whole_json(oc_step_of(lattice, cell.low)),
                     "max", whole_json(oc_step_of(lattice, cell.high)));
}

static void add_channels(json_t *json, const oc_value_bounds *bounds) {
    json_t *lows = json_array(), *highs = json_array(), *stuck = json_array();
    json_t *lattices = json_array();
    for (int64_t c = 0; c < bounds->channel_count; c++) {
        oc_cell cell = oc_channel_bounds(bounds, c);
        json_array_append_new(lows, bound_json(cell.low));
        json_array_append_new(highs, bound_json(cell.high));
        json_array_append_new(lattices, lattice_json(cell));
        if (oc_cell_is_stuck(cell))
            json_array_append_new(stuck, json_pack("{sI so}", "channel", (json_int_t)c, "value",
                                                   bound_json(cell.low)));
    }
    json_object_set_new(json, "axis",
                        bounds->axis == OC_NO_AXIS ? json_null() : json_integer(bounds->axis));
    json_object_set_new(json, "channel_min", lows);
    json_object_set_new(json, "channel_max", highs);
    json_object_set_new(json, "channel_integers", lattices);
    json_object_set_new(json, "stuck_channels", stuck);
}

static json_t *value_json(const oc_value_bounds *bounds) {
    static const char *const sources[] = {"given", "datatype", "element_type", "constant",
                                          "derived"};
    const oc_node *node = oc_value_producer(bounds->value);
    json_t *json =
        json_pack("{so so ss so so sb}", "name", oc_json_text(oc_value_name(bounds->value)),
                  "op_type", oc_json_text(node ? oc_node_op_type(node) : NULL), "source",
                  sources[bounds->source], "min", bound_json(bounds->overall.low), "max",
                  bound_json(bounds->overall.high), "may_be_nan", bounds->overall.may_be_nan);
    json_object_set_new(json, "integers", lattice_json(bounds->overall));
    add_channels(json, bounds);
    return json;
}

static json_t *integers_json(oc_arena *arena, oc_cell cell) {
    return json_pack("{so so si sb ss}", "min", whole_json(cell.low), "max", whole_json(cell.high),
                     "bits", bits_for(cell), "signed", cell.low < 0, "datatype",
                     oc_integer_type_name(arena, cell));
}

static json_t *accumulator_json(oc_arena *arena, const oc_accumulator *sum) {
    json_t *json = json_pack("{so so so ss}", "node", oc_json_text(oc_node_name(sum->node)),
                             "op_type", oc_json_text(oc_node_op_type(sum->node)), "output",
                             oc_json_text(oc_value_name(oc_node_output(sum->node, 0))), "bias",
                             oc_bias_role_name(sum->bias));
    json_object_update_new(json, integers_json(arena, sum->partial));
    json_object_set_new(json, "result", integers_json(arena, sum->total));
    return json;
}

json_t *oc_ranges_json(oc_arena *arena, const oc_ranges *ranges) {
    json_t *values = json_array(), *sums = json_array(), *operators = json_array();
    for (size_t i = 0; i < ranges->values.count; i++)
        json_array_append_new(values, value_json(&ranges->values.items[i]));
    for (size_t i = 0; i < ranges->accumulators.count; i++)
        json_array_append_new(sums, accumulator_json(arena, &ranges->accumulators.items[i]));
    oc_names names = oc_operators_without_bounds(arena, ranges);
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(operators, oc_json_text(names.items[i]));
    return json_pack("{so so so}", "values", values, "accumulators", sums, "unsupported",
                     operators);
}
