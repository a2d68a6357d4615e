/* The table of commands, and those that take little more than a call of the library. */
#include "cli.h"

#include <math.h>
#include <stdlib.h>

static oc_exit verify(oc_cli *cli) {
    static const oc_exit statuses[] = {[OC_VERIFIED] = OC_EXIT_DONE,
                                       [OC_MISMATCH] = OC_EXIT_FOUND,
                                       [OC_NOT_VERIFIED] = OC_EXIT_NOT_VERIFIED};
    if (!oc_cli_load(cli, 0) || !oc_cli_load(cli, 1))
        return oc_cli_fail(cli);
    oc_verifier *verifier = oc_verifier_new();
    oc_comparison *comparison = NULL;
    oc_cli_show_progress(cli, "comparing");
    if (oc_cli_set_up_verifier(cli, cli->models[0], verifier))
        comparison = oc_verify_unrelated(verifier, cli->models[0], cli->models[1], &cli->error);
    oc_cli_end_progress(cli);
    if (comparison)
        oc_show_comparison(&cli->out, comparison);
    oc_exit status = comparison ? statuses[oc_comparison_verdict(comparison)] : oc_cli_fail(cli);
    oc_comparison_free(comparison);
    oc_verifier_free(verifier);
    return status;
}

static oc_exit diagnose(oc_cli *cli, const oc_profile *profile) {
    oc_model *model = cli->models[0] = oc_model_load(cli->operands[0], &cli->error);
    if (!model)
        return oc_cli_fail(cli);
    oc_model_use_operators(model, cli->registry);
    oc_diagnosis *diagnosis = oc_diagnosis_new(model, profile, cli->size_count, cli->sizes);
    oc_show_diagnosis(&cli->out, diagnosis, cli->operands[0]);
    bool is_accepted = oc_diagnosis_accepts(diagnosis);
    oc_diagnosis_free(diagnosis);
    return is_accepted ? OC_EXIT_DONE : OC_EXIT_FOUND;
}

static oc_exit check(oc_cli *cli) {
    const oc_argument *importer = oc_cli_flag(cli, OC_FLAG_FOR);
    oc_profile *profile = importer ? oc_profile_open(importer->text, &cli->error) : NULL;
    bool ok = importer ? profile != NULL
                       : cli->size_count == 0 || oc_fail(&cli->error, OC_ERROR_USAGE,
                                                         "'--dim' and '--shape' need '--for'");
    oc_exit status = ok ? diagnose(cli, profile) : oc_cli_fail(cli);
    oc_profile_free(profile);
    return status;
}

static oc_exit inspect(oc_cli *cli) {
    if (!oc_cli_load(cli, 0))
        return oc_cli_fail(cli);
    oc_show_model(&cli->out, cli->models[0]);
    return OC_EXIT_DONE;
}

static oc_exit diff(oc_cli *cli) {
    if (!oc_cli_load(cli, 0) || !oc_cli_load(cli, 1))
        return oc_cli_fail(cli);
    oc_diff *changes = oc_diff_new(cli->models[0], cli->models[1]);
    oc_show_diff(&cli->out, changes);
    bool differs = oc_diff_node(changes, 0) || oc_diff_interface(changes, 0);
    oc_diff_free(changes);
    return differs ? OC_EXIT_FOUND : OC_EXIT_DONE;
}

static oc_exit cost(oc_cli *cli) {
    bool counts_zeros = oc_cli_flag(cli, OC_FLAG_COUNT_ZEROS);
    return oc_cli_load(cli, 0) && oc_show_cost(&cli->out, cli->models[0], counts_zeros, &cli->error)
               ? OC_EXIT_DONE
               : oc_cli_fail(cli);
}

static bool parse_bounds(oc_cli *cli, const char *text, oc_input_bounds *bounds) {
    const char *sign = strrchr(text, '='), *low = sign ? sign + 1 : text;
    char *comma = NULL, *end = NULL;
    bounds->name = sign ? oc_cli_format(cli, "%.*s", (int)(sign - text), text) : NULL;
    bounds->low = strtod(low, &comma);
    bounds->high = comma != low && *comma == ',' ? strtod(comma + 1, &end) : NAN;
    if (!end || end == comma + 1 || *end || isunordered(bounds->low, bounds->high))
        return oc_fail(&cli->error, OC_ERROR_USAGE,
                       "'--range' takes [INPUT=]LOW,HIGH, but is given '%s'", text);
    return bounds->low <= bounds->high ||
           oc_fail(&cli->error, OC_ERROR_USAGE, "in '--range %s', LOW is above HIGH", text);
}

