/* Bounds by channel, stuck channels and accumulators. */
#include "analysis/range_analysis.h"
#include "analysis/ranges/summary.h"
#include "onnxclean/graph.h"
#include "show/display.h"

#include <inttypes.h>

static void show_notes(const oc_display *display, oc_arena *arena, const oc_ranges *ranges) {
    for (size_t i = 0; i < ranges->values.count; i++) {
        const oc_value_bounds *bounds = &ranges->values.items[i];
        if (oc_value_is_input(bounds->value) && bounds->source == OC_BOUNDS_OF_ELEMENT_TYPE &&
            isinf(bounds->overall.high))
            oc_show_line(display, OC_TONE_NOTE, "input '%s' is unbounded; see --range",
                         oc_value_name(bounds->value));
    }
    oc_names names = oc_operators_without_bounds(arena, ranges);
    oc_show_list(display, OC_TONE_NOTE, "no bounds were derived for", names.items, names.count);
}

/* Reads back as the same number, so a bound is never rounded inward. */
static const char *real_text(oc_text_table *table, const oc_value *value, double number) {
    return oc_format_real(table->arena, number + 0.0, oc_value_dtype(value) == OC_FLOAT);
}

static const char *count_text(oc_text_table *table, int64_t count) {
    return oc_arena_format(table->arena, "%" PRId64, count);
}

static bool is_stuck(const oc_value_bounds *bounds, int64_t channel) {
    return channel >= 0 && channel < bounds->channel_count &&
           oc_cell_is_stuck(oc_channel_bounds(bounds, channel));
}

static void add_value(oc_text_table *table, const oc_value_bounds *bounds) {
    const oc_value *value = bounds->value;
    const oc_node *node = oc_value_producer(value);
    int64_t stuck = 0;
    for (int64_t c = 0; c < bounds->channel_count; c++)
        stuck += is_stuck(bounds, c);
    OC_ADD_ROW(table, oc_value_name(value), node ? oc_node_op_type(node) : "input",
               real_text(table, value, bounds->overall.low),
               real_text(table, value, bounds->overall.high),
               bounds->channel_count ? count_text(table, bounds->channel_count) : "-",
               bounds->channel_count ? count_text(table, stuck) : "-");
}

static void add_channels(oc_text_table *table, const oc_value_bounds *bounds) {
    for (int64_t c = 0; c < bounds->channel_count; c++)
        OC_ADD_ROW(table, oc_value_name(bounds->value), count_text(table, c),
                   real_text(table, bounds->value, oc_channel_bounds(bounds, c).low),
                   real_text(table, bounds->value, oc_channel_bounds(bounds, c).high));
}

/* In runs, such as "0-3, 7". */
static void add_stuck_channels(oc_text_table *table, const oc_value_bounds *bounds) {
    oc_text runs = {table->arena};
    for (int64_t c = 0; c < bounds->channel_count; c++) {
        if (is_stuck(bounds, c) && !is_stuck(bounds, c - 1))
            oc_text_format(&runs, "%s%" PRId64, runs.size ? ", " : "", c);
        else if (is_stuck(bounds, c) && !is_stuck(bounds, c + 1))
            oc_text_format(&runs, "-%" PRId64, c);
    }
    if (runs.size)
        OC_ADD_ROW(table, oc_value_name(bounds->value), runs.bytes);
}

static void add_accumulator(oc_text_table *table, const oc_accumulator *sum) {
    const char *name = oc_node_name(sum->node);
    OC_ADD_ROW(table, *name ? name : oc_value_name(oc_node_output(sum->node, 0)),
               oc_node_op_type(sum->node), oc_bias_role_name(sum->bias),
               oc_arena_format(table->arena, "%.0f", sum->partial.low + 0.0),
               oc_arena_format(table->arena, "%.0f", sum->partial.high + 0.0),
               oc_integer_type_name(table->arena, sum->partial),
               oc_integer_type_name(table->arena, sum->total));
}

/* Tables are set apart by empty lines. One that has only its headings is left out. */
static void show_tables(const oc_display *display, oc_arena *arena, const oc_ranges *ranges) {
    enum { VALUES, CHANNELS, STUCK, SUMS };
    oc_text_table tables[] = {{arena, 2}, {arena, 1}, {arena, 2}, {arena, 3}};
    OC_ADD_ROW(&tables[VALUES], "value", "from", "min", "max", "channels", "stuck");
    OC_ADD_ROW(&tables[CHANNELS], "value", "channel", "min", "max");
    OC_ADD_ROW(&tables[STUCK], "value", "stuck channels");
    OC_ADD_ROW(&tables[SUMS], "integer layer", "operator", "bias", "min", "max", "accumulator",
               "result");
    for (size_t i = 0; i < ranges->values.count; i++) {
        const oc_value_bounds *bounds = &ranges->values.items[i];
        if (bounds->source == OC_BOUNDS_CONSTANT)
            continue;
        add_value(&tables[VALUES], bounds);
        add_stuck_channels(&tables[STUCK], bounds);
        if (display->is_verbose)
            add_channels(&tables[CHANNELS], bounds);
    }
    for (size_t i = 0; i < ranges->accumulators.count; i++)
        add_accumulator(&tables[SUMS], &ranges->accumulators.items[i]);
    for (size_t i = 0; i < OC_COUNT(tables); i++) {
        if (tables[i].cells.count == tables[i].columns)
            continue;
        if (i != VALUES)
            OC_SHOW(display, "%s", "");
        oc_show_table(display, &tables[i]);
    }
}

void oc_show_ranges(const oc_display *display, const oc_range_analysis *analysis) {
    oc_arena arena = {0};
    show_notes(display, &arena, &analysis->ranges);
    if (display->is_json)
        oc_show_json(display, oc_ranges_json(&arena, &analysis->ranges));
    else
        show_tables(display, &arena, &analysis->ranges);
    oc_arena_clear(&arena);
}
