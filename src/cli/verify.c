/* onnxclean verify: whether two models compute the same. */
#include "cli/cli.h"
#include "pipeline/report.h"

static oc_exit conclude(oc_cli *cli, const oc_comparison *comparison) {
    static const oc_exit statuses[] = {[OC_VERIFIED] = OC_EXIT_DONE,
                                       [OC_MISMATCH] = OC_EXIT_FOUND,
                                       [OC_NOT_VERIFIED] = OC_EXIT_NOT_VERIFIED};
    const char *reason = oc_comparison_reason(comparison);
    oc_exit status = statuses[oc_comparison_verdict(comparison)];
    if (oc_cli_flag(cli, OC_FLAG_JSON)) {
        oc_cli_print_json(oc_comparison_json(comparison, reason));
    } else if (status != OC_EXIT_DONE || !oc_cli_flag(cli, OC_FLAG_QUIET)) {
        if (oc_cli_flag(cli, OC_FLAG_VERBOSE))
            fputs(oc_layer_lines(&cli->arena, comparison), stdout);
        fputs(oc_score_lines(&cli->arena, comparison), stdout);
        oc_cli_print_in(oc_cli_colour_of(oc_comparison_verdict(comparison)), stdout, "%s",
                        oc_verdict_line(&cli->arena, comparison, reason));
    }
    return status;
}

static oc_exit verify(oc_cli *cli) {
    oc_model *a = oc_cli_load(cli, cli->operands.items[0]);
    oc_model *b = a ? oc_cli_load(cli, cli->operands.items[1]) : NULL;
    oc_verifier *verifier = oc_verifier_new();
    oc_comparison *comparison = NULL;
    oc_cli_show_progress(cli, "comparing");
    if (b && oc_cli_set_up_verifier(cli, verifier, a))
        comparison = oc_verify_unrelated(verifier, a, b, &cli->error);
    oc_cli_end_progress(cli);
    oc_exit status = comparison ? conclude(cli, comparison) : oc_cli_fail(cli);
    oc_comparison_free(comparison);
    oc_verifier_free(verifier);
    oc_model_free(b);
    oc_model_free(a);
    return status;
}

const oc_command oc_verify_command = {
    .name = "verify",
    .operands = "A B",
    .help = "Compare what two models compute.",
    .fewest_operands = 2,
    .most_operands = 2,
    .flags = OC_TAKES(PLUGIN) | OC_TAKES_VERIFIER_FLAGS | OC_TAKES(JSON) | OC_TAKES(QUIET) |
             OC_TAKES(VERBOSE),
    .run = verify,
};
