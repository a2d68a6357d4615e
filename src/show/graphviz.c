/* Has Graphviz lay out a graph. */
#include "show/page.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

static bool run_dot(FILE *input, FILE *output, oc_error *error) {
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, fileno(input), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&streams, fileno(output), STDOUT_FILENO);
    pid_t child = 0;
    char *words[] = {"dot", "-q", "-Tsvg", NULL};
    int failure = posix_spawnp(&child, words[0], &streams, NULL, words, environ), status = 0;
    posix_spawn_file_actions_destroy(&streams);
    if (failure == ENOENT)
        return oc_fail(error, OC_ERROR_FILE,
                       "Graphviz, whose `dot` lays them out, is not installed");
    return (!failure && waitpid(child, &status, 0) == child && status == 0) ||
           oc_fail(error, OC_ERROR_FILE, "Graphviz failed to lay them out");
}

static const char *read_all(oc_arena *arena, FILE *file) {
    oc_text text = {arena};
    char block[BUFSIZ];
    rewind(file);
    for (size_t size = 0; (size = fread(block, 1, sizeof block, file)) > 0;)
        oc_text_append(&text, block, size);
    return oc_text_string(&text);
}

const char *oc_lay_out(oc_arena *arena, const char *dot, oc_error *error) {
    FILE *input = tmpfile(), *output = tmpfile();
    const char *svg = NULL;
    if (!input || !output || fputs(dot, input) < 0 || fseek(input, 0, SEEK_SET) != 0)
        oc_fail(error, OC_ERROR_FILE, "there is no room for temporary files");
    else if (run_dot(input, output, error) && !(svg = strstr(read_all(arena, output), "<svg")))
        oc_fail(error, OC_ERROR_FILE, "Graphviz gave no picture");
    if (input)
        (void)fclose(input);
    if (output)
        (void)fclose(output);
    return svg;
}
