/* The user's own data: one .npz file, or folders as ONNX's tests have them. */
#include "base/text.h"
#include "exec/executor.h"
#include "io/npy.h"
#include "verify/session.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unzip.h>

static const size_t largest_array = (size_t)1 << 31;

typedef struct {
    oc_verifier *verifier;
    const oc_model *model; /* tells which input a numbered file is for */
    oc_error *error;
    oc_store *store;
    OC_VECTOR(const char *) names; /* of the sample that is being read */
    OC_VECTOR(oc_datum *) data;
} loader;

static bool add(loader *l, const char *name, oc_datum *datum) {
    OC_PUSH(&l->store->arena, l->names, name);
    OC_PUSH(&l->store->arena, l->data, datum);
    return datum;
}

static bool finish_sample(loader *l, const char *label, bool is_whole) {
    if (is_whole)
        oc_verifier_add_sample(l->verifier, label, l->names.count, l->names.items, l->data.items);
    oc_release_data(l->data.items, l->data.count);
    l->names.count = l->data.count = 0;
    return is_whole;
}

/* numpy.savez calls the arrays that it is given without names arr_0, arr_1 and so on. */
static const char *input_meant(loader *l, const char *name) {
    const oc_graph *graph = oc_model_graph(l->model);
    size_t number = 0;
    for (size_t i = 0; i < graph->inputs.count && !oc_graph_find_value(graph, name); i++)
        if (!graph->inputs.items[i]->initializer &&
            oc_same(name, oc_arena_format(&l->store->arena, "arr_%zu", number++)))
            return graph->inputs.items[i]->label.name;
    return name;
}

static bool read_entry(loader *l, unzFile archive) {
    enum { LONGEST_NAME = 1 << 16 };
    oc_arena *arena = &l->store->arena;
    char *name = OC_NEW_ARRAY(arena, char, LONGEST_NAME);
    unz_file_info64 entry;
    if (unzGetCurrentFileInfo64(archive, &entry, name, LONGEST_NAME - 1, NULL, 0, NULL, 0) !=
            UNZ_OK ||
        unzOpenCurrentFile(archive) != UNZ_OK)
        return oc_fail(l->error, OC_ERROR_MODEL, "is cut short or damaged");
    if (!oc_ends_with(name, ".npy"))
        return oc_fail(l->error, OC_ERROR_MODEL, "holds '%s', which is no NumPy array", name);
    name[strlen(name) - strlen(".npy")] = '\0';
    if (entry.uncompressed_size >= largest_array)
        return oc_fail(l->error, OC_ERROR_LIMIT, "'%s' is over the limit of 2 GiB for an array",
                       name);
    char *bytes = OC_NEW_ARRAY(arena, char, entry.uncompressed_size + 1);
    int size = unzReadCurrentFile(archive, bytes, (unsigned)entry.uncompressed_size);
    if (unzCloseCurrentFile(archive) != UNZ_OK || size != (int)entry.uncompressed_size)
        return oc_fail(l->error, OC_ERROR_MODEL, "'%s' is cut short or damaged", name);
    oc_tensor *tensor = oc_npy_read(l->store, (oc_string){bytes, (size_t)size}, l->error);
    return add(l, input_meant(l, name), oc_datum_adopting(tensor)) ||
           oc_fail_within(l->error, "'%s'", name);
}

static bool load_archive(loader *l, const char *path) {
    unzFile archive = unzOpen64(path);
    if (!archive)
        return oc_fail(l->error, OC_ERROR_MODEL,
                       "%s: is no .npz file, or is cut short; a single array is given by its "
                       "input's name, as with --input",
                       path);
    bool ok = true;
    for (int found = unzGoToFirstFile(archive); ok && found != UNZ_END_OF_LIST_OF_FILE;
         found = unzGoToNextFile(archive))
        ok = read_entry(l, archive);
    unzClose(archive);
    return finish_sample(l, path, ok) || oc_fail_within(l->error, "%s", path);
}

static const char *numbered_file(loader *l, const char *folder, size_t number) {
    const char *path = oc_arena_format(&l->store->arena, "%s/input_%zu.pb", folder, number);
    return access(path, F_OK) == 0 ? path : NULL;
}

/* The files are numbered as the inputs that have no default. */
static bool load_data_set(loader *l, const char *folder) {
    const oc_values *inputs = &oc_model_graph(l->model)->inputs;
    size_t number = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < inputs->count; i++) {
        const oc_value *input = inputs->items[i];
        const char *path = input->initializer ? NULL : numbered_file(l, folder, number++);
        if (path)
            ok = add(l, input->label.name, oc_datum_load(path, input->label.declared, l->error)) ||
                 oc_fail_within(l->error, "input '%s'", input->label.name);
    }
    if (ok && numbered_file(l, folder, number))
        ok = oc_fail(l->error, OC_ERROR_USAGE, "%s: the model needs only %zu input%s",
                     numbered_file(l, folder, number), number, oc_plural(number));
    return finish_sample(l, folder, ok);
}

static int holds_a_sample(const struct dirent *entry) {
    return strncmp(entry->d_name, "test_data_set_", strlen("test_data_set_")) == 0 ||
           (*entry->d_name != '.' && oc_ends_with(entry->d_name, ".npz"));
}

static bool load_folder(loader *l, const char *folder) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, holds_a_sample, alphasort);
    bool ok = count > 0 ||
              oc_fail(l->error, OC_ERROR_USAGE,
                      "%s: holds no input_0.pb, no folder such as test_data_set_0 and no .npz file",
                      folder);
    for (int i = 0; i < count; i++) {
        const char *path =
            oc_arena_format(&l->store->arena, "%s%s%s", folder,
                            oc_ends_with(folder, "/") ? "" : "/", entries[i]->d_name);
        ok = ok && (oc_ends_with(path, ".npz") ? load_archive : load_data_set)(l, path);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

bool oc_verifier_add_data(oc_verifier *verifier, const oc_model *original, const char *path,
                          oc_error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0) {
        oc_fail_with_errno(errno, "opened", error);
        return oc_fail_within(error, "%s", path);
    }
    loader l = {verifier, original, error, oc_store_new()};
    bool ok = !S_ISDIR(status.st_mode)     ? load_archive(&l, path)
              : numbered_file(&l, path, 0) ? load_data_set(&l, path)
                                           : load_folder(&l, path);
    oc_shared_release(&l.store->shared);
    return ok;
}
