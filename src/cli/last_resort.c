/* The handlers here call only what is safe in a signal handler, and allocate nothing. */
#include "cli.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *watched_path;
static ino_t watched_inode;

static ino_t inode_of(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 ? status.st_ino : 0;
}

static void say(const char *text) {
    ssize_t ignored = write(STDERR_FILENO, text, strlen(text));
    (void)ignored;
}

/* Several threads can meet the same fault at once, and the first speaks for them. */
_Noreturn static void give_up(const char *cause) {
    static atomic_flag is_ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_ending))
        pause();
    oc_remove_temporary_files();
    bool is_written = watched_path && inode_of(watched_path) != watched_inode;
    say(is_written ? "note: the result was written, and then " : "onnxclean: error: ");
    say(cause);
    _exit(is_written ? OC_EXIT_DONE : OC_EXIT_MODEL);
}

void oc_end_without_memory(void) {
    give_up("there is not enough memory\n");
}

/* The default action is back, so the parent sees what ended the program. */
static void on_stop(int number) {
    oc_remove_temporary_files();
    raise(number);
}

static void on_bus_error(int number, siginfo_t *details, void *context) {
    (void)context;
    if (details->si_code == BUS_ADRERR)
        give_up("a file was cut short, or could not be read, while it was in use\n");
    signal(number, SIG_DFL);
    on_stop(number);
}

void oc_prepare_last_resort(void) {
    oc_on_exhaustion(oc_end_without_memory);

    static const int stops[] = {SIGHUP, SIGINT, SIGTERM, SIGXCPU};
    for (size_t i = 0; i < OC_COUNT(stops); i++) {
        struct sigaction inherited;
        if (sigaction(stops[i], NULL, &inherited) == 0 && inherited.sa_handler == SIG_DFL)
            sigaction(stops[i],
                      &(struct sigaction){.sa_handler = on_stop, .sa_flags = SA_RESETHAND}, NULL);
    }
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
              NULL);
}

void oc_last_resort_watch(const char *path) {
    watched_inode = inode_of(path);
    watched_path = path;
}
