/* Memory, printing, and the set-up that several commands need. */
#include "cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

struct oc_cli_block {
    struct oc_cli_block *next;
    max_align_t bytes[];
};

void *oc_cli_alloc(oc_cli *cli, size_t count, size_t size) {
    struct oc_cli_block *block = calloc(1, sizeof *block + count * size);
    if (!block)
        oc_end_without_memory();
    block->next = cli->blocks;
    cli->blocks = block;
    return block->bytes;
}

char *oc_cli_format(oc_cli *cli, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = oc_cli_alloc(cli, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

bool oc_cli_is_terminal(FILE *stream) {
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && (!terminal || strcmp(terminal, "dumb") != 0);
}

static void put(const oc_cli *cli, FILE *stream, oc_tone tone, const char *text) {
    static const int colours[] = {[OC_TONE_BAD] = 31, [OC_TONE_GOOD] = 32, [OC_TONE_WARY] = 33};
    const char *no_colour = getenv("NO_COLOR");
    if (tone == OC_TONE_NOTE)
        oc_cli_print_note(cli, text);
    else if (tone != OC_TONE_PLAIN && !(no_colour && *no_colour) && oc_cli_is_terminal(stream))
        fprintf(stream, "\033[%dm%s\033[0m\n", colours[tone], text);
    else
        fprintf(stream, "%s\n", text);
}

static void put_out(void *cli, oc_tone tone, const char *text) {
    put(cli, stdout, tone, text);
}

static void put_err(void *cli, oc_tone tone, const char *text) {
    put(cli, stderr, tone, text);
}

void oc_cli_open(oc_cli *cli) {
    *cli = (oc_cli){.out = {put_out, cli}, .err = {put_err, cli}, .registry = oc_registry_new()};
}

void oc_cli_close(oc_cli *cli) {
    oc_model_free(cli->models[1]);
    oc_model_free(cli->models[0]);
    oc_registry_free(cli->registry);
    for (struct oc_cli_block *next = NULL; cli->blocks; cli->blocks = next) {
        next = cli->blocks->next;
        free(cli->blocks);
    }
}

/* A reader that has gone, as `head` does, has all that it wants. */
bool oc_cli_flush(FILE *stream, oc_error *error) {
    bool ok = (fflush(stream) == 0 && !ferror(stream)) || errno == EPIPE ||
              oc_fail(error, OC_ERROR_FILE, "cannot write the output: %s", strerror(errno));
    clearerr(stream);
    return ok;
}

oc_exit oc_cli_fail(const oc_cli *cli) {
    oc_show_line(&cli->err, OC_TONE_BAD, "onnxclean: error: %s", cli->error.message);
    if (cli->error.status == OC_ERROR_MISCOMPUTED || cli->error.status == OC_ERROR_UNFIT)
        return OC_EXIT_FOUND;
    return cli->error.status == OC_ERROR_USAGE ? OC_EXIT_USAGE : OC_EXIT_MODEL;
}

oc_model *oc_cli_load(oc_cli *cli, size_t operand) {
    const char *path = cli->operands[operand];
    oc_pipeline *sizing = oc_pipeline_new(cli->registry);
    oc_pipeline_set_verify_mode(sizing, OC_VERIFY_OFF);
    oc_model *model = NULL;
    if (oc_pipeline_add_sizes(sizing, cli->size_count, cli->sizes, &cli->error))
        model = cli->models[operand] = oc_model_load(path, &cli->error);
    if (model)
        oc_model_use_operators(model, cli->registry);
    for (size_t i = 0; model && oc_model_note(model, i); i++)
        oc_show_line(&cli->err, OC_TONE_NOTE, "%s: %s", path, oc_model_note(model, i));
    if (model && cli->size_count) {
        oc_report_free(oc_pipeline_run(sizing, model, &cli->models[operand], &cli->error));
        oc_model_free(model);
    }
    oc_pipeline_free(sizing);
    return cli->models[operand];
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
        return oc_model_find_input(model, argument->name, &(size_t){0}, &cli->error);
    oc_datum *datum = oc_cli_load_input(cli, value, argument->text);
    if (!datum)
        return false;
    oc_verifier_set_input(verifier, argument->name, datum);
    oc_datum_release(datum);
    return true;
}

bool oc_cli_set_up_verifier(oc_cli *cli, const oc_model *original, oc_verifier *verifier) {
    bool ok = true;
    for (const oc_argument *given = cli->arguments; ok && given->text; given++) {
        switch (given->flag) {
        case OC_FLAG_VERBOSE: oc_verifier_set_layers(verifier, true); break;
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
