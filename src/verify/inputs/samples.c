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
    oc_arena scratch;              /* for one archive */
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

typedef struct {
    unzFile file;
    uint64_t size;
    oc_map places; /* of the arrays, by name. As in NumPy, the last of a name counts */
    OC_VECTOR(const char *) names;
} archive;

static bool list_entry(loader *l, archive *a) {
    unz_file_info64 entry;
    unz64_file_pos *place = OC_NEW(&l->scratch, unz64_file_pos);
    if (unzGetCurrentFileInfo64(a->file, &entry, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK)
        return oc_fail(l->error, OC_ERROR_MODEL, "is cut short or damaged");
    char *name = OC_NEW_ARRAY(&l->scratch, char, entry.size_filename + 1);
    if (unzGetCurrentFileInfo64(a->file, NULL, name, entry.size_filename, NULL, 0, NULL, 0) !=
            UNZ_OK ||
        unzGetFilePos64(a->file, place) != UNZ_OK)
        return oc_fail(l->error, OC_ERROR_MODEL, "is cut short or damaged");
    if (oc_ends_with(name, ".npy"))
        name[strlen(name) - strlen(".npy")] = '\0';
    OC_PUSH(&l->scratch, a->names, name);
    oc_map_put(&l->scratch, &a->places, name, place);
    return true;
}

static bool list_entries(loader *l, archive *a) {
    int found = unzGoToFirstFile(a->file);
    for (; found == UNZ_OK; found = unzGoToNextFile(a->file))
        if (!list_entry(l, a))
            return false;
    return found == UNZ_END_OF_LIST_OF_FILE ||
           oc_fail(l->error, OC_ERROR_MODEL, "is cut short or damaged");
}

static bool refuse_array(loader *l, const char *name) {
    return oc_fail(l->error, OC_ERROR_MODEL, "'%s' is cut short or damaged", name);
}

static bool read_array(loader *l, const archive *a, const char *name, const char *input) {
    enum { BEST_COMPRESSION = 1032 }; /* that deflate can reach */
    unz_file_info64 entry;
    if (unzGoToFilePos64(a->file, oc_map_get(&a->places, name)) != UNZ_OK ||
        unzGetCurrentFileInfo64(a->file, &entry, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK)
        return refuse_array(l, name);
    if (entry.uncompressed_size >= largest_array)
        return oc_fail(l->error, OC_ERROR_LIMIT, "'%s' is over the limit of 2 GiB for an array",
                       name);
    if (entry.compressed_size > a->size ||
        entry.uncompressed_size > entry.compressed_size * BEST_COMPRESSION ||
        unzOpenCurrentFile(a->file) != UNZ_OK)
        return refuse_array(l, name);
    char *bytes = oc_arena_try_alloc(&l->store->arena, entry.uncompressed_size + 1, 1);
    if (!bytes)
        return oc_fail(l->error, OC_ERROR_LIMIT, "there is no memory for '%s'", name);
    int size = unzReadCurrentFile(a->file, bytes, (unsigned)entry.uncompressed_size);
    if (unzCloseCurrentFile(a->file) != UNZ_OK || size != (int)entry.uncompressed_size)
        return refuse_array(l, name);
    oc_tensor *tensor = oc_npy_read(l->store, (oc_string){bytes, (size_t)size}, l->error);
    return add(l, input, oc_datum_adopting(tensor)) || oc_fail_within(l->error, "'%s'", name);
}

/* The array for an input, or NULL. numpy.savez calls the arrays that it is given without names
 * arr_0, arr_1 and so on, and `number` counts the inputs that those can be for. */
static const char *array_for(loader *l, const archive *a, const oc_value *input, size_t *number) {
    const char *unnamed =
        input->initializer ? NULL : oc_arena_format(&l->scratch, "arr_%zu", (*number)++);
    if (oc_map_get(&a->places, input->label.name))
        return input->label.name;
    return unnamed && oc_map_get(&a->places, unnamed) &&
                   !oc_graph_find_value(oc_model_graph(l->model), unnamed)
               ? unnamed
               : NULL;
}

/* Only the inputs' arrays are unpacked, since a small file can hold any number of huge ones. A few
 * others are added empty, so that the message for a missing input can name them. */
static bool read_arrays(loader *l, archive *a) {
    enum { MOST_OTHERS = 16 };
    const oc_values *inputs = &oc_model_graph(l->model)->inputs;
    oc_map taken = {0};
    for (size_t i = 0, number = 0; i < inputs->count; i++) {
        const char *name = array_for(l, a, inputs->items[i], &number);
        if (name && oc_add_name(&l->scratch, &taken, name) &&
            !read_array(l, a, name, inputs->items[i]->label.name))
            return false;
    }
    for (size_t i = 0, most = l->names.count + MOST_OTHERS;
         i < a->names.count && l->names.count < most; i++)
        if (oc_add_name(&l->scratch, &taken, a->names.items[i]))
            add(l, a->names.items[i], oc_datum_new_optional(NULL));
    return true;
}

static bool load_archive(loader *l, const char *path) {
    struct stat status;
    archive a = {stat(path, &status) == 0 ? unzOpen64(path) : NULL};
    if (!a.file)
        return oc_fail(l->error, OC_ERROR_MODEL, "%s: is no .npz file, or is empty or cut short%s",
                       path,
                       oc_ends_with(path, ".npz")
                           ? ""
                           : "; a single array is given by its input's name, as with --input");
    a.size = (uint64_t)status.st_size;
    bool ok = finish_sample(l, path, list_entries(l, &a) && read_arrays(l, &a));
    unzClose(a.file);
    oc_arena_clear(&l->scratch);
    return ok || oc_fail_within(l->error, "%s", path);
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
