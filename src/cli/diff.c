/* onnxclean diff: how two models differ in structure. */
#include "view/diff.h"
#include "cli/cli.h"
#include "view/census.h"

static json_t *change_json(oc_arena *arena, const oc_node_change *change) {
    const oc_node *const *nodes = change->nodes;
    return json_pack("{ss so so so}", "change", oc_fate_names[change->fate], "before",
                     oc_json_text(nodes[0] ? oc_show_node(arena, nodes[0]) : NULL), "after",
                     oc_json_text(nodes[1] ? oc_show_node(arena, nodes[1]) : NULL), "how",
                     oc_json_text(change->how));
}

static json_t *diff_json(oc_arena *arena, const oc_diff *diff, oc_operator_counts counts) {
    json_t *operators = json_array(), *nodes = json_array(), *totals = json_object();
    for (size_t i = 0; i < counts.count; i++)
        json_array_append_new(operators,
                              json_pack("{so sI sI}", "name", oc_json_text(counts.items[i]->name),
                                        "before", (json_int_t)counts.items[i]->counts[0], "after",
                                        (json_int_t)counts.items[i]->counts[1]));
    for (size_t i = 0; i < diff->changes.count; i++)
        json_array_append_new(nodes, change_json(arena, &diff->changes.items[i]));
    for (oc_fate fate = 0; fate < OC_FATE_COUNT; fate++)
        json_object_set_new(totals, oc_fate_names[fate],
                            json_integer((json_int_t)diff->counts[fate]));
    return json_pack("{so so so so}", "interface",
                     oc_json_texts(diff->interface.items, diff->interface.count), "operators",
                     operators, "nodes", nodes, "totals", totals);
}

static void print_change(oc_arena *arena, const oc_node_change *change) {
    static const char signs[] = {
        [OC_NODE_CHANGED] = '~', [OC_NODE_REMOVED] = '-', [OC_NODE_ADDED] = '+'};
    static const oc_colour colours[] = {
        [OC_NODE_CHANGED] = OC_YELLOW, [OC_NODE_REMOVED] = OC_RED, [OC_NODE_ADDED] = OC_GREEN};
    if (change->fate == OC_NODE_RENAMED) {
        oc_cli_print(stdout, "= %s: %s", change->nodes[1]->op_type, change->how);
        return;
    }
    oc_cli_print_in(colours[change->fate], stdout, "%c %s", signs[change->fate],
                    oc_show_change(arena, change));
    if (*change->how)
        oc_cli_print(stdout, "    %s", change->how);
}

static void print_diff(oc_cli *cli, const oc_diff *diff, oc_operator_counts counts) {
    /* Where there are real changes, a renamed graph would bury them. */
    bool shows_renames =
        oc_cli_flag(cli, OC_FLAG_VERBOSE) || diff->counts[OC_NODE_RENAMED] == diff->changes.count;
    for (size_t i = 0; i < diff->changes.count; i++)
        if (shows_renames || diff->changes.items[i].fate != OC_NODE_RENAMED)
            print_change(&cli->arena, &diff->changes.items[i]);
    for (size_t i = 0; i < diff->interface.count; i++)
        oc_cli_print(stdout, "%s", diff->interface.items[i]);
    for (size_t i = 0; i < counts.count; i++)
        if (counts.items[i]->counts[0] != counts.items[i]->counts[1])
            oc_cli_print(stdout, "%s: %zu -> %zu", counts.items[i]->name,
                         counts.items[i]->counts[0], counts.items[i]->counts[1]);
    for (oc_fate fate = 0; fate < OC_FATE_COUNT; fate++)
        printf("%s%zu %s", fate ? ", " : "nodes: ", diff->counts[fate], oc_fate_names[fate]);
    puts("");
}

static oc_exit compare(oc_cli *cli, const oc_model *a, const oc_model *b) {
    oc_diff diff = oc_diff_models(&cli->arena, a, b);
    oc_operator_counts counts = oc_count_operators(&cli->arena, a, b);
    if (oc_cli_flag(cli, OC_FLAG_JSON))
        oc_cli_print_json(diff_json(&cli->arena, &diff, counts));
    else if (!oc_cli_flag(cli, OC_FLAG_QUIET))
        print_diff(cli, &diff, counts);
    return diff.changes.count || diff.interface.count ? OC_EXIT_FOUND : OC_EXIT_DONE;
}

static oc_exit run(oc_cli *cli) {
    oc_model *a = oc_cli_load(cli, cli->operands.items[0]);
    oc_model *b = a ? oc_cli_load(cli, cli->operands.items[1]) : NULL;
    oc_exit status = b ? compare(cli, a, b) : oc_cli_fail(cli);
    oc_model_free(b);
    oc_model_free(a);
    return status;
}

const oc_command oc_diff_command = {
    .name = "diff",
    .operands = "A B",
    .help = "Show the nodes added, removed, changed or merely renamed.",
    .fewest_operands = 2,
    .most_operands = 2,
    .flags = OC_TAKES(JSON) | OC_TAKES(QUIET) | OC_TAKES(VERBOSE),
    .run = run,
};
