/* The program: picks the command, parses its flags, and runs it. */
#include "cli/cli.h"
#include "cli/last_resort.h"

#include <errno.h>
#include <stdlib.h>

static const oc_command *const commands[] = {
#define COMMAND(command) &(command),
#include "cli/commands.def"
#undef COMMAND
};

static const oc_command *find_command(const char *word) {
    for (size_t i = 0; i < OC_COUNT(commands); i++)
        if (oc_same(commands[i]->name, word))
            return commands[i];
    return &oc_clean_command;
}

static const char *invocation(oc_cli *cli, const oc_command *command) {
    return oc_arena_format(&cli->arena, "onnxclean%s%s", *command->name ? " " : "", command->name);
}

static void print_overview(void) {
    puts("\nOther commands, each with its own --help:");
    for (size_t i = 0; i < OC_COUNT(commands); i++)
        if (*commands[i]->name)
            printf("  %-10s %s\n", commands[i]->name, commands[i]->help);
    puts("\nExit status: 0 done; 1 mismatch, or a finding; 2 bad usage or pipeline; 3 the model\n"
         "cannot be read, transformed or written; 4 not verified, where that was asked for.\n"
         "Unless the status is 0, OUT is as it was before.");
}

static oc_exit print_help(oc_cli *cli, const oc_command *command) {
    printf("Usage: %s [OPTIONS] %s\n\n%s\n\nOptions:\n", invocation(cli, command),
           command->operands, command->help);
    oc_cli_print_flags(cli, command);
    if (command == &oc_clean_command)
        print_overview();
    return OC_EXIT_DONE;
}

static bool load_plugins(oc_cli *cli) {
    for (size_t i = 0; i < cli->arguments.count; i++) {
        const oc_argument *given = &cli->arguments.items[i];
        if (given->flag == OC_FLAG_PLUGIN &&
            !oc_registry_add_plugin(cli->registry, given->text, &cli->error))
            return false;
    }
    return true;
}

static oc_exit dispatch(oc_cli *cli, const oc_command *command) {
    if (oc_cli_flag(cli, OC_FLAG_HELP))
        return print_help(cli, command);
    if (oc_cli_flag(cli, OC_FLAG_VERSION)) {
        printf("onnxclean %s\n", oc_version());
        return OC_EXIT_DONE;
    }
    size_t count = cli->operands.count;
    if (count >= command->fewest_operands && count <= command->most_operands)
        return load_plugins(cli) ? command->run(cli) : oc_cli_fail(cli);
    const char *program = invocation(cli, command);
    oc_fail(&cli->error, OC_ERROR_USAGE, "expected %s, but got %zu argument%s; see '%s --help'",
            command->operands, count, oc_plural(count), program);
    return oc_cli_fail(cli);
}

int main(int count, char **words) {
    /* OpenBLAS would start a thread for each core, and reserve 128 MiB for each, to no use. */
    setenv("OPENBLAS_NUM_THREADS", "1", true);
    oc_prepare_last_resort();
    oc_cli cli = {.registry = oc_registry_new()};
    const oc_command *command = find_command(count > 1 ? words[1] : "");
    int skipped = *command->name ? 1 : 0;
    oc_exit status = oc_cli_parse(&cli, command, count - skipped, words + skipped)
                         ? dispatch(&cli, command)
                         : oc_cli_fail(&cli);
    /* The main command's status must tell whether OUT was written, whatever became of the text. */
    if ((fflush(stdout) != 0 || ferror(stdout)) && command != &oc_clean_command) {
        oc_fail(&cli.error, OC_ERROR_FILE, "cannot write the output: %s", strerror(errno));
        status = oc_cli_fail(&cli);
    }
    oc_registry_free(cli.registry);
    oc_arena_clear(&cli.arena);
    return (int)status;
}
