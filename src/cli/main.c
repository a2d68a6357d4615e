/* The program: picks the command, parses its flags, and runs it. */
#include "cli.h"

#include <stdlib.h>
#include <unistd.h>

const char *const oc_exit_meanings[OC_EXIT_COUNT] = {
    [OC_EXIT_DONE] = "done",
    [OC_EXIT_FOUND] =
        "a mismatch, a result that does not fit its target, or check or diff found something",
    [OC_EXIT_USAGE] = "bad usage, or a bad pipeline or target file",
    [OC_EXIT_MODEL] = "a model or data file cannot be read, transformed, run or written",
    [OC_EXIT_NOT_VERIFIED] = "not verified, under --require-verified or from verify",
};

static const oc_command *find_command(const char *word) {
    for (const oc_command *command = oc_commands; command->name; command++)
        if (strcmp(command->name, word) == 0)
            return command;
    return oc_commands;
}

const char *oc_cli_invocation(oc_cli *cli, const oc_command *command) {
    return oc_cli_format(cli, "onnxclean%s%s", *command->name ? " " : "", command->name);
}

const char *oc_cli_usage(oc_cli *cli, const oc_command *command) {
    return oc_cli_format(cli, "%s [OPTIONS] %s", oc_cli_invocation(cli, command),
                         command->operands);
}

static void print_overview(void) {
    puts("\nOther commands, each with its own --help:");
    for (const oc_command *command = oc_commands + 1; command->name; command++)
        printf("  %-10s %s\n", command->name, command->help);
    puts("\nExit status, which unless it is 0 leaves OUT as it was:");
    for (int status = 0; status < OC_EXIT_COUNT; status++)
        printf("  %d  %s\n", status, oc_exit_meanings[status]);
}

static oc_exit print_help(oc_cli *cli, const oc_command *command) {
    enum { WIDTH = 28 };
    printf("Usage: %s\n\n%s\n\nOptions:\n", oc_cli_usage(cli, command), command->help);
    for (oc_flag id = 0; id < OC_FLAG_COUNT; id++) {
        if (!oc_cli_takes(command, id))
            continue;
        const char *usage = oc_cli_flag_usage(cli, id);
        bool is_long = strlen(usage) > WIDTH;
        if (is_long)
            printf("  %s\n", usage);
        printf("  %-*s %s\n", WIDTH, is_long ? "" : usage, oc_flags[id].help);
    }
    if (!*command->name)
        print_overview();
    return OC_EXIT_DONE;
}

/* A first word that is no file, and is all but a command's name, is taken for a slip. */
static bool check_spelling(oc_cli *cli, const char *word) {
    enum { MOST_EDITS = 2 };
    size_t count = 1;
    while (oc_commands[count].name)
        count++;
    const char **names = oc_cli_alloc(cli, count, sizeof *names);
    for (size_t i = 1; i < count; i++)
        names[i - 1] = oc_commands[i].name;
    oc_fail(&cli->error, OC_ERROR_USAGE, "there is no command or file '%s'", word);
    return *word == '-' || oc_suggest_name(&cli->error, word, names) > MOST_EDITS ||
           access(word, F_OK) == 0;
}

static bool name_streams(oc_cli *cli, const oc_command *command) {
    size_t readers = 0;
    for (size_t i = 0; i < cli->operand_count; i++) {
        if (strcmp(cli->operands[i], "-") != 0)
            continue;
        bool is_written =
            oc_cli_takes(command, OC_FLAG_EXTERNAL_DATA) && i + 1 == cli->operand_count;
        cli->operands[i] = is_written ? OC_STANDARD_OUTPUT : "/dev/stdin";
        readers += !is_written;
    }
    return readers <= 1 ||
           oc_fail(&cli->error, OC_ERROR_USAGE, "only one model can come from standard input");
}

static bool load_plugins(oc_cli *cli) {
    for (const oc_argument *given = cli->arguments; given->text; given++) {
        if (given->flag == OC_FLAG_PLUGIN &&
            !oc_registry_add_plugin(cli->registry, given->text, &cli->error))
            return false;
    }
    return true;
}

static oc_exit dispatch(oc_cli *cli, const oc_command *command) {
    cli->out.is_json = cli->err.is_json = oc_cli_flag(cli, OC_FLAG_JSON);
    cli->out.is_quiet = cli->err.is_quiet = oc_cli_flag(cli, OC_FLAG_QUIET);
    cli->out.is_verbose = oc_cli_flag(cli, OC_FLAG_VERBOSE) || oc_cli_flag(cli, OC_FLAG_GRAPH) ||
                          oc_cli_flag(cli, OC_FLAG_CHANNELS);
    if (oc_cli_flag(cli, OC_FLAG_HELP))
        return print_help(cli, command);
    if (oc_cli_flag(cli, OC_FLAG_VERSION)) {
        printf("onnxclean %s\n", oc_version());
        return OC_EXIT_DONE;
    }
    const oc_argument *threads = oc_cli_flag(cli, OC_FLAG_THREADS);
    if (threads && !oc_set_threads(threads->integer, &cli->error))
        return oc_cli_fail(cli);
    size_t count = cli->operand_count;
    if (count >= command->fewest_operands && count <= command->most_operands)
        return name_streams(cli, command) && load_plugins(cli) ? command->run(cli)
                                                               : oc_cli_fail(cli);
    const char *program = oc_cli_invocation(cli, command);
    oc_fail(&cli->error, OC_ERROR_USAGE, "expected %s, but got %zu argument%s; see '%s --help'",
            command->operands, count, count == 1 ? "" : "s", program);
    return oc_cli_fail(cli);
}

int main(int count, char **words) {
    oc_prepare_heap();
    oc_prepare_last_resort();
    oc_cli cli;
    oc_cli_open(&cli);
    const char *first = count > 1 ? words[1] : "";
    const oc_command *command = find_command(first);
    int skipped = *command->name ? 1 : 0;
    oc_exit status = (skipped || check_spelling(&cli, first)) &&
                             oc_cli_parse(&cli, command, count - skipped, words + skipped)
                         ? dispatch(&cli, command)
                         : oc_cli_fail(&cli);
    if (!oc_cli_flush(stdout, &cli.error))
        status = oc_cli_fail(&cli);
    oc_cli_close(&cli);
    return (int)status;
}