static oc_exit ranges(oc_cli *cli) {
    oc_input_bounds *bounds = oc_cli_alloc(cli, cli->argument_count, sizeof *bounds);
    size_t count = 0;
    bool ok = oc_cli_load(cli, 0);
    for (const oc_argument *given = cli->arguments; ok && given->text; given++)
        ok = given->flag != OC_FLAG_RANGE || parse_bounds(cli, given->text, &bounds[count++]);
    oc_range_analysis *analysis =
        ok ? oc_range_analysis_new(cli->models[0], count, bounds, &cli->error) : NULL;
    if (!analysis)
        return oc_cli_fail(cli);
    oc_show_ranges(&cli->out, analysis);
    oc_range_analysis_free(analysis);
    return OC_EXIT_DONE;
}

static oc_exit passes(oc_cli *cli) {
    bool ok = oc_show_passes(&cli->out, cli->registry, cli->operands[0], &cli->error);
    return ok ? OC_EXIT_DONE : oc_cli_fail(cli);
}

static oc_exit pipelines(oc_cli *cli) {
    bool ok = oc_show_pipelines(&cli->out, cli->operands[0], &cli->error);
    return ok ? OC_EXIT_DONE : oc_cli_fail(cli);
}

#define TAKES(flag) (UINT64_C(1) << OC_FLAG_##flag)
#define USUAL (TAKES(PLUGIN) | TAKES(THREADS) | TAKES(JSON) | TAKES(QUIET))
#define SIZES (TAKES(DIM) | TAKES(SHAPE))
#define RUNNING                                                                                    \
    (TAKES(SEED) | TAKES(INPUT) | TAKES(LOOP_BUDGET) | TAKES(WORK_BUDGET) | TAKES(MEMORY_LIMIT))
#define VERIFYING                                                                                  \
    (RUNNING | TAKES(RTOL) | TAKES(ATOL) | TAKES(TEST_DIM) | TAKES(DATA) | TAKES(VERBOSE))

const oc_command oc_commands[] = {
    {"", "IN OUT", 2, 2, oc_cli_clean,
     "Clean an ONNX model, and verify that the result computes the same.",
     USUAL | SIZES | VERIFYING | TAKES(PIPELINE) | TAKES(PASS) | TAKES(FOR) | TAKES(SKIP) |
         TAKES(KEEP) | TAKES(STOP_AFTER) | TAKES(VERIFY) | TAKES(REQUIRE_VERIFIED) |
         TAKES(EXTERNAL_DATA) | TAKES(REPORT) | TAKES(VERSION)},
    {"merge", "A B OUT", 3, 3, oc_cli_merge,
     "Feed A's outputs to B's inputs, and verify that against running the two in turn.",
     USUAL | (VERIFYING & ~TAKES(VERBOSE)) | TAKES(CONNECT) | TAKES(VERIFY) |
         TAKES(REQUIRE_VERIFIED) | TAKES(EXTERNAL_DATA)},
    {"run", "MODEL [INPUT.npy|.pb ...] --out DIR", 1, SIZE_MAX, oc_cli_run,
     "Run a model on the reference executor.",
     USUAL | RUNNING | TAKES(OUT) | TAKES(FORMAT) | TAKES(VALUE) | TAKES(ALL_VALUES)},
    {"verify", "A B", 2, 2, verify, "Compare what two models compute.", USUAL | VERIFYING},
    {"check", "MODEL", 1, 1, check,
     "Validate a model, and say what an importer will refuse or compute wrongly.",
     USUAL | SIZES | TAKES(FOR) | TAKES(VERBOSE)},
    {"inspect", "MODEL", 1, 1, inspect, "Show a model's opsets, interface, operators and size.",
     USUAL | TAKES(GRAPH)},
    {"diff", "A B", 2, 2, diff, "Show the nodes added, removed, changed or merely renamed.",
     TAKES(JSON) | TAKES(QUIET) | TAKES(VERBOSE)},
    {"cost", "MODEL", 1, 1, cost, "Count the operations and the memory of one inference.",
     USUAL | SIZES | TAKES(COUNT_ZEROS)},
    {"ranges", "MODEL", 1, 1, ranges, "Bound every value by channel, and size the accumulators.",
     USUAL | SIZES | TAKES(RANGE) | TAKES(CHANNELS)},
    {"passes", "[NAME]", 0, 1, passes, "List the passes, or show one with its options.",
     TAKES(PLUGIN) | TAKES(JSON)},
    {"pipelines", "[NAME]", 0, 1, pipelines, "List the shipped pipelines, or print one.",
     TAKES(JSON)},
    {"describe", "man|markdown|bash", 1, 1, oc_cli_describe,
     "Print the manual page, the reference, or the completion for bash.", TAKES(PLUGIN)},
    {0},
};
