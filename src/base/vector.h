/* For plain loops that the compiler turns into vector code. */
#ifndef OC_BASE_VECTOR_H
#define OC_BASE_VECTOR_H

#include <stdint.h> /* for __GLIBC__ */

/* Compiles a function again for AVX2 and AVX-512, to be chosen as the program loads. All give the
 * same numbers, since none may fuse or reorder arithmetic. The choosing needs glibc and comes
 * before ThreadSanitizer is ready, and clang 14 has faults in it. The function must be static: gcc
 * would export it otherwise. */
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__OPTIMIZE__) && !defined(__clang__) &&   \
    !defined(__SANITIZE_THREAD__)
#define OC_VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define OC_VECTORIZED
#endif

/* For the typedef of a number that may lie at any address. */
#define OC_UNALIGNED __attribute__((aligned(1), may_alias))

/* For a part of such a loop, or a loop that is to be compiled anew for each constant argument. */
#define OC_INLINE static inline __attribute__((always_inline))

#endif
