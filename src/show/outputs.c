/* The results of a run, as files in a folder. */
#include "base/map.h"
#include "io/npy.h"
#include "io/save.h"
#include "onnxclean/graph.h"
#include "show/display.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>

static bool make_folders(oc_arena *arena, const char *path, oc_error *error) {
    if (!*path)
        return oc_fail(error, OC_ERROR_USAGE, "the folder has no name");
    for (size_t end = 1; end <= strlen(path); end++) {
        if (path[end] && path[end] != '/')
            continue;
        const char *folder = oc_arena_substring(arena, path, end);
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return oc_fail(error, OC_ERROR_FILE, "cannot make the folder %s: %s", folder,
                           strerror(errno));
    }
    return true;
}

/* The name cannot leave the folder, and is short enough for any file system. */
static const char *file_stem(oc_arena *arena, oc_map *taken, const char *name) {
    char *stem = oc_arena_format(arena, "value_%.200s", name);
    for (char *c = stem; *c; c++)
        if (((unsigned char)*c > 127 || !isalnum(*c)) && *c != '-' && *c != '.')
            *c = '_';
    const char *unique = stem;
    for (size_t i = taken->count; oc_map_get(taken, unique); i++)
        unique = oc_arena_format(arena, "%s_%zu", stem, i);
    oc_map_put(arena, taken, unique, stem);
    return unique;
}

bool oc_save_outputs(const oc_display *display, const oc_model *model, oc_datum *const *outputs,
                     oc_output_files files, oc_error *error) {
    const oc_graph *graph = oc_model_graph(model);
    oc_audience audience = oc_model_audience(model);
    for (size_t i = 0; files.sources && i < oc_graph_input_count(graph); i++)
        if (files.sources[i])
            oc_audience_narrow(&audience, files.sources[i]);
    oc_arena arena = {0};
    oc_map taken = {0};
    json_t *saved = json_array();
    bool ok = make_folders(&arena, files.folder, error);
    for (size_t i = 0; ok && i < oc_graph_output_count(graph); i++) {
        const char *name = oc_value_name(oc_graph_output(graph, i));
        bool is_numbered = i < files.numbered;
        const char *stem = is_numbered ? oc_arena_format(&arena, "output_%zu", i)
                                       : file_stem(&arena, &taken, name);
        const char *usual = is_numbered || oc_npy_can_hold(outputs[i]) ? "npy" : "pb";
        const char *path = oc_arena_format(&arena, "%s/%s.%s", files.folder, stem,
                                           files.format ? files.format : usual);
        ok = oc_datum_save_for(outputs[i], path, audience, error) ||
             oc_fail_within(error, "%s '%s'", is_numbered ? "output" : "value", name);
        json_array_append_new(
            saved, json_pack("{so so}", "name", oc_json_text(name), "file", oc_json_text(path)));
        if (ok && !display->is_quiet && !display->is_json)
            OC_SHOW(display, "%s: %s", path, name);
    }
    if (ok && display->is_json)
        oc_show_json(display, json_pack("{sO}", "files", saved));
    json_decref(saved);
    oc_arena_clear(&arena);
    return ok;
}
