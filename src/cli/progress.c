/* A line on a terminal that tells what is going on, once the work has taken a while. */
#include "cli.h"

#include <pthread.h>
#include <time.h>

enum { LONGEST_TEXT = 64 }; /* a line that wraps could not be erased */

struct oc_progress {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t ended;
    char text[LONGEST_TEXT + 1];
    bool is_shown, is_over;
};

static void erase(oc_progress *progress) {
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
    progress->is_shown = false;
}

static void *tick(void *context) {
    oc_progress *progress = context;
    struct timespec next;
    clock_gettime(CLOCK_REALTIME, &next);
    pthread_mutex_lock(&progress->lock);
    for (unsigned seconds = 1; !progress->is_over; seconds++) {
        next.tv_sec++;
        while (!progress->is_over &&
               pthread_cond_timedwait(&progress->ended, &progress->lock, &next) == 0) {
        }
        erase(progress);
        if (!progress->is_over)
            progress->is_shown = fprintf(stderr, "[%u s] %s", seconds, progress->text) > 0;
    }
    pthread_mutex_unlock(&progress->lock);
    return NULL;
}

static bool begin(oc_cli *cli) {
    if (!oc_cli_is_terminal(stderr) || cli->out.is_quiet || cli->out.is_verbose)
        return false;
    oc_progress *progress = oc_cli_alloc(cli, 1, sizeof *progress);
    pthread_mutex_init(&progress->lock, NULL);
    pthread_cond_init(&progress->ended, NULL);
    if (pthread_create(&progress->thread, NULL, tick, progress) == 0)
        cli->progress = progress;
    return cli->progress != NULL;
}

void oc_cli_show_progress(oc_cli *cli, const char *text) {
    if (!cli->progress && !begin(cli))
        return;
    pthread_mutex_lock(&cli->progress->lock);
    snprintf(cli->progress->text, sizeof cli->progress->text, "%s", text);
    pthread_mutex_unlock(&cli->progress->lock);
}

void oc_cli_end_progress(oc_cli *cli) {
    oc_progress *progress = cli->progress;
    if (!progress)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->is_over = true;
    pthread_cond_signal(&progress->ended);
    pthread_mutex_unlock(&progress->lock);
    pthread_join(progress->thread, NULL);
    erase(progress);
    pthread_cond_destroy(&progress->ended);
    pthread_mutex_destroy(&progress->lock);
    cli->progress = NULL;
}

void oc_cli_print_note(const oc_cli *cli, const char *text) {
    if (cli->progress) {
        pthread_mutex_lock(&cli->progress->lock);
        erase(cli->progress);
    }
    if (!cli->out.is_quiet)
        fprintf(stderr, "note: %s\n", text);
    if (cli->progress)
        pthread_mutex_unlock(&cli->progress->lock);
}
