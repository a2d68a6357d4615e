/* Every flag, described once for parsing, --help and the manuals. */
#include "cli/cli.h"
#include "pipeline/pipeline.h"

#include <getopt.h>

static const char *const occasions[] = {[OC_EXTERNAL_AUTO] = "auto",
                                        [OC_EXTERNAL_ALWAYS] = "always",
                                        [OC_EXTERNAL_NEVER] = "never",
                                        NULL};
static const char *const formats[] = {"npy", "pb", NULL};

const oc_flag_info oc_flags[OC_FLAG_COUNT] = {
    [OC_FLAG_PIPELINE] = {"pipeline", "FILE|NAME", "a file, else a shipped one (default: tidy)",
                          .letter = 'p'},
    [OC_FLAG_PASS] = {"pass", "NAME[:KEY=VALUE,...]", "run a pass; may be repeated"},
    [OC_FLAG_PLUGIN] = {"plugin", "FILE.so", "load passes and operators; may be repeated"},
    [OC_FLAG_SKIP] = {"skip", "NAME", "leave out a pass"},
    [OC_FLAG_KEEP] = {"keep", "NODE", "leave a node untouched, by its name or an output's"},
    [OC_FLAG_STOP_AFTER] = {"stop-after", "N", "stop after the Nth rewrite, for bisecting",
                            OC_VALUE_COUNT},
    [OC_FLAG_DIM] = {"dim", "NAME=N", "fix a named dimension in the result", OC_VALUE_NAMED_COUNT},
    [OC_FLAG_SHAPE] = {"shape", "INPUT=1x3x224x224", "fix an input's shape in the result",
                       OC_VALUE_NAMED_TEXT},
    [OC_FLAG_FOR] = {"for", "IMPORTER[@VERSION]", "also find what this importer cannot take"},
    [OC_FLAG_EXTERNAL_DATA] = {"external-data", "auto|always|never",
                               "when weights go to OUT.data (default: as in IN, or past 2 GiB)",
                               OC_VALUE_CHOICE, .choices = occasions},
    [OC_FLAG_OUT] = {"out", "DIR", "the folder for output_0.npy and so on"},
    [OC_FLAG_FORMAT] = {"format", "npy|pb", "the format of the outputs (default: npy)",
                        OC_VALUE_CHOICE, .choices = formats},
    [OC_FLAG_VALUE] = {"value", "NAME", "also write this inner value; may be repeated"},
    [OC_FLAG_ALL_VALUES] = {"all-values", NULL, "also write every input and inner value"},
    [OC_FLAG_COUNT_ZEROS] = {"count-zeros", NULL, "count the weights that are 0 too"},
    [OC_FLAG_RANGE] = {"range", "[INPUT=]LOW,HIGH",
                       "the bounds of an input (default: its datatype's)"},
    [OC_FLAG_CHANNELS] = {"channels", NULL, "also list the bounds of each channel"},
    [OC_FLAG_VERIFY] = {"verify", "final|each|off", "when to verify (default: final)",
                        OC_VALUE_CHOICE, .choices = oc_verify_modes},
    [OC_FLAG_REQUIRE_VERIFIED] = {"require-verified", NULL, "write nothing unless it is verified"},
    [OC_FLAG_RTOL] = {"rtol", "X", "relative tolerance (default: by element type)",
                      OC_VALUE_TOLERANCE},
    [OC_FLAG_ATOL] = {"atol", "X", "absolute tolerance (default: by element type)",
                      OC_VALUE_TOLERANCE},
    [OC_FLAG_SEED] = {"seed", "N", "seed for all that is random (default: 0)", OC_VALUE_COUNT},
    [OC_FLAG_INPUT] = {"input", "NAME=FILE", "data for an input, as .npy or .pb",
                       OC_VALUE_NAMED_FILE},
    [OC_FLAG_DATA] = {"data", "FILE.npz|DIR", "verify on your own samples; may be repeated"},
    [OC_FLAG_TEST_DIM] = {"test-dim", "NAME=N", "a size for verification alone",
                          OC_VALUE_NAMED_COUNT},
    [OC_FLAG_LOOP_BUDGET] = {"loop-budget", "N", "most Loop iterations in a run (default: 1000000)",
                             OC_VALUE_COUNT},
    [OC_FLAG_WORK_BUDGET] = {"work-budget", "STEPS",
                             "most work in a run (default: by the model's size)", OC_VALUE_COUNT},
    [OC_FLAG_MEMORY_LIMIT] = {"memory-limit", "BYTES",
                              "most memory for a run's tensors (default: from 4 GiB)",
                              OC_VALUE_COUNT},
    [OC_FLAG_REPORT] = {"report", "FILE.json|.html", "write the full report, after a mismatch too"},
    [OC_FLAG_GRAPH] = {"graph", NULL, "also list the graph, without large tensors"},
    [OC_FLAG_JSON] = {"json", NULL, "print JSON"},
    [OC_FLAG_QUIET] = {"quiet", NULL, "print only errors", .letter = 'q'},
    [OC_FLAG_VERBOSE] = {"verbose", NULL, "show more, such as why passes left nodes alone",
                         .letter = 'v'},
    [OC_FLAG_HELP] = {"help", NULL, "show this help", .letter = 'h'},
    [OC_FLAG_VERSION] = {"version", NULL, "show the version"},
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

/* Both a name and a file may hold '='. A size cannot. */
static bool split(oc_cli *cli, const oc_flag_info *f, oc_argument *argument) {
    const char *text = argument->text;
    const char *sign = f->kind == OC_VALUE_NAMED_FILE ? strchr(text, '=') : strrchr(text, '=');
    if (!sign || sign == text)
        return oc_fail(&cli->error, OC_ERROR_USAGE, "'--%s' takes %s, but is given '%s'", f->name,
                       f->value, text);
    argument->name = oc_arena_substring(&cli->arena, text, (size_t)(sign - text));
    argument->text = sign + 1;
    return true;
}

static bool add_argument(oc_cli *cli, oc_flag id, const char *text) {
    static const oc_option_kind option_kinds[] = {
        [OC_VALUE_TEXT] = OC_OPTION_LIST,       [OC_VALUE_COUNT] = OC_OPTION_INT,
        [OC_VALUE_TOLERANCE] = OC_OPTION_REAL,  [OC_VALUE_CHOICE] = OC_OPTION_CHOICE,
        [OC_VALUE_NAMED_TEXT] = OC_OPTION_LIST, [OC_VALUE_NAMED_COUNT] = OC_OPTION_INT,
        [OC_VALUE_NAMED_FILE] = OC_OPTION_LIST,
    };
    const oc_flag_info *f = &oc_flags[id];
    oc_argument argument = {id, .text = text};
    oc_option option = {oc_arena_format(&cli->arena, "--%s", f->name), option_kinds[f->kind],
                        .choices = f->choices};
    oc_setting setting = {0};
    if ((f->kind >= OC_VALUE_NAMED_TEXT && !split(cli, f, &argument)) ||
        !oc_setting_parse(&cli->arena, &option, argument.text, &setting, &cli->error))
        return false;
    if (setting.real < 0)
        return oc_fail(&cli->error, OC_ERROR_USAGE, "'%s' cannot be negative", option.name);
    argument.integer = setting.integer;
    argument.real = setting.real;
    OC_PUSH(&cli->arena, cli->arguments, argument);
    return true;
}

static bool refuse_flag(oc_cli *cli, const oc_command *command, const char *word) {
    oc_flag known = flag_of(optopt);
    if (known != OC_FLAG_COUNT && oc_cli_takes(command, known))
        return oc_fail(&cli->error, OC_ERROR_USAGE, "'--%s' takes %s", oc_flags[known].name,
                       oc_flags[known].value ? oc_flags[known].value : "no value");
    if (optopt)
        return oc_fail(&cli->error, OC_ERROR_USAGE, "there is no option '-%c'; see --help", optopt);
    oc_suggestion suggestion = {oc_arena_substring(&cli->arena, word, strcspn(word, "="))};
    for (oc_flag id = 0; id < OC_FLAG_COUNT; id++)
        if (oc_cli_takes(command, id))
            oc_suggestion_consider(&suggestion,
                                   oc_arena_format(&cli->arena, "--%s", oc_flags[id].name));
    return oc_fail(&cli->error, OC_ERROR_USAGE, "there is no option '%s'%s", suggestion.typed,
                   oc_suggestion_text(&cli->arena, &suggestion));
}

bool oc_cli_parse(oc_cli *cli, const oc_command *command, int count, char **words) {
    struct option names[OC_FLAG_COUNT + 1] = {0}, *name = names;
    oc_text letters = {&cli->arena};
    oc_text_add(&letters, "-:"); /* operands come in their place, and getopt prints nothing */
    for (oc_flag id = 0; id < OC_FLAG_COUNT; id++) {
        const oc_flag_info *f = &oc_flags[id];
        if (!oc_cli_takes(command, id))
            continue;
        *name++ =
            (struct option){f->name, f->value ? required_argument : no_argument, NULL, code_of(id)};
        if (f->letter)
            oc_text_format(&letters, "%c%s", f->letter, f->value ? ":" : "");
    }
    for (int code; (code = getopt_long(count, words, letters.bytes, names, NULL)) != -1;) {
        if (code == OPERAND_CODE)
            OC_PUSH(&cli->arena, cli->operands, optarg);
        else if (flag_of(code) == OC_FLAG_COUNT)
            return refuse_flag(cli, command, words[optind - 1]);
        else if (!add_argument(cli, flag_of(code), oc_or_empty(optarg)))
            return false;
    }
    for (int i = optind; i < count; i++)
        OC_PUSH(&cli->arena, cli->operands, words[i]);
    return true;
}

const oc_argument *oc_cli_flag(const oc_cli *cli, oc_flag id) {
    for (size_t i = cli->arguments.count; i-- > 0;)
        if (cli->arguments.items[i].flag == id)
            return &cli->arguments.items[i];
    return NULL;
}

const char *oc_cli_flag_usage(oc_cli *cli, oc_flag id) {
    const oc_flag_info *f = &oc_flags[id];
    const char *letter = f->letter ? oc_arena_format(&cli->arena, "-%c, ", f->letter) : "";
    return oc_arena_format(&cli->arena, "%s--%s%s%s", letter, f->name, f->value ? " " : "",
                           oc_or_empty(f->value));
}
