/* onnxclean ranges: bounds by channel, stuck channels and accumulators. */
#include "analysis/ranges/ranges.h"
#include "analysis/ranges/summary.h"
#include "cli/cli.h"

#include <inttypes.h>

typedef OC_VECTOR(oc_input_bounds) bounds_list;
typedef OC_VECTOR(const char *) table;

static bool parse_end(const char *text, double *number) {
    bool is_negative = *text == '-';
    if (!oc_same(text + is_negative, "inf"))
        return oc_parse_real(text, number) && !isnan(*number);
    *number = is_negative ? -INFINITY : INFINITY;
    return true;
}

static bool parse_bounds(oc_cli *cli, const char *text, oc_input_bounds *bounds) {
    const char *sign = strrchr(text, '='), *low = sign ? sign + 1 : text, *comma = strchr(low, ',');
    bounds->name = sign ? oc_arena_substring(&cli->arena, text, (size_t)(sign - text)) : NULL;
    if (!comma || !parse_end(comma + 1, &bounds->high) ||
        !parse_end(oc_arena_substring(&cli->arena, low, (size_t)(comma - low)), &bounds->low))
        return oc_fail(&cli->error, OC_ERROR_USAGE,
                       "'--range' takes [INPUT=]LOW,HIGH, but is given '%s'", text);
    return bounds->low <= bounds->high ||
           oc_fail(&cli->error, OC_ERROR_USAGE, "in '--range %s', LOW is above HIGH", text);
}

static bool check_input(oc_cli *cli, const oc_model *model, const char *name) {
    size_t index = 0;
    if (!oc_cli_find_input(cli, model, name, &index))
        return false;
    return !oc_value_initializer(oc_graph_input(oc_model_graph(model), index)) ||
           oc_fail(&cli->error, OC_ERROR_USAGE,
                   "input '%s' has a stored value, which is taken as constant", name);
}

static bool read_bounds(oc_cli *cli, const oc_model *model, bounds_list *list) {
    for (size_t i = 0; i < cli->arguments.count; i++) {
        oc_input_bounds bounds;
        if (cli->arguments.items[i].flag != OC_FLAG_RANGE)
            continue;
        if (!parse_bounds(cli, cli->arguments.items[i].text, &bounds) ||
            (bounds.name && !check_input(cli, model, bounds.name)))
            return false;
        OC_PUSH(&cli->arena, *list, bounds);
    }
    return true;
}

static void print_notes(oc_cli *cli, const oc_ranges *ranges) {
    for (size_t i = 0; i < ranges->values.count; i++) {
        const oc_value_bounds *bounds = &ranges->values.items[i];
        if (oc_value_is_input(bounds->value) && bounds->source == OC_BOUNDS_OF_ELEMENT_TYPE &&
            isinf(bounds->overall.high))
            oc_cli_note(cli, oc_arena_format(&cli->arena, "input '%s' is unbounded; see --range",
                                             oc_value_name(bounds->value)));
    }
    oc_names operators = oc_operators_without_bounds(&cli->arena, ranges);
    oc_text note = {&cli->arena};
    for (size_t i = 0; i < operators.count; i++)
        oc_text_format(&note, "%s%s",
                       i ? ", " : "no bounds were derived for: ", operators.items[i]);
    if (note.size)
        oc_cli_note(cli, oc_text_string(&note));
}

#define ADD_CELLS(cli, rows, ...) add_cells(cli, rows, (const char *[]){__VA_ARGS__, NULL})

static void add_cells(oc_cli *cli, table *rows, const char *const *cells) {
    for (; *cells; cells++)
        OC_PUSH(&cli->arena, *rows, *cells);
}

/* Reads back as the same number, so a bound is never rounded inward. */
static const char *real_text(oc_cli *cli, const oc_value *value, double number) {
    return oc_format_real(&cli->arena, number + 0.0, oc_value_dtype(value) == OC_FLOAT);
}

static const char *count_text(oc_cli *cli, int64_t count) {
    return oc_arena_format(&cli->arena, "%" PRId64, count);
}

static void add_value(oc_cli *cli, table *rows, const oc_value_bounds *bounds) {
    const oc_value *value = bounds->value;
    const oc_node *node = oc_value_producer(value);
    int64_t stuck = 0;
    for (int64_t c = 0; c < bounds->channel_count; c++)
        stuck += oc_cell_is_stuck(oc_channel_bounds(bounds, c));
    ADD_CELLS(cli, rows, oc_value_name(value), node ? oc_node_op_type(node) : "input",
              real_text(cli, value, bounds->overall.low),
              real_text(cli, value, bounds->overall.high),
              bounds->channel_count ? count_text(cli, bounds->channel_count) : "-",
              bounds->channel_count ? count_text(cli, stuck) : "-");
}

