/* Advice to the kernel on pages of memory. */
#ifndef OC_BASE_PAGES_H
#define OC_BASE_PAGES_H

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static inline void oc_advise_pages(const void *bytes, size_t size, int advice) {
    size_t into_page = (uintptr_t)bytes % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)bytes - into_page, size + into_page, advice);
}

/* Takes a part of a mapped file out of the resident set. Any other memory would be lost. */
static inline void oc_evict_pages(const void *bytes, size_t size) {
    oc_advise_pages(bytes, size, MADV_DONTNEED);
}

/* Before a write from a mapped file, which would otherwise stop at each page that is not in yet. */
static inline void oc_bring_in_pages(const void *bytes, size_t size) {
    enum { POPULATE_READ = 22, WORTH_A_CALL = 1 << 16 }; /* older headers lack the first */
    if (size >= WORTH_A_CALL)
        oc_advise_pages(bytes, size, POPULATE_READ);
}

/* For new memory that is about to be filled, which then takes a fault for each 2 MiB, not 4 KiB. */
static inline void oc_prefer_huge_pages(void *bytes, size_t size) {
    enum { HUGE_PAGE = 2 << 20 };
    if (size >= HUGE_PAGE)
        oc_advise_pages(bytes, size, MADV_HUGEPAGE);
}

#endif
