/* Printing, and the set-up that several commands need. */
#include "cli/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

bool oc_cli_is_terminal(FILE *stream) {
    return isatty(fileno(stream)) && !oc_same(oc_or_empty(getenv("TERM")), "dumb");
}

OC_PRINTF(3, 0)
static void print_line(oc_colour colour, FILE *stream, const char *format, va_list arguments) {
    oc_arena arena = {0};
    const char *line = oc_escape(&arena, oc_arena_vformat(&arena, format, arguments));
    if (colour && !*oc_or_empty(getenv("NO_COLOR")) && oc_cli_is_terminal(stream))
        fprintf(stream, "\033[%dm%s\033[0m\n", (int)colour, line);
    else
        fprintf(stream, "%s\n", line);
    oc_arena_clear(&arena);
}

void oc_cli_print(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(OC_PLAIN, stream, format, arguments);
    va_end(arguments);
}

void oc_cli_print_in(oc_colour colour, FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(colour, stream, format, arguments);
    va_end(arguments);
}

/* A reader that has gone, as `head` does, has all that it wants. */
bool oc_cli_flush(FILE *stream, oc_error *error) {
    bool ok = (fflush(stream) == 0 && !ferror(stream)) || errno == EPIPE ||
              oc_fail(error, OC_ERROR_FILE, "cannot write the output: %s", strerror(errno));
    clearerr(stream);
    return ok;
}

oc_colour oc_cli_colour_of(oc_verdict verdict) {
    return verdict == OC_VERIFIED ? OC_GREEN : verdict == OC_MISMATCH ? OC_RED : OC_YELLOW;
}

void oc_cli_print_json(json_t *json) {
    char *text = oc_json_finish(json);
    puts(oc_or_empty(text));
    free(text);
}

oc_exit oc_cli_fail(const oc_cli *cli) {
    oc_cli_print_in(OC_RED, stderr, "onnxclean: error: %s", cli->error.message);
    if (cli->error.status == OC_ERROR_MISCOMPUTED)
        return OC_EXIT_FOUND;
    return cli->error.status == OC_ERROR_USAGE ? OC_EXIT_USAGE : OC_EXIT_MODEL;
}

oc_model *oc_cli_load(oc_cli *cli, const char *path) {
    oc_model *model = oc_model_load(path, &cli->error);
    if (model)
        oc_model_use_operators(model, cli->registry);
    for (size_t i = 0; model && oc_model_note(model, i); i++)
        oc_cli_note(cli, oc_arena_format(&cli->arena, "%s: %s", path, oc_model_note(model, i)));
    return model;
}

bool oc_cli_find_input(oc_cli *cli, const oc_model *model, const char *name, size_t *index) {
    const oc_graph *graph = oc_model_graph(model);
    oc_suggestion suggestion = {.typed = name};
    for (*index = 0; *index < oc_graph_input_count(graph); ++*index) {
        const char *valid = oc_value_name(oc_graph_input(graph, *index));
        if (oc_same(valid, name))
            return true;
        oc_suggestion_consider(&suggestion, valid);
    }
    return oc_fail(&cli->error, OC_ERROR_USAGE, "the model has no input '%s'%s", name,
                   oc_suggestion_text(&cli->arena, &suggestion));
}

oc_datum *oc_cli_load_input(oc_cli *cli, const oc_value *input, const char *path) {
    oc_datum *datum = oc_datum_load(path, oc_value_declared_type(input), &cli->error);
    if (!datum)
        oc_fail_within(&cli->error, "input '%s'", oc_value_name(input));
    return datum;
}

/* An inner value will do, since a cut can make an input of it. */
static bool set_input(oc_cli *cli, oc_verifier *verifier, const oc_model *model,
                      const oc_argument *argument) {
    const oc_value *value = oc_graph_find_value(oc_model_graph(model), argument->name);
    if (!value)
        return oc_cli_find_input(cli, model, argument->name, &(size_t){0});
    oc_datum *datum = oc_cli_load_input(cli, value, argument->text);
    if (!datum)
        return false;
    oc_verifier_set_input(verifier, argument->name, datum);
    oc_datum_release(datum);
    return true;
}

bool oc_cli_set_up_verifier(oc_cli *cli, oc_verifier *verifier, const oc_model *original) {
    const oc_argument *report = oc_cli_flag(cli, OC_FLAG_REPORT);
    oc_verifier_set_layers(verifier, oc_cli_flag(cli, OC_FLAG_VERBOSE) ||
                                         (report && oc_ends_with(report->text, ".html")));
    bool ok = true;
    for (size_t i = 0; ok && i < cli->arguments.count; i++) {
        const oc_argument *given = &cli->arguments.items[i];
        switch (given->flag) {
        case OC_FLAG_RTOL: oc_verifier_set_rtol(verifier, given->real); break;
        case OC_FLAG_ATOL: oc_verifier_set_atol(verifier, given->real); break;
        case OC_FLAG_SEED: oc_verifier_set_seed(verifier, (uint64_t)given->integer); break;
        case OC_FLAG_LOOP_BUDGET: oc_verifier_set_loop_budget(verifier, given->integer); break;
        case OC_FLAG_WORK_BUDGET: oc_verifier_set_work_budget(verifier, given->integer); break;
        case OC_FLAG_MEMORY_LIMIT: oc_verifier_set_memory_limit(verifier, given->integer); break;
        case OC_FLAG_TEST_DIM: oc_verifier_set_dim(verifier, given->name, given->integer); break;
        case OC_FLAG_INPUT: ok = set_input(cli, verifier, original, given); break;
        case OC_FLAG_DATA:
            ok = oc_verifier_add_data(verifier, original, given->text, &cli->error);
            break;
        default: break;
        }
    }
    return ok;
}
