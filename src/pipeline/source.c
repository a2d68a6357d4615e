/* Where pipelines come from. */
#include "pipeline/pipeline.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

static const struct {
    const char *name, *text;
} shipped[] = {
#include "pipeline/shipped_pipelines.inc"
#include "pipeline/target_pipelines.inc"
};

/* The last ones are not listed, as they cannot run without a target. */
enum { UNLISTED = 2 };

const char *oc_shipped_pipeline_name(size_t index) {
    return index + UNLISTED < OC_COUNT(shipped) ? shipped[index].name : NULL;
}

static bool is_called(const char *name, const char *typed) {
    size_t size = strlen(name);
    return strncmp(name, typed, size) == 0 &&
           (!typed[size] || oc_same(typed + size, ".yaml") || oc_same(typed + size, ".yml"));
}

const char *oc_shipped_pipeline_text(const char *name, oc_error *error) {
    oc_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < OC_COUNT(shipped); i++) {
        if (is_called(shipped[i].name, name))
            return shipped[i].text;
        oc_suggestion_consider(&suggestion, shipped[i].name);
    }
    oc_arena arena = {0};
    oc_fail(error, OC_ERROR_USAGE, "no shipped pipeline is called '%s'%s", name,
            suggestion.nearest ? oc_suggestion_text(&arena, &suggestion)
                               : "; 'onnxclean pipelines' lists them");
    oc_arena_clear(&arena);
    return NULL;
}

static bool refuse_file(const char *what, const char *path, int cause, oc_error *error) {
    return oc_fail(error, OC_ERROR_USAGE, "cannot read the %s %s: %s", what, path, strerror(cause));
}

/* Reads a little past the largest size, so that the parser sees that it is passed. */
bool oc_source_read(oc_arena *arena, const char *what, const char *path, oc_source *source,
                    oc_error *error) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return refuse_file(what, path, errno, error);
    oc_text text = {arena};
    char block[4096];
    while (text.size <= OC_YAML_LARGEST && !feof(file) && !ferror(file))
        oc_text_append(&text, block, fread(block, 1, sizeof block, file));
    bool ok = !ferror(file) || refuse_file(what, path, errno, error);
    fclose(file);
    source->bytes = oc_text_string(&text);
    source->size = text.size;
    return ok;
}

static bool find_shipped(oc_arena *arena, const char *name, oc_source *source, oc_error *error) {
    const char *text = oc_shipped_pipeline_text(name, error);
    if (!text)
        return false;
    *source = (oc_source){.label = oc_arena_format(arena, "%s (shipped)", name),
                          .identity = text,
                          .bytes = text,
                          .size = strlen(text)};
    return true;
}

bool oc_source_find(oc_arena *arena, const char *folder, const char *name, oc_source *source,
                    oc_error *error) {
    if (!folder)
        return find_shipped(arena, name, source, error);
    const char *path = oc_arena_format(arena, "%s%s", name[0] == '/' ? "" : folder, name);
    struct stat status;
    int cause = stat(path, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? EISDIR : 0;
    if ((cause == ENOENT || cause == EISDIR) && !strchr(name, '/'))
        return find_shipped(arena, name, source, error) ||
               oc_fail_within(error, "there is no file %s", path);
    if (cause)
        return refuse_file("pipeline", path, cause, error);
    const char *slash = strrchr(path, '/');
    source->label = path;
    source->identity =
        oc_arena_format(arena, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    source->folder = oc_arena_substring(arena, path, slash ? (size_t)(slash + 1 - path) : 0);
    if (!oc_source_read(arena, "pipeline", path, source, error))
        return false;
    /* Pipelines are named after importers, whose programs may lie in the same folder. */
    if (strncmp(source->bytes, ELFMAG, SELFMAG) == 0)
        return find_shipped(arena, name, source, error) ||
               oc_fail(error, OC_ERROR_USAGE, "%s is a program, not a pipeline", path);
    return true;
}
