/* onnxclean describe: the commands, flags and passes, written out for other programs. */
#include "cli.h"

#include <ctype.h>
#include <stdlib.h>

#define FOR_COMMANDS(command)                                                                      \
    for (const oc_command *command = oc_commands; (command)->name; (command)++)
#define FOR_FLAGS(id, command)                                                                     \
    for (oc_flag id = 0; (id) < OC_FLAG_COUNT; (id)++)                                             \
        if (oc_cli_takes(command, id))

/* How a manual's parts are written: each is a format for printf. */
typedef struct {
    const char *head, *section, *subsection, *usage, *paragraph, *item;
    const char *special; /* characters of the text that a backslash must go before */
    bool has_capital_sections;
} markup;

static const markup roff = {
    ".TH ONNXCLEAN 1\n.nh\n.ad l\n.SH NAME\nonnxclean \\- clean, transform and verify ONNX models\n"
    ".SH SYNOPSIS\n.B onnxclean\n[OPTIONS] IN OUT\n.br\n.B onnxclean\nCOMMAND [OPTIONS] ...\n",
    ".SH %s\n",
    ".SS %s\n",
    ".PP\n.B %s\n",
    ".PP\n\\&%s\n",
    ".TP\n.B %s\n\\&%s\n",
    "-\\",
    true,
};

static const markup markdown = {
    "# Reference\n\nThis is the output of `onnxclean describe markdown`.\n",
    "\n## %s\n",
    "\n### %s\n",
    "\n    %s\n",
    "\n%s\n\n",
    "- `%s`: %s\n",
    "",
};

static const char *escaped(oc_cli *cli, const markup *m, const char *plain) {
    char *text = oc_cli_alloc(cli, strlen(plain) + 1, 2);
    for (char *end = text; *plain; plain++)
        end += sprintf(end, "%s%c", strchr(m->special, *plain) ? "\\" : "", *plain);
    return text;
}

static void put(oc_cli *cli, const markup *m, const char *format, const char *first,
                const char *second) {
    printf(format, escaped(cli, m, first), escaped(cli, m, second));
}

static void put_section(oc_cli *cli, const markup *m, const char *title) {
    char *shown = oc_cli_format(cli, "%s", title);
    for (char *c = shown; m->has_capital_sections && *c; c++)
        *c = (char)toupper((unsigned char)*c);
    put(cli, m, m->section, shown, "");
}

static void describe_pass(oc_cli *cli, const markup *m, const oc_pass *pass) {
    put(cli, m, m->subsection, pass->name, "");
    put(cli, m, m->paragraph, oc_cli_format(cli, "%s.", pass->help), "");
    for (const oc_option *option = pass->options; option && option->name; option++) {
        char *expected = oc_option_describe(option);
        put(cli, m, m->item, option->name, oc_cli_format(cli, "%s (%s)", option->help, expected));
        free(expected);
    }
}

static void write_manual(oc_cli *cli, const markup *m) {
    fputs(m->head, stdout);
    put_section(cli, m, "Commands");
    put(cli, m, m->paragraph,
        "A model whose name ends in .onnxtxt or .onnxtext is in ONNX's text syntax, and any other "
        "is binary. The name - stands for standard input or output.",
        "");
    FOR_COMMANDS(command) {
        put(cli, m, m->subsection, oc_cli_invocation(cli, command), "");
        put(cli, m, m->usage, oc_cli_usage(cli, command), "");
        put(cli, m, m->paragraph, command->help, "");
        FOR_FLAGS(id, command)
            put(cli, m, m->item, oc_cli_flag_usage(cli, id), oc_flags[id].help);
    }
    put_section(cli, m, "Exit status");
    put(cli, m, m->paragraph, "Unless the status is 0, OUT is as it was before.", "");
    for (int status = 0; status < OC_EXIT_COUNT; status++)
        put(cli, m, m->item, oc_cli_format(cli, "%d", status), oc_exit_meanings[status]);
    put_section(cli, m, "Passes");
    for (size_t i = 0; oc_registry_pass(cli->registry, i); i++)
        describe_pass(cli, m, oc_registry_pass(cli->registry, i));
}

static void print_command_case(const oc_command *command, const char *pattern) {
    printf("    %s) flags='", pattern);
    FOR_FLAGS(id, command)
        printf(" --%s", oc_flags[id].name);
    puts("' ;;");
}

static void print_choices(const oc_cli *cli, oc_flag id) {
    for (size_t i = 0; oc_flags[id].choices && oc_flags[id].choices[i]; i++)
        printf(" %s", oc_flags[id].choices[i]);
    for (size_t i = 0;
         (id == OC_FLAG_PASS || id == OC_FLAG_SKIP) && oc_registry_pass(cli->registry, i); i++)
        printf(" %s", oc_registry_pass(cli->registry, i)->name);
    for (size_t i = 0; id == OC_FLAG_PIPELINE && oc_shipped_pipeline_name(i); i++)
        printf(" %s", oc_shipped_pipeline_name(i));
    for (size_t i = 0; id == OC_FLAG_FOR && oc_shipped_profile_name(i); i++)
        printf(" %s", oc_shipped_profile_name(i));
}

static void write_completion(const oc_cli *cli) {
    static const char *const also_before[OC_FLAG_COUNT] = {
        [OC_FLAG_PIPELINE] = "|-p|pipelines", [OC_FLAG_PASS] = "|passes"};
    puts("_onnxclean() {\n    local word=$2 words= flags=\n    case ${COMP_WORDS[1]} in");
    FOR_COMMANDS(command)
        if (*command->name)
            print_command_case(command, command->name);
    print_command_case(oc_commands, "*");
    puts("    esac\n    case $3 in\n    describe) words='man markdown bash' ;;");
    for (oc_flag id = 0; id < OC_FLAG_COUNT; id++) {
        if (!oc_flags[id].value)
            continue;
        printf("    --%s%s) words='", oc_flags[id].name, also_before[id] ? also_before[id] : "");
        print_choices(cli, id);
        puts("' ;;");
    }
    fputs("    *) if [[ $word == -* ]]; then words=$flags; elif ((COMP_CWORD == 1)); then words='",
          stdout);
    FOR_COMMANDS(command)
        printf(" %s", command->name);
    puts("'; fi ;;\n    esac\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
         "    if ((COMP_CWORD == 1)) || [[ $3 == -p || $3 == --pipeline ]]; then\n"
         "        mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- \"$word\")\n"
         "    fi\n}\n"
         "complete -o default -o filenames -F _onnxclean onnxclean");
}

oc_exit oc_cli_describe(oc_cli *cli) {
    const char *format = cli->operands[0];
    if (strcmp(format, "bash") == 0) {
        write_completion(cli);
    } else if (strcmp(format, "man") == 0 || strcmp(format, "markdown") == 0) {
        write_manual(cli, strcmp(format, "man") == 0 ? &roff : &markdown);
    } else {
        oc_fail(&cli->error, OC_ERROR_USAGE, "expected man, markdown or bash, but got '%s'",
                format);
        return oc_cli_fail(cli);
    }
    return OC_EXIT_DONE;
}
