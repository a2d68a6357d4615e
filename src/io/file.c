/* The system calls behind io/file.h. */
#include "io/file.h"

#include "base/pages.h"
#include "onnxclean/program.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool oc_fail_with_errno(int number, const char *action, oc_error *error) {
    char reason[128] = "unknown error";
    (void)strerror_r(number, reason, sizeof reason);
    if (reason[0] >= 'A' && reason[0] <= 'Z')
        reason[0] += 'a' - 'A';
    return oc_fail(error, OC_ERROR_FILE, "cannot be %s: %s", action, reason);
}

static bool fail_as_folder(oc_error *error) {
    return oc_fail(error, OC_ERROR_FILE, "is a folder, not a file");
}

static void destroy_store(oc_shared *shared) {
    oc_store *store = (oc_store *)shared;
    for (size_t i = 0; i < store->mappings.count; i++)
        munmap((void *)store->mappings.items[i].bytes, store->mappings.items[i].size);
    oc_arena_clear(&store->arena);
    free(store);
}

oc_store *oc_store_new(void) {
    oc_store *store = oc_alloc(sizeof *store);
    store->shared.destroy = destroy_store;
    return store;
}

static bool map_file(oc_store *store, int file, size_t size, oc_string *contents, oc_error *error) {
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        return oc_fail_with_errno(errno, "mapped", error);
    *contents = (oc_string){bytes, size};
    OC_PUSH(&store->arena, store->mappings, *contents);
    return true;
}

static bool copy_file(oc_store *store, int file, size_t expected, oc_string *contents,
                      oc_error *error) {
    size_t size = 0;
    size_t capacity = expected + 1;
    char *bytes = oc_arena_alloc(&store->arena, capacity);
    for (ssize_t got = 0; (got = read(file, bytes + size, capacity - size)) != 0;) {
        if (got < 0 && errno != EINTR)
            return oc_fail_with_errno(errno, "read", error);
        size += got < 0 ? 0 : (size_t)got;
        if (size < capacity)
            continue;
        if (size > INT32_MAX)
            return oc_fail(error, OC_ERROR_LIMIT, "is a stream of more than 2 GiB");
        capacity *= 2;
        char *larger = oc_arena_try_alloc(&store->arena, capacity, 1);
        if (!larger)
            return oc_fail_with_errno(ENOMEM, "read", error);
        bytes = memcpy(larger, bytes, size);
    }
    *contents = (oc_string){bytes, size};
    return true;
}

static bool read_file(oc_store *store, int file, oc_string *contents, oc_error *error) {
    struct stat status;
    if (fstat(file, &status) != 0)
        return oc_fail_with_errno(errno, "read", error);
    if (S_ISDIR(status.st_mode))
        return fail_as_folder(error);
    if (S_ISFIFO(status.st_mode))
        return copy_file(store, file, 0, contents, error);
    if (!S_ISREG(status.st_mode))
        return oc_fail(error, OC_ERROR_FILE, "is a device, not a file");
    if (status.st_size < OC_SMALLEST_MAPPING)
        return copy_file(store, file, (size_t)status.st_size, contents, error);
    return map_file(store, file, (size_t)status.st_size, contents, error);
}

bool oc_store_read(oc_store *store, const char *path, oc_string *contents, oc_error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return oc_fail_with_errno(errno, "read", error);
    bool ok = read_file(store, file, contents, error);
    close(file);
    return ok;
}

const char *oc_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *oc_path_folder(oc_arena *arena, const char *path) {
    size_t size = (size_t)(oc_path_name(path) - path);
    return size == 0 ? "." : oc_arena_substring(arena, path, size == 1 ? 1 : size - 1);
}

static _Thread_local oc_sink *_Atomic innermost_output;

void oc_remove_temporary_files(void) {
    for (const oc_sink *output = innermost_output; output; output = output->outer)
        unlink(output->temporary);
}

/* The standard stream that `path` is a link to, as /dev/stdout is; else -1. */
static int linked_stream(const char *path, const struct stat *target) {
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISLNK(status.st_mode))
        return -1;
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        if (fstat(stream, &status) == 0 && status.st_dev == target->st_dev &&
            status.st_ino == target->st_ino)
            return stream;
    return -1;
}

/* Signals wait until the file is listed, so that their handler finds it. */
static int create_listed(oc_sink *output, const char *path, const char *like,
                         oc_audience audience) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    int file = oc_create_file(path, like, audience);
    if (file >= 0) {
        output->temporary = path;
        innermost_output = output;
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return file;
}

