/* Reads the command line. */
#include "cli.h"

#include <getopt.h>
#include <inttypes.h>

/* In the order of oc_external_data and of oc_verify_mode. */
static const char *const occasions[] = {"auto", "always", "never", NULL};
static const char *const modes[] = {"final", "each", "off", NULL};
static const char *const formats[] = {"npy", "pb", NULL};

const oc_flag_info oc_flags[OC_FLAG_COUNT] = {
#define FLAG(id, ...) {__VA_ARGS__},
#include "flags.def"
#undef FLAG
};

/* getopt_long reports a flag by its letter, or else by this plus its position. */
enum { FIRST_CODE = 256, OPERAND_CODE = 1 };

static int code_of(oc_flag id) {
    return oc_flags[id].letter ? oc_flags[id].letter : FIRST_CODE + (int)id;
}

static oc_flag flag_of(int code) {
    oc_flag id = 0;
    while (id < OC_FLAG_COUNT && code_of(id) != code)
        id++;
    return id;
}

bool oc_cli_takes(const oc_command *command, oc_flag id) {
    return id == OC_FLAG_HELP || command->flags >> id & 1;
}

static bool add_argument(oc_cli *cli, oc_flag id, const char *text) {
    const oc_flag_info *f = &oc_flags[id];
    const char *sign = f->split ? f->split(text, '=') : NULL;
    if (f->split && (!sign || sign == text))
        return oc_fail(&cli->error, OC_ERROR_USAGE, "'--%s' takes %s, but is given '%s'", f->name,
                       f->value, text);
    oc_argument *given = &cli->arguments[cli->argument_count++];
    *given = (oc_argument){id, sign ? oc_cli_format(cli, "%.*s", (int)(sign - text), text) : NULL,
                           sign ? sign + 1 : text};
    oc_option option = {oc_cli_format(cli, "--%s", f->name), f->kind, .choices = f->choices};
    if (f->kind &&
        !oc_option_parse(&option, given->text, &given->integer, &given->real, &cli->error))
        return false;
    if (id == OC_FLAG_SHAPE)
        cli->sizes[cli->size_count++] = (oc_given_size){given->name, given->text, true};
    if (id == OC_FLAG_DIM)
        cli->sizes[cli->size_count++] =
            (oc_given_size){given->name, oc_cli_format(cli, "%" PRId64, given->integer)};
    return given->real >= 0 ||
           oc_fail(&cli->error, OC_ERROR_USAGE, "'%s' cannot be negative", option.name);
}

static bool refuse_flag(oc_cli *cli, const oc_command *command, const char *word) {
    oc_flag known = flag_of(optopt);
    if (known != OC_FLAG_COUNT && oc_cli_takes(command, known))
        return oc_fail(&cli->error, OC_ERROR_USAGE, "'--%s' takes %s", oc_flags[known].name,
                       oc_flags[known].value ? oc_flags[known].value : "no value");
    if (optopt)
        return oc_fail(&cli->error, OC_ERROR_USAGE, "there is no option '-%c'; see --help", optopt);
    const char *names[OC_FLAG_COUNT + 1] = {0}, **name = names;
    for (oc_flag id = 0; id < OC_FLAG_COUNT; id++)
        if (oc_cli_takes(command, id))
            *name++ = oc_cli_format(cli, "--%s", oc_flags[id].name);
    const char *typed = oc_cli_format(cli, "%.*s", (int)strcspn(word, "="), word);
    oc_fail(&cli->error, OC_ERROR_USAGE, "there is no option '%s'", typed);
    oc_suggest_name(&cli->error, typed, names);
    return false;
}

bool oc_cli_parse(oc_cli *cli, const oc_command *command, int count, char **words) {
    struct option names[OC_FLAG_COUNT + 1] = {0}, *name = names;
    const char *letters = "-:"; /* operands come in their place, and getopt prints nothing */
    for (oc_flag id = 0; id < OC_FLAG_COUNT; id++) {
        const oc_flag_info *f = &oc_flags[id];
        if (!oc_cli_takes(command, id))
            continue;
        *name++ =
            (struct option){f->name, f->value ? required_argument : no_argument, NULL, code_of(id)};
        if (f->letter)
            letters = oc_cli_format(cli, "%s%c%s", letters, f->letter, f->value ? ":" : "");
    }
    size_t most = 1;
    for (int i = 0; i < count; i++)
        most += *words[i] == '-' ? strlen(words[i]) : 1; /* each letter may be a flag */
    cli->arguments = oc_cli_alloc(cli, most, sizeof *cli->arguments);
    cli->operands = oc_cli_alloc(cli, most, sizeof *cli->operands);
    cli->sizes = oc_cli_alloc(cli, most, sizeof *cli->sizes);
    for (int code; (code = getopt_long(count, words, letters, names, NULL)) != -1;) {
        if (code == OPERAND_CODE)
            cli->operands[cli->operand_count++] = optarg;
        else if (flag_of(code) == OC_FLAG_COUNT)
            return refuse_flag(cli, command, words[optind - 1]);
        else if (!add_argument(cli, flag_of(code), optarg ? optarg : ""))
            return false;
    }
    for (int i = optind; i < count; i++)
        cli->operands[cli->operand_count++] = words[i];
    return true;
}

const oc_argument *oc_cli_flag(const oc_cli *cli, oc_flag id) {
    const oc_argument *last = NULL;
    for (const oc_argument *given = cli->arguments; given->text; given++)
        last = given->flag == id ? given : last;
    return last;
}

const char *oc_cli_flag_usage(oc_cli *cli, oc_flag id) {
    const oc_flag_info *f = &oc_flags[id];
    const char *letter = f->letter ? oc_cli_format(cli, "-%c, ", f->letter) : "";
    return oc_cli_format(cli, "%s--%s%s%s", letter, f->name, f->value ? " " : "",
                         f->value ? f->value : "");
}
