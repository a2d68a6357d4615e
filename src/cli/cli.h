/* What the commands share: the parsed command line, and how they print and fail. */
#ifndef OC_CLI_CLI_H
#define OC_CLI_CLI_H

#include "base/json.h"
#include "base/text.h"
#include "onnxclean/onnxclean.h"

#include <stdio.h>

typedef enum {
    OC_EXIT_DONE,
    OC_EXIT_FOUND, /* a mismatch, or a fault that a check looks for */
    OC_EXIT_USAGE,
    OC_EXIT_MODEL,
    OC_EXIT_NOT_VERIFIED,
    OC_EXIT_COUNT,
} oc_exit;

extern const char *const oc_exit_meanings[OC_EXIT_COUNT];

/* In the order of --help. */
typedef enum {
    OC_FLAG_PIPELINE,
    OC_FLAG_PASS,
    OC_FLAG_PLUGIN,
    OC_FLAG_SKIP,
    OC_FLAG_KEEP,
    OC_FLAG_STOP_AFTER,
    OC_FLAG_DIM,
    OC_FLAG_SHAPE,
    OC_FLAG_FOR,
    OC_FLAG_EXTERNAL_DATA,
    OC_FLAG_OUT,
    OC_FLAG_FORMAT,
    OC_FLAG_VALUE,
    OC_FLAG_ALL_VALUES,
    OC_FLAG_COUNT_ZEROS,
    OC_FLAG_RANGE,
    OC_FLAG_CHANNELS,
    OC_FLAG_VERIFY,
    OC_FLAG_REQUIRE_VERIFIED,
    OC_FLAG_RTOL,
    OC_FLAG_ATOL,
    OC_FLAG_SEED,
    OC_FLAG_INPUT,
    OC_FLAG_DATA,
    OC_FLAG_TEST_DIM,
    OC_FLAG_LOOP_BUDGET,
    OC_FLAG_WORK_BUDGET,
    OC_FLAG_MEMORY_LIMIT,
    OC_FLAG_REPORT,
    OC_FLAG_GRAPH,
    OC_FLAG_JSON,
    OC_FLAG_QUIET,
    OC_FLAG_VERBOSE,
    OC_FLAG_HELP,
    OC_FLAG_VERSION,
    OC_FLAG_COUNT,
} oc_flag;

typedef enum {
    OC_VALUE_TEXT,
    OC_VALUE_COUNT,
    OC_VALUE_TOLERANCE,
    OC_VALUE_CHOICE,
    OC_VALUE_NAMED_TEXT,
    OC_VALUE_NAMED_COUNT,
    OC_VALUE_NAMED_FILE,
} oc_value_kind;

typedef struct {
    const char *name;
    const char *value; /* as --help shows it; NULL if the flag takes none */
    const char *help;
    oc_value_kind kind;
    char letter;
    const char *const *choices;
} oc_flag_info;

extern const oc_flag_info oc_flags[OC_FLAG_COUNT];

#define OC_TAKES(flag) (UINT64_C(1) << OC_FLAG_##flag)
#define OC_TAKES_LIMITS (OC_TAKES(LOOP_BUDGET) | OC_TAKES(WORK_BUDGET) | OC_TAKES(MEMORY_LIMIT))
#define OC_TAKES_VERIFIER_FLAGS                                                                    \
    (OC_TAKES(RTOL) | OC_TAKES(ATOL) | OC_TAKES(SEED) | OC_TAKES(INPUT) | OC_TAKES(TEST_DIM) |     \
     OC_TAKES(DATA) | OC_TAKES_LIMITS)

#define OC_STANDARD_OUTPUT "/dev/stdout"

/* One flag as it was given. A value of the form NAME=TEXT is split. */
typedef struct {
    oc_flag flag;
    const char *name, *text;
    int64_t integer; /* also the position of a choice */
    double real;
} oc_argument;

typedef struct oc_progress oc_progress;

typedef struct {
    oc_arena arena;
    OC_VECTOR(oc_argument) arguments;
    OC_VECTOR(const char *) operands;
    oc_registry *registry; /* with the plug-ins */
    oc_progress *progress; /* NULL unless it is being shown */
    oc_error error;
} oc_cli;

typedef struct {
    const char *name; /* "" for the main command */
    const char *operands, *help;
    size_t fewest_operands, most_operands;
    uint64_t flags;
    oc_exit (*run)(oc_cli *cli);
} oc_command;

#define COMMAND(command) extern const oc_command command;
#include "cli/commands.def"
#undef COMMAND
/* The main command comes first, and NULL last. */
extern const oc_command *const oc_commands[];

/* Checks each flag's value, as far as that needs no file. */
bool oc_cli_parse(oc_cli *cli, const oc_command *command, int count, char **words);
/* The last time that the flag was given, or NULL. */
const oc_argument *oc_cli_flag(const oc_cli *cli, oc_flag id);
bool oc_cli_takes(const oc_command *command, oc_flag id);
/* "-p, --pipeline FILE|NAME", "onnxclean run", and the latter with its operands. */
const char *oc_cli_flag_usage(oc_cli *cli, oc_flag id);
const char *oc_cli_invocation(oc_cli *cli, const oc_command *command);
const char *oc_cli_usage(oc_cli *cli, const oc_command *command);

/* Prints a line with all in it escaped. */
void oc_cli_print(FILE *stream, const char *format, ...) OC_PRINTF(2, 3);
/* The same in colour, on a terminal and unless NO_COLOR is set. */
typedef enum { OC_PLAIN, OC_RED = 31, OC_GREEN, OC_YELLOW } oc_colour;
void oc_cli_print_in(oc_colour colour, FILE *stream, const char *format, ...) OC_PRINTF(3, 4);
/* Fails if any text that was printed since the last call is lost. */
bool oc_cli_flush(FILE *stream, oc_error *error);
oc_colour oc_cli_colour_of(oc_verdict verdict);
bool oc_cli_is_terminal(FILE *stream);
/* Takes over the reference. */
void oc_cli_print_json(json_t *json);
/* Aligns `cells`, which hold one row after another. The first `left` columns are text, and the
 * others numbers. */
void oc_cli_print_table(const char *const *cells, size_t count, size_t columns, size_t left);
void oc_cli_note(const oc_cli *cli, const char *text);
/* `text` is our own, and is not escaped. Until the end, nothing but notes may be printed. */
void oc_cli_show_progress(oc_cli *cli, const char *text);
void oc_cli_end_progress(oc_cli *cli);
/* Prints the error, and returns the status that it calls for. */
oc_exit oc_cli_fail(const oc_cli *cli);

/* Loads a model and prints its notes. */
oc_model *oc_cli_load(oc_cli *cli, const char *path);
/* The same, with the sizes that --dim and --shape give. */
oc_model *oc_cli_load_sized(oc_cli *cli, const char *path);
/* The pass that fixes those sizes, spelled as for --pass; NULL if none is given. */
const char *oc_cli_sizing_pass(oc_cli *cli);
bool oc_cli_add_fixed_sizes(oc_cli *cli, oc_pipeline *pipeline);
/* The position of the main graph's input with this name. */
bool oc_cli_find_input(oc_cli *cli, const oc_model *model, const char *name, size_t *index);
oc_datum *oc_cli_load_input(oc_cli *cli, const oc_value *input, const char *path);
bool oc_cli_set_up_verifier(oc_cli *cli, oc_verifier *verifier, const oc_model *original);

#endif
