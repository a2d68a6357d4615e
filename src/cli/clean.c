/* The main command: load, run a pipeline, verify, save. Saving is the last thing that can fail. */
#include "cli/cli.h"
#include "cli/last_resort.h"
#include "io/file.h"
#include "io/format.h"
#include "io/save.h"
#include "view/page.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void show_message(void *context, oc_message_kind kind, const char *text) {
    oc_cli *cli = context;
    if (kind == OC_MESSAGE_NOTE)
        oc_cli_note(cli, text);
    else if (oc_cli_flag(cli, OC_FLAG_VERBOSE))
        oc_cli_print(stderr, "%s%s", kind == OC_MESSAGE_DECLINED ? "  " : "", text);
    else if (kind == OC_MESSAGE_PROGRESS)
        oc_cli_show_progress(cli, text);
}

static bool set_up_pipeline(oc_cli *cli, oc_pipeline *pipeline) {
    oc_error *error = &cli->error;
    bool ok = oc_cli_add_fixed_sizes(cli, pipeline);
    if (!oc_cli_flag(cli, OC_FLAG_PIPELINE) && !oc_cli_flag(cli, OC_FLAG_PASS)) {
        /* The default is the shipped one, whatever lies in the current folder. */
        const char *tidy = oc_shipped_pipeline_text("tidy", error);
        ok = ok && tidy && oc_pipeline_add_text(pipeline, tidy, strlen(tidy), error);
    }
    for (size_t i = 0; ok && i < cli->arguments.count; i++) {
        const oc_argument *given = &cli->arguments.items[i];
        switch (given->flag) {
        case OC_FLAG_PIPELINE: ok = oc_pipeline_add_file(pipeline, given->text, error); break;
        case OC_FLAG_PASS: ok = oc_pipeline_add_pass(pipeline, given->text, error); break;
        case OC_FLAG_SKIP: ok = oc_pipeline_skip(pipeline, given->text, error); break;
        case OC_FLAG_KEEP: oc_pipeline_keep(pipeline, given->text); break;
        case OC_FLAG_STOP_AFTER: oc_pipeline_stop_after(pipeline, (size_t)given->integer); break;
        default: break;
        }
    }
    const oc_argument *mode = oc_cli_flag(cli, OC_FLAG_VERIFY);
    if (mode)
        oc_pipeline_set_verify_mode(pipeline, (oc_verify_mode)mode->integer);
    oc_pipeline_on_message(pipeline, show_message, cli);
    return ok;
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return oc_same(a, b) || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                             first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

static bool writes_to_stdout(const oc_cli *cli) {
    return oc_same(cli->operands.items[1], OC_STANDARD_OUTPUT);
}

static bool check_destinations(oc_cli *cli) {
    if (writes_to_stdout(cli) && isatty(STDOUT_FILENO))
        return oc_fail(&cli->error, OC_ERROR_USAGE, "a model is not written to a terminal");
    if (!oc_check_name_to_save(cli->operands.items[1], &cli->error))
        return oc_fail_within(&cli->error, "%s", cli->operands.items[1]);
    const oc_argument *report = oc_cli_flag(cli, OC_FLAG_REPORT);
    if (!report)
        return true;
    if (!oc_ends_with(report->text, ".json") && !oc_ends_with(report->text, ".html"))
        return oc_fail(&cli->error, OC_ERROR_USAGE,
                       "the report's name must end in .json or .html, unlike %s", report->text);
    for (size_t i = 0; i < cli->operands.count; i++)
        if (is_same_file(report->text, cli->operands.items[i]))
            return oc_fail(&cli->error, OC_ERROR_USAGE, "the report would overwrite the model %s",
                           cli->operands.items[i]);
    return true;
}

static const char *adopted(oc_cli *cli, char *text, const char *ending) {
    const char *copy = oc_arena_format(&cli->arena, "%s%s", oc_or_empty(text), ending);
    free(text);
    return copy;
}

static void print_summary(oc_cli *cli, const oc_report *report, FILE *stream) {
    const char *line = adopted(cli, oc_report_summary(report), "");
    for (const char *end = NULL; (end = strchr(line, '\n')); line = end + 1) {
        bool is_verdict = !end[1];
        oc_cli_print_in(is_verdict ? oc_cli_colour_of(oc_report_verdict(report)) : OC_PLAIN, stream,
                        "%.*s", (int)(end - line), line);
    }
}

typedef struct {
    oc_cli *cli;
    const oc_report *report;
    oc_exit status;
} outcome;

static bool print_outcome(void *context, oc_error *error) {
    const outcome *o = context;
    FILE *stream = writes_to_stdout(o->cli) ? stderr : stdout;
    oc_cli_end_progress(o->cli);
    const oc_comparison *comparison = oc_report_comparison(o->report);
    if (oc_cli_flag(o->cli, OC_FLAG_VERBOSE))
        fputs(oc_layer_lines(&o->cli->arena, comparison), stderr);
    if (oc_cli_flag(o->cli, OC_FLAG_JSON))
        fputs(adopted(o->cli, oc_report_json(o->report), "\n"), stream);
    else if (o->status == OC_EXIT_DONE && !oc_cli_flag(o->cli, OC_FLAG_QUIET))
        print_summary(o->cli, o->report, stream);
    else if (o->status != OC_EXIT_DONE)
        fputs(oc_score_lines(&o->cli->arena, comparison), stderr);
    return oc_cli_flush(stream, error);
}

static bool write_report(oc_cli *cli, const oc_report *report, const oc_model *original,
                         const oc_model *result) {
    const oc_argument *path = oc_cli_flag(cli, OC_FLAG_REPORT);
    if (!path)
        return true;
    const char *text = oc_ends_with(path->text, ".json")
                           ? adopted(cli, oc_report_json(report), "\n")
                           : oc_report_page(&cli->arena, report, original, result,
                                            oc_path_name(cli->operands.items[0]));
    return oc_write_file(path->text, text, strlen(text), oc_model_audience(original),
                         &cli->error) ||
           oc_fail_within(&cli->error, "cannot write the report");
}

/* The outcome is printed just before the rename: a save that fails has printed none, and an outcome
 * that is lost leaves OUT as it was. */
static bool save(oc_cli *cli, oc_model *model, outcome *o) {
    oc_last_resort_watch(cli->operands.items[1]);
    size_t shown = 0;
    while (oc_model_note(model, shown))
        shown++;
    const oc_argument *place = oc_cli_flag(cli, OC_FLAG_EXTERNAL_DATA);
    if (place)
        oc_model_set_external_data(model, (oc_external_data)place->integer);
    oc_cli_show_progress(cli, "saving");
    bool is_saved = oc_model_save_with(model, cli->operands.items[1],
                                       (oc_last_step){print_outcome, o}, &cli->error);
    oc_cli_end_progress(cli);
    if (!is_saved)
        return false;
    while (oc_model_note(model, shown))
        oc_cli_note(cli, oc_model_note(model, shown++));
    return true;
}

static oc_exit status_of(const oc_cli *cli, oc_verdict verdict) {
    if (verdict == OC_MISMATCH)
        return OC_EXIT_FOUND;
    bool is_refused = verdict == OC_NOT_VERIFIED && oc_cli_flag(cli, OC_FLAG_REQUIRE_VERIFIED);
    return is_refused ? OC_EXIT_NOT_VERIFIED : OC_EXIT_DONE;
}

static oc_exit conclude(oc_cli *cli, const oc_report *report, const oc_model *original,
                        oc_model *result) {
    oc_exit status = status_of(cli, oc_report_verdict(report));
    outcome o = {cli, report, status};
    if (!write_report(cli, report, original, result) ||
        !(status == OC_EXIT_DONE ? save(cli, result, &o) : print_outcome(&o, &cli->error)))
        return oc_cli_fail(cli);
    if (status != OC_EXIT_DONE)
        oc_cli_print_in(OC_RED, stderr, "onnxclean: %s: %s; %s was not written",
                        status == OC_EXIT_FOUND ? "mismatch" : "not verified",
                        oc_report_reason(report), cli->operands.items[1]);
    return status;
}

static oc_exit clean(oc_cli *cli) {
    /* A reader that has gone, or a limit on file sizes, must not end the program halfway. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    const char *path = cli->operands.items[0];
    oc_pipeline *pipeline = oc_pipeline_new(cli->registry);
    oc_model *original = NULL, *result = NULL;
    oc_report *report = NULL;
    if (check_destinations(cli) && set_up_pipeline(cli, pipeline))
        original = oc_model_load(path, &cli->error);
    if (original && oc_cli_set_up_verifier(cli, oc_pipeline_verifier(pipeline), original)) {
        oc_cli_show_progress(cli, "cleaning");
        report = oc_pipeline_run(pipeline, original, &result, &cli->error);
        oc_cli_end_progress(cli);
        if (!report)
            oc_fail_within(&cli->error, "%s", path);
    }
    oc_exit status = report ? conclude(cli, report, original, result) : oc_cli_fail(cli);
    oc_report_free(report);
    oc_model_free(result);
    oc_model_free(original);
    oc_pipeline_free(pipeline);
    return status;
}

const oc_command oc_clean_command = {
    .name = "",
    .operands = "IN OUT",
    .help = "Clean an ONNX model, and verify that the result computes the same.",
    .fewest_operands = 2,
    .most_operands = 2,
    .flags = OC_TAKES(PLUGIN) | OC_TAKES(PIPELINE) | OC_TAKES(PASS) | OC_TAKES(SKIP) |
             OC_TAKES(KEEP) | OC_TAKES(STOP_AFTER) | OC_TAKES(DIM) | OC_TAKES(SHAPE) |
             OC_TAKES(VERIFY) | OC_TAKES(REQUIRE_VERIFIED) | OC_TAKES_VERIFIER_FLAGS |
             OC_TAKES(EXTERNAL_DATA) | OC_TAKES(REPORT) | OC_TAKES(JSON) | OC_TAKES(QUIET) |
             OC_TAKES(VERBOSE) | OC_TAKES(VERSION),
    .run = clean,
};
