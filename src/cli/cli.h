/* What the commands share: the parsed command line, and how they print and fail. */
#ifndef OC_CLI_CLI_H
#define OC_CLI_CLI_H

#include <onnxclean/onnxclean.h>
#include <stdio.h>
#include <string.h>

typedef enum {
    OC_EXIT_DONE,
    OC_EXIT_FOUND, /* a mismatch, or a fault that a check looks for */
    OC_EXIT_USAGE,
    OC_EXIT_MODEL,
    OC_EXIT_NOT_VERIFIED,
    OC_EXIT_COUNT,
} oc_exit;

extern const char *const oc_exit_meanings[OC_EXIT_COUNT];

typedef enum {
#define FLAG(id, ...) OC_FLAG_##id,
#include "flags.def"
#undef FLAG
    OC_FLAG_COUNT,
} oc_flag;

typedef struct {
    const char *name;
    const char *value; /* as --help shows it; NULL if the flag takes none */
    const char *help;
    oc_option_kind kind; /* 0 for any text */
    const char *const *choices;
    char letter;
    /* Finds the sign in NAME=TEXT: the first before a file, which may hold more, else the last. */
    char *(*split)(const char *text, int sign);
} oc_flag_info;

extern const oc_flag_info oc_flags[OC_FLAG_COUNT];

#define OC_STANDARD_OUTPUT "/dev/stdout"

/* One flag as it was given. */
typedef struct {
    oc_flag flag;
    const char *name, *text;
    int64_t integer; /* also the position of a choice */
    double real;
} oc_argument;

typedef struct oc_progress oc_progress;

typedef struct {
    oc_argument *arguments; /* they end in one that has no text */
    const char **operands;  /* they end in NULL */
    oc_given_size *sizes;   /* of --dim and --shape */
    size_t argument_count, operand_count, size_count;
    oc_display out, err;
    oc_registry *registry; /* with the plug-ins */
    oc_model *models[2];   /* of the first operands, once they are loaded */
    oc_progress *progress; /* NULL unless it is being shown */
    struct oc_cli_block *blocks;
    oc_error error;
} oc_cli;

typedef struct {
    const char *name; /* "" for the main command */
    const char *operands;
    size_t fewest_operands, most_operands;
    oc_exit (*run)(oc_cli *cli);
    const char *help;
    uint64_t flags;
} oc_command;

/* The main command comes first, and {0} last. */
extern const oc_command oc_commands[];
oc_exit oc_cli_clean(oc_cli *cli);
oc_exit oc_cli_merge(oc_cli *cli);
oc_exit oc_cli_run(oc_cli *cli);
oc_exit oc_cli_describe(oc_cli *cli);

/* Checks each flag's value, as far as that needs no file. */
bool oc_cli_parse(oc_cli *cli, const oc_command *command, int count, char **words);
/* The last time that the flag was given, or NULL. */
const oc_argument *oc_cli_flag(const oc_cli *cli, oc_flag id);
bool oc_cli_takes(const oc_command *command, oc_flag id);
/* "-p, --pipeline FILE|NAME", "onnxclean run", and the latter with its operands. */
const char *oc_cli_flag_usage(oc_cli *cli, oc_flag id);
const char *oc_cli_invocation(oc_cli *cli, const oc_command *command);
const char *oc_cli_usage(oc_cli *cli, const oc_command *command);

void oc_cli_open(oc_cli *cli);
void oc_cli_close(oc_cli *cli);
/* Zeroed memory and text that last until then. */
void *oc_cli_alloc(oc_cli *cli, size_t count, size_t size);
char *oc_cli_format(oc_cli *cli, const char *format, ...) OC_PRINTF(2, 3);

/* Fails if any text that was printed since the last call is lost. */
bool oc_cli_flush(FILE *stream, oc_error *error);
bool oc_cli_is_terminal(FILE *stream);
/* `text` is escaped already. Until the end of the progress, nothing but notes may be printed. */
void oc_cli_print_note(const oc_cli *cli, const char *text);
void oc_cli_show_progress(oc_cli *cli, const char *text);
void oc_cli_end_progress(oc_cli *cli);
/* Prints the error, and returns the status that it calls for. */
oc_exit oc_cli_fail(const oc_cli *cli);

/* Loads the model that an operand names, prints its notes, and fixes the given sizes. */
oc_model *oc_cli_load(oc_cli *cli, size_t operand);
oc_datum *oc_cli_load_input(oc_cli *cli, const oc_value *input, const char *path);
bool oc_cli_set_up_verifier(oc_cli *cli, const oc_model *original, oc_verifier *verifier);

/* Settings for malloc, which a library must leave to its host. */
void oc_prepare_heap(void);
/* Ends the program cleanly where no error can be returned: when memory runs out, when a mapped
 * file shrinks, and on a signal to stop. Temporary files are removed. */
void oc_prepare_last_resort(void);
_Noreturn void oc_end_without_memory(void);
/* From now on, such a failure gives the status 0 if the file at `path` has been replaced. */
void oc_last_resort_watch(const char *path);

#endif
