/* One pool of helper threads for the process, started as jobs first need them. It is not OpenMP,
 * whose GNU runtime hangs in the child of a fork, as under Python's multiprocessing. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl*): for sched_getaffinity */
#include "onnxclean/threads.h"

#include "base/arena.h"
#include "base/integer.h"

#include <fenv.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { LEAST_WORK_PER_THREAD = 20000, PARTS_PER_THREAD = 8, HELPER_STACK = 1 << 20 };
/* About 0.1 ms. The next kernel of a model comes sooner than a sleeping thread could wake. */
enum { SPINS_BEFORE_SLEEP = 4096 };

typedef struct {
    const oc_job *job;
    int64_t items_per_part;
    _Atomic int64_t next_item;
    char *rooms; /* of the helpers, `room_pitch` apart */
    size_t room_pitch;
    fenv_t arithmetic; /* the caller's, who may flush tiny numbers to 0 */
} shift;

static struct {
    atomic_bool is_taken; /* by the caller whose job this is, who alone writes the next two */
    int64_t helper_count;
    shift *shift;
    _Atomic int64_t free_seats, finished;
    pthread_mutex_t lock;
    pthread_cond_t has_seats, has_finished;
} pool;

static _Atomic int64_t chosen_count, core_count;

/* A container is often held to a share of the time of all cores, and not to some of them. */
static int64_t cores_within_quota(int64_t cores) {
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file)
        return cores;
    char line[64] = "", *rest = NULL;
    int64_t quota = strtoll(fgets(line, sizeof line, file) ? line : "", &rest, 10);
    int64_t period = strtoll(rest, NULL, 10);
    fclose(file);
    return quota > 0 && period > 0 ? oc_min(cores, oc_ceil_div(quota, period)) : cores;
}

static void count_cores(void) {
    cpu_set_t allowed;
    int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    core_count = cores_within_quota(oc_min(cores, OC_MOST_THREADS));
}

/* Also for the child of a fork, which has none of the helpers. */
static void empty_pool(void) {
    pool = (__typeof__(pool)){.lock = PTHREAD_MUTEX_INITIALIZER,
                              .has_seats = PTHREAD_COND_INITIALIZER,
                              .has_finished = PTHREAD_COND_INITIALIZER};
    count_cores();
}

static void set_up(void) {
    empty_pool();
    pthread_atfork(NULL, NULL, empty_pool);
}

int64_t oc_threads(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    int64_t count = chosen_count;
    return count ? count : core_count;
}

bool oc_set_threads(int64_t count, oc_error *error) {
    if (count < 0 || count > OC_MOST_THREADS)
        return oc_fail(error, OC_ERROR_USAGE,
                       "the number of threads must be from 1 to %d, or 0 for one on each core, "
                       "but is %" PRId64,
                       OC_MOST_THREADS, count);
    if (count == 0)
        count_cores();
    chosen_count = count;
    return true;
}

static void wait_to_reach(_Atomic int64_t *counter, int64_t least, pthread_cond_t *raised) {
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP; spin++) {
        if (*counter >= least)
            return;
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
    pthread_mutex_lock(&pool.lock);
    while (*counter < least)
        pthread_cond_wait(raised, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

static void raise_by(_Atomic int64_t *counter, int64_t amount, pthread_cond_t *raised) {
    pthread_mutex_lock(&pool.lock);
    *counter += amount;
    pthread_mutex_unlock(&pool.lock);
    for (int64_t i = 0; i < amount; i++)
        pthread_cond_signal(raised);
}

static void do_parts(shift *s, void *room) {
    const oc_job *job = s->job;
    int64_t first = 0;
    while ((first = atomic_fetch_add(&s->next_item, s->items_per_part)) < job->count)
        job->run(job->context, first, oc_min(first + s->items_per_part, job->count), room);
}

static void *help(void *unused) {
    for (;;) {
        wait_to_reach(&pool.free_seats, 1, &pool.has_seats);
        int64_t seat = pool.free_seats;
        if (seat == 0 || !atomic_compare_exchange_strong(&pool.free_seats, &seat, seat - 1))
            continue;
        shift *s = pool.shift;
        fesetenv(&s->arithmetic);
        do_parts(s, s->rooms + (size_t)(seat - 1) * s->room_pitch);
        raise_by(&pool.finished, 1, &pool.has_finished);
    }
    return unused;
}

/* The host's signals are for its own threads. A helper hears only of its own faults. */
static bool start_helper(void) {
    static const int faults[] = {SIGBUS, SIGSEGV, SIGFPE, SIGILL};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < OC_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_attr_t settings;
    pthread_attr_init(&settings);
    pthread_attr_setstacksize(&settings, HELPER_STACK);
    pthread_attr_setdetachstate(&settings, PTHREAD_CREATE_DETACHED);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread;
    bool has_started = pthread_create(&thread, &settings, help, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&settings);
    return has_started;
}

/* A helper that is slow to come finds its seat gone, so a busy core holds nobody up. */
static void do_with_helpers(shift *s, int64_t seats) {
    fegetenv(&s->arithmetic);
    pool.shift = s;
    pool.finished = 0;
    raise_by(&pool.free_seats, seats, &pool.has_seats);
    do_parts(s, s->job->room);
    wait_to_reach(&pool.finished, seats - atomic_exchange(&pool.free_seats, 0), &pool.has_finished);
}

/* False, with nothing done, if there is no helper, or no memory for its room. */
static bool share_with(const oc_job *job, int64_t helpers) {
    while (pool.helper_count < helpers && start_helper())
        pool.helper_count++;
    helpers = oc_min(helpers, pool.helper_count);
    shift s = {job, oc_ceil_div(job->count, (helpers + 1) * PARTS_PER_THREAD),
               .room_pitch = (job->room_bytes / OC_CACHE_LINE + 1) * OC_CACHE_LINE};
    s.rooms = helpers ? aligned_alloc(OC_CACHE_LINE, (size_t)helpers * s.room_pitch) : NULL;
    if (!s.rooms)
        return false;
    do_with_helpers(&s, helpers);
    free(s.rooms);
    return true;
}

void oc_share_out(const oc_job *job) {
    double worthwhile = job->work / LEAST_WORK_PER_THREAD;
    int64_t threads = worthwhile < 2 ? 1 : oc_min(oc_threads(), job->count);
    threads = worthwhile < (double)threads ? (int64_t)worthwhile : threads;
    bool is_done = job->count == 0;
    if (threads > 1 && !atomic_exchange(&pool.is_taken, true)) {
        is_done = share_with(job, threads - 1);
        pool.is_taken = false;
    }
    if (!is_done)
        job->run(job->context, 0, job->count, job->room);
}
