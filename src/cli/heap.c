/* Page faults take half the time of a run that rewrites weights. So the heap keeps what is freed,
 * and its first part lies on huge pages. */
#include "cli.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { RESERVE = 1 << 30, LARGEST_ON_HEAP = 32 << 20, USUAL_PAD = 128 << 10 };

static inline bool is_limited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

void oc_prepare_heap(void) {
#ifdef __GLIBC__
    /* The reserve is only address space, but that is what these count. */
    if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA))
        return;
    mallopt(M_MMAP_THRESHOLD, LARGEST_ON_HEAP);
    mallopt(M_TRIM_THRESHOLD, RESERVE + LARGEST_ON_HEAP);
    mallopt(M_TOP_PAD, RESERVE);
    char *start = sbrk(0);
    start -= (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    void *volatile past_the_end = malloc(1 << 20);
    madvise(start, (size_t)((char *)sbrk(0) - start), MADV_HUGEPAGE);
    mallopt(M_TOP_PAD, USUAL_PAD);
    free(past_the_end);
#endif
}
