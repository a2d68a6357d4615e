/* The commands that write a model: load, transform or merge, verify, save. Saving is the last
 * thing that can fail. */
#include "cli.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static void show_message(void *context, oc_message_kind kind, const char *text) {
    oc_cli *cli = context;
    if (kind == OC_MESSAGE_NOTE)
        oc_show_line(&cli->err, OC_TONE_NOTE, "%s", text);
    else if (cli->out.is_verbose)
        oc_show_line(&cli->err, OC_TONE_PLAIN, "%s%s", kind == OC_MESSAGE_DECLINED ? "  " : "",
                     text);
    else if (kind == OC_MESSAGE_PROGRESS)
        oc_cli_show_progress(cli, text);
}

static bool set_up_pipeline(oc_cli *cli, oc_pipeline *pipeline) {
    oc_error *error = &cli->error;
    bool ok = oc_pipeline_add_sizes(pipeline, cli->size_count, cli->sizes, error);
    if (!oc_cli_flag(cli, OC_FLAG_PIPELINE) && !oc_cli_flag(cli, OC_FLAG_PASS) &&
        !oc_cli_flag(cli, OC_FLAG_FOR)) {
        /* The default is the shipped one, whatever lies in the current folder. */
        const char *tidy = oc_shipped_pipeline_text("tidy", error);
        ok = ok && tidy && oc_pipeline_add_text(pipeline, tidy, strlen(tidy), error);
    }
    for (const oc_argument *given = cli->arguments; ok && given->text; given++) {
        switch (given->flag) {
        case OC_FLAG_PIPELINE: ok = oc_pipeline_add_file(pipeline, given->text, error); break;
        case OC_FLAG_PASS: ok = oc_pipeline_add_pass(pipeline, given->text, error); break;
        case OC_FLAG_FOR: ok = oc_pipeline_add_target(pipeline, given->text, error); break;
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
    if (!cli->out.is_verbose)
        oc_pipeline_omit_declines(pipeline);
    return ok;
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                                 first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

static const char *destination(const oc_cli *cli) {
    return cli->operands[cli->operand_count - 1];
}

static bool writes_to_stdout(const oc_cli *cli) {
    return strcmp(destination(cli), OC_STANDARD_OUTPUT) == 0;
}

/* A file may also stand in an option of a pass, as in values=x=x.npy. */
static bool names_file(oc_cli *cli, const oc_argument *given, const char *path) {
    static const oc_flag reading[] = {OC_FLAG_DATA, OC_FLAG_FOR, OC_FLAG_INPUT, OC_FLAG_PIPELINE,
                                      OC_FLAG_PLUGIN};
    for (size_t i = 0; i < OC_COUNT(reading); i++)
        if (given->flag == reading[i])
            return is_same_file(given->text, path);
    for (const char *c = given->text; given->flag == OC_FLAG_PASS && (c = strchr(c, '=')); c++)
        if (is_same_file(oc_cli_format(cli, "%.*s", (int)strcspn(c + 1, ","), c + 1), path))
            return true;
    return false;
}

static bool spares_what_is_read(oc_cli *cli, const char *path) {
    for (const oc_argument *given = cli->arguments; given->text && access(path, F_OK) == 0; given++)
        if (names_file(cli, given, path))
            return oc_fail(&cli->error, OC_ERROR_USAGE,
                           "%s would be overwritten, but '--%s' reads it", path,
                           oc_flags[given->flag].name);
    return true;
}

static bool check_destinations(oc_cli *cli, oc_pipeline *pipeline) {
    if (writes_to_stdout(cli) && isatty(STDOUT_FILENO))
        return oc_fail(&cli->error, OC_ERROR_USAGE, "a model is not written to a terminal");
    if (!oc_check_name_to_save(destination(cli), &cli->error))
        return oc_fail_within(&cli->error, "%s", destination(cli));
    const oc_argument *report = oc_cli_flag(cli, OC_FLAG_REPORT);
    if (!spares_what_is_read(cli, destination(cli)))
        return false;
    if (!report)
        return true;
    if (!spares_what_is_read(cli, report->text) ||
        !oc_pipeline_expect_report(pipeline, report->text, &cli->error))
        return false;
    for (size_t i = 0; i < cli->operand_count; i++)
        if (is_same_file(report->text, cli->operands[i]))
            return oc_fail(&cli->error, OC_ERROR_USAGE, "the report would overwrite the model %s",
                           cli->operands[i]);
    return true;
}

typedef struct {
    oc_cli *cli;
    const oc_report *report;
    oc_exit status;
} outcome;

static bool print_outcome(void *context, oc_error *error) {
    const outcome *o = context;
    oc_cli *cli = o->cli;
    oc_cli_end_progress(cli);
    if (cli->out.is_verbose)
        oc_show_layers(&cli->err, oc_report_comparison(o->report));
    if (cli->out.is_json || o->status == OC_EXIT_DONE)
        oc_show_report(writes_to_stdout(cli) ? &cli->err : &cli->out, o->report);
    else
        oc_show_scores(&cli->err, oc_report_comparison(o->report));
    return oc_cli_flush(writes_to_stdout(cli) ? stderr : stdout, error);
}

static bool write_report(oc_cli *cli, const oc_report *report) {
    const oc_argument *path = oc_cli_flag(cli, OC_FLAG_REPORT);
    const char *slash = strrchr(cli->operands[0], '/');
    return !path || oc_report_save(report, cli->models[0], cli->models[1],
                                   slash ? slash + 1 : cli->operands[0], path->text, &cli->error);
}

/* The outcome is printed just before the rename: a save that fails has printed none, and an outcome
 * that is lost leaves OUT as it was. */
static bool save(oc_cli *cli, oc_model *model, outcome *o) {
    oc_last_resort_watch(destination(cli));
    size_t shown = 0;
    while (oc_model_note(model, shown))
        shown++;
    const oc_argument *place = oc_cli_flag(cli, OC_FLAG_EXTERNAL_DATA);
    if (place)
        oc_model_set_external_data(model, (oc_external_data)place->integer);
    oc_cli_show_progress(cli, "saving");
    bool is_saved = oc_model_save_if(model, destination(cli), print_outcome, o, &cli->error);
    oc_cli_end_progress(cli);
    if (!is_saved)
        return false;
    while (oc_model_note(model, shown))
        oc_show_line(&cli->err, OC_TONE_NOTE, "%s", oc_model_note(model, shown++));
    return true;
}

static oc_exit status_of(const oc_cli *cli, oc_verdict verdict) {
    if (verdict == OC_MISMATCH)
        return OC_EXIT_FOUND;
    bool is_refused = verdict == OC_NOT_VERIFIED && oc_cli_flag(cli, OC_FLAG_REQUIRE_VERIFIED);
    return is_refused ? OC_EXIT_NOT_VERIFIED : OC_EXIT_DONE;
}

static oc_exit conclude(oc_cli *cli, const oc_report *report) {
    oc_exit status = status_of(cli, oc_report_verdict(report));
    outcome o = {cli, report, status};
    if (!write_report(cli, report) ||
        !(status == OC_EXIT_DONE ? save(cli, cli->models[1], &o) : print_outcome(&o, &cli->error)))
        return oc_cli_fail(cli);
    if (status != OC_EXIT_DONE)
        oc_show_line(&cli->err, OC_TONE_BAD, "onnxclean: %s: %s; %s was not written",
                     status == OC_EXIT_FOUND ? "mismatch" : "not verified",
                     oc_report_reason(report), destination(cli));
    return status;
}

/* A reader that has gone, or a limit on file sizes, must not end the program halfway. */
static void outlast_failed_writes(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

oc_exit oc_cli_clean(oc_cli *cli) {
    outlast_failed_writes();
    const char *path = cli->operands[0];
    oc_pipeline *pipeline = oc_pipeline_new(cli->registry);
    oc_report *report = NULL;
    if (check_destinations(cli, pipeline) && set_up_pipeline(cli, pipeline))
        cli->models[0] = oc_model_load(path, &cli->error);
    if (cli->models[0] &&
        oc_cli_set_up_verifier(cli, cli->models[0], oc_pipeline_verifier(pipeline))) {
        oc_cli_show_progress(cli, "cleaning");
        report = oc_pipeline_run(pipeline, cli->models[0], &cli->models[1], &cli->error);
        oc_cli_end_progress(cli);
        if (!report)
            oc_fail_within(&cli->error, "%s", path);
    }
    oc_exit status = report ? conclude(cli, report) : oc_cli_fail(cli);
    oc_report_free(report);
    oc_pipeline_free(pipeline);
    return status;
}

static oc_merger *new_merger(oc_cli *cli) {
    const char **outputs = oc_cli_alloc(cli, cli->argument_count, sizeof *outputs);
    const char **inputs = oc_cli_alloc(cli, cli->argument_count, sizeof *inputs);
    size_t count = 0;
    for (const oc_argument *given = cli->arguments; given->text; given++) {
        if (given->flag != OC_FLAG_CONNECT)
            continue;
        outputs[count] = given->name;
        inputs[count++] = given->text;
    }
    return oc_merger_new(cli->models[0], cli->models[1], count, outputs, inputs, &cli->error);
}

oc_exit oc_cli_merge(oc_cli *cli) {
    outlast_failed_writes();
    bool is_loaded = check_destinations(cli, NULL) && oc_cli_load(cli, 0) && oc_cli_load(cli, 1);
    oc_merger *merger = is_loaded ? new_merger(cli) : NULL;
    oc_verifier *verifier = oc_verifier_new();
    const oc_argument *mode = oc_cli_flag(cli, OC_FLAG_VERIFY);
    oc_report *report = NULL;
    oc_model *result = NULL;
    if (merger && oc_cli_set_up_verifier(cli, oc_merger_draft(merger), verifier)) {
        oc_cli_show_progress(cli, "merging");
        report = oc_merger_run(merger, mode && mode->integer == OC_VERIFY_OFF ? NULL : verifier,
                               &result, &cli->error);
        oc_cli_end_progress(cli);
    }
    oc_verifier_free(verifier);
    oc_merger_free(merger);
    oc_model_free(cli->models[1]);
    cli->models[1] = result;
    for (size_t i = 0; report && oc_report_note(report, i); i++)
        oc_show_line(&cli->err, OC_TONE_NOTE, "%s", oc_report_note(report, i));
    oc_exit status = report ? conclude(cli, report) : oc_cli_fail(cli);
    oc_report_free(report);
    return status;
}