static int create_temporary(oc_sink *output, oc_arena *arena, const char *like,
                            oc_audience audience) {
    for (unsigned attempt = 0;; attempt++) {
        const char *path = oc_arena_format(arena, "%s/.onnxclean-%ld-%u.tmp", output->folder,
                                           (long)getpid(), attempt);
        int file = create_listed(output, path, like, audience);
        if (file >= 0 || errno != EEXIST)
            return file;
    }
}

static int open_output(oc_sink *output, oc_arena *arena, const struct stat *existing) {
    if (!existing)
        return create_temporary(output, arena, NULL, output->audience);
    int stream = linked_stream(output->path, existing);
    if (stream >= 0)
        return fcntl(stream, F_DUPFD_CLOEXEC, 0);
    if (!S_ISREG(existing->st_mode))
        return open(output->path, O_WRONLY | O_CLOEXEC);
    output->is_durable = true;
    oc_audience chosen = output->audience.binds_old_files ? output->audience : (oc_audience){0};
    return create_temporary(output, arena, output->path, chosen);
}

static oc_sink new_output(oc_arena *arena, const char *path, oc_audience audience) {
    return (oc_sink){.path = path,
                     .folder = oc_path_folder(arena, path),
                     .audience = audience,
                     .outer = innermost_output};
}

static bool attach_stream(oc_sink *output, oc_arena *arena, int file, oc_error *error) {
    enum { BUFFER_SIZE = 1 << 16 };
    if (file < 0)
        return oc_fail_with_errno(errno, "written", error);
    output->stream = fdopen(file, "wb");
    if (!output->stream) {
        oc_fail_with_errno(errno, "written", error);
        close(file);
        oc_sink_abandon(output);
        return false;
    }
    (void)setvbuf(output->stream, oc_arena_alloc(arena, BUFFER_SIZE), _IOFBF, BUFFER_SIZE);
    return true;
}

bool oc_sink_open(oc_sink *output, oc_arena *arena, const char *path, oc_audience audience,
                  oc_error *error) {
    *output = new_output(arena, path, audience);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return fail_as_folder(error);
    return attach_stream(output, arena, open_output(output, arena, exists ? &status : NULL), error);
}

bool oc_sink_open_beside(oc_sink *output, oc_arena *arena, const char *path, const oc_sink *model,
                         oc_error *error) {
    *output = new_output(arena, path, model->audience);
    output->is_durable = model->is_durable;
    return attach_stream(output, arena,
                         create_temporary(output, arena, model->temporary, model->audience), error);
}

void oc_sink_write(oc_sink *output, const void *bytes, size_t size) {
    oc_bring_in_pages(bytes, size);
    if (!output->failure && size > 0 && fwrite(bytes, 1, size, output->stream) != size)
        output->failure = errno ? errno : EIO;
}

/* EINVAL is from a file system that has nothing to sync. */
bool oc_sync(int file) {
    return fsync(file) == 0 || errno == EINVAL;
}

bool oc_sink_close(oc_sink *output, oc_error *error) {
    if (output->stream) {
        if (!output->failure && output->is_durable &&
            (fflush(output->stream) != 0 || !oc_sync(fileno(output->stream))))
            output->failure = errno;
        if (fclose(output->stream) != 0 && !output->failure)
            output->failure = errno;
        output->stream = NULL;
    }
    return !output->failure || oc_fail_with_errno(output->failure, "written", error);
}

/* Puts a rename on disk, so that a model's cannot get there before that of its data. It is done by
 * now, so a failure is not reported. */
static void sync_folder(const char *path) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    oc_sync(folder);
    close(folder);
}

bool oc_sink_commit(oc_sink *output, oc_error *error) {
    if (oc_sink_close(output, error) && output->temporary &&
        rename(output->temporary, output->path) != 0)
        output->failure = errno;
    if (!output->failure && output->is_durable)
        sync_folder(output->folder);
    if (output->failure)
        oc_sink_abandon(output);
    innermost_output = output->outer;
    return !output->failure || oc_fail_with_errno(output->failure, "written", error);
}

void oc_sink_abandon(oc_sink *output) {
    if (output->stream)
        (void)fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    innermost_output = output->outer;
}

bool oc_write_file(const char *path, const void *bytes, size_t size, oc_audience audience,
                   oc_error *error) {
    oc_arena arena = {0};
    oc_sink output;
    bool ok = oc_sink_open(&output, &arena, path, audience, error);
    if (ok) {
        oc_sink_write(&output, bytes, size);
        ok = oc_sink_commit(&output, error);
    }
    oc_arena_clear(&arena);
    return ok || oc_fail_within(error, "%s", path);
}
