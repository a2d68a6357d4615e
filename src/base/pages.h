/* Pages of memory that a file backs. */
#ifndef OC_BASE_PAGES_H
#define OC_BASE_PAGES_H

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* Takes a part of a mapped file out of the resident set. Any other memory would be lost. */
static inline void oc_evict_pages(const void *bytes, size_t size) {
    size_t into_page = (uintptr_t)bytes % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)bytes - into_page, size + into_page, MADV_DONTNEED);
}

#endif
