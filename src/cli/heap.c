#include "cli/heap.h"

#include "base/pages.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/resource.h>

#ifdef __GLIBC__

enum { RESERVE = 1 << 30, LARGEST_ON_HEAP = 32 << 20, USUAL_PAD = 128 << 10 };

static bool is_limited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

void oc_prepare_heap(void) {
    /* The reserve is only address space, but that is what these count. */
    if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA))
        return;
    mallopt(M_MMAP_THRESHOLD, LARGEST_ON_HEAP);
    mallopt(M_TRIM_THRESHOLD, RESERVE + LARGEST_ON_HEAP);
    mallopt(M_TOP_PAD, RESERVE);
    char *start = sbrk(0);
    void *volatile past_the_end = malloc(1 << 20);
    oc_prefer_huge_pages(start, (size_t)((char *)sbrk(0) - start));
    mallopt(M_TOP_PAD, USUAL_PAD);
    free(past_the_end);
}

#else

void oc_prepare_heap(void) {
}

#endif
