/* onnxclean cost: operations and memory, by node and in total. */
#include "analysis/cost.h"
#include "cli/cli.h"

static const char *const headings[] = {
    "node", "operands", "MACs", "bit operations", "weight bits", "activation bits",
};
enum { COLUMNS = OC_COUNT(headings), TEXT_COLUMNS = 2 };

static void fill_numbers(oc_arena *arena, const char **row, oc_cost_sums sums) {
    const double numbers[] = {sums.macs, sums.bit_operations, sums.weight_bits, sums.result_bits};
    for (size_t i = 0; i < OC_COUNT(numbers); i++)
        row[TEXT_COLUMNS + i] = oc_arena_format(arena, "%.0f", numbers[i]);
}

static void print_table(oc_cost *cost) {
    size_t count = COLUMNS * (cost->nodes.count + 2);
    const char **cells = OC_NEW_ARRAY(&cost->arena, const char *, count), **row = cells + COLUMNS;
    memcpy(cells, headings, sizeof headings);
    for (size_t i = 0; i < cost->nodes.count; i++, row += COLUMNS) {
        const oc_node_cost *node = &cost->nodes.items[i];
        char left[OC_DATATYPE_NAME_SIZE], right[OC_DATATYPE_NAME_SIZE];
        row[0] = *node->name ? node->name : node->key;
        row[1] = oc_arena_format(&cost->arena, "%s x %s", oc_datatype_name(node->left, left),
                                 oc_datatype_name(node->right, right));
        fill_numbers(&cost->arena, row, oc_cost_sum(node, 1));
    }
    row[0] = "total";
    row[1] = "";
    fill_numbers(&cost->arena, row, oc_cost_sum(cost->nodes.items, cost->nodes.count));
    oc_cli_print_table(cells, count, COLUMNS, TEXT_COLUMNS);
}

static void print_notes(oc_cli *cli, const oc_cost *cost) {
    if (cost->assumes_batch)
        oc_cli_note(cli, "the batch size is open, and is taken to be 1");
    oc_text uncounted = {&cli->arena};
    for (size_t i = 0; i < cost->uncounted.count; i++)
        oc_text_format(&uncounted, "%s%s", i ? ", " : "not counted: ", cost->uncounted.items[i]);
    if (uncounted.size)
        oc_cli_note(cli, oc_text_string(&uncounted));
}

static oc_exit run(oc_cli *cli) {
    oc_model *model = oc_cli_load_sized(cli, cli->operands.items[0]);
    oc_cost cost = {.counts_zeros = oc_cli_flag(cli, OC_FLAG_COUNT_ZEROS) != NULL};
    bool ok = model && oc_cost_measure(&cost, model, &cli->error);
    if (ok) {
        print_notes(cli, &cost);
        if (oc_cli_flag(cli, OC_FLAG_JSON))
            oc_cli_print_json(oc_cost_json(&cost));
        else
            print_table(&cost);
    }
    oc_arena_clear(&cost.arena);
    oc_model_free(model);
    return ok ? OC_EXIT_DONE : oc_cli_fail(cli);
}

const oc_command oc_cost_command = {
    .name = "cost",
    .operands = "MODEL",
    .help = "Count the operations and the memory of one inference.",
    .fewest_operands = 1,
    .most_operands = 1,
    .flags = OC_TAKES(PLUGIN) | OC_TAKES(DIM) | OC_TAKES(SHAPE) | OC_TAKES(COUNT_ZEROS) |
             OC_TAKES(JSON) | OC_TAKES(QUIET),
    .run = run,
};