static void add_channels(oc_cli *cli, table *rows, const oc_value_bounds *bounds) {
    for (int64_t c = 0; c < bounds->channel_count; c++) {
        oc_cell cell = oc_channel_bounds(bounds, c);
        ADD_CELLS(cli, rows, oc_value_name(bounds->value), count_text(cli, c),
                  real_text(cli, bounds->value, cell.low),
                  real_text(cli, bounds->value, cell.high));
    }
}

static bool is_stuck(const oc_value_bounds *bounds, int64_t channel) {
    return channel >= 0 && channel < bounds->channel_count &&
           oc_cell_is_stuck(oc_channel_bounds(bounds, channel));
}

/* In runs, such as "0-3, 7". */
static void add_stuck_channels(oc_cli *cli, table *rows, const oc_value_bounds *bounds) {
    oc_text runs = {&cli->arena};
    for (int64_t c = 0; c < bounds->channel_count; c++) {
        if (is_stuck(bounds, c) && !is_stuck(bounds, c - 1))
            oc_text_format(&runs, "%s%" PRId64, runs.size ? ", " : "", c);
        else if (is_stuck(bounds, c) && !is_stuck(bounds, c + 1))
            oc_text_format(&runs, "-%" PRId64, c);
    }
    if (runs.size)
        ADD_CELLS(cli, rows, oc_value_name(bounds->value), oc_text_string(&runs));
}

static void add_accumulator(oc_cli *cli, table *rows, const oc_accumulator *sum) {
    const char *name = oc_node_name(sum->node);
    ADD_CELLS(cli, rows, *name ? name : oc_value_name(oc_node_output(sum->node, 0)),
              oc_node_op_type(sum->node), oc_bias_role_name(sum->bias),
              oc_arena_format(&cli->arena, "%.0f", sum->partial.low + 0.0),
              oc_arena_format(&cli->arena, "%.0f", sum->partial.high + 0.0),
              oc_integer_type_name(&cli->arena, sum->partial),
              oc_integer_type_name(&cli->arena, sum->total));
}

/* Tables are set apart by empty lines. One that has only its headings is left out. */
static void print_table(table rows, size_t columns, size_t left, bool is_first) {
    if (rows.count == columns)
        return;
    fputs(is_first ? "" : "\n", stdout);
    oc_cli_print_table(rows.items, rows.count, columns, left);
}

static table add_each_value(oc_cli *cli, const oc_ranges *ranges, table rows,
                            void (*add)(oc_cli *, table *, const oc_value_bounds *)) {
    for (size_t i = 0; i < ranges->values.count; i++)
        if (ranges->values.items[i].source != OC_BOUNDS_CONSTANT)
            add(cli, &rows, &ranges->values.items[i]);
    return rows;
}

static void print_tables(oc_cli *cli, const oc_ranges *ranges) {
    table values = {0}, channels = {0}, stuck = {0}, sums = {0};
    ADD_CELLS(cli, &values, "value", "from", "min", "max", "channels", "stuck");
    print_table(add_each_value(cli, ranges, values, add_value), values.count, 2, true);
    ADD_CELLS(cli, &channels, "value", "channel", "min", "max");
    if (oc_cli_flag(cli, OC_FLAG_CHANNELS))
        print_table(add_each_value(cli, ranges, channels, add_channels), channels.count, 1, false);
    ADD_CELLS(cli, &stuck, "value", "stuck channels");
    print_table(add_each_value(cli, ranges, stuck, add_stuck_channels), stuck.count, 2, false);
    ADD_CELLS(cli, &sums, "integer layer", "operator", "bias", "min", "max", "accumulator",
              "result");
    size_t columns = sums.count;
    for (size_t i = 0; i < ranges->accumulators.count; i++)
        add_accumulator(cli, &sums, &ranges->accumulators.items[i]);
    print_table(sums, columns, 3, false);
}

static oc_exit run(oc_cli *cli) {
    oc_model *model = oc_cli_load_sized(cli, cli->operands.items[0]);
    bounds_list given = {0};
    oc_ranges ranges;
    bool ok = model && read_bounds(cli, model, &given) &&
              oc_find_ranges(&cli->arena, model, given.count, given.items, &ranges, &cli->error);
    if (ok) {
        print_notes(cli, &ranges);
        if (oc_cli_flag(cli, OC_FLAG_JSON))
            oc_cli_print_json(oc_ranges_json(&cli->arena, &ranges));
        else
            print_tables(cli, &ranges);
    }
    oc_model_free(model);
    return ok ? OC_EXIT_DONE : oc_cli_fail(cli);
}

const oc_command oc_ranges_command = {
    .name = "ranges",
    .operands = "MODEL",
    .help = "Bound every value by channel, and size the accumulators.",
    .fewest_operands = 1,
    .most_operands = 1,
    .flags = OC_TAKES(PLUGIN) | OC_TAKES(RANGE) | OC_TAKES(CHANNELS) | OC_TAKES(DIM) |
             OC_TAKES(SHAPE) | OC_TAKES(JSON) | OC_TAKES(QUIET),
    .run = run,
};
