#include "ops/nn/patch.h"

#include "base/arena.h"
#include "base/integer.h"
#include "base/vector.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define UNROLLED _Pragma("GCC unroll 8") for
/* With `width` as its bound, clang would unroll it too late to keep the sums in registers. */
#define EACH_VECTOR(v, most)                                                                       \
    UNROLLED(int v = 0; v < (most); v++)                                                           \
        if (v < width)

/* A patch is up to `most` vectors wide, which leaves registers for a row of the panel. The loop is
 * compiled once for each width. Rows past the last repeat it, and are not stored. With a second
 * loop around that over the terms, gcc would spill the sums of AVX2, which halves the speed. */
#define DEFINE_KERNEL(name, target, type, bytes, most, multiply_add)                               \
    typedef type name##_number OC_UNALIGNED;                                                       \
    typedef type name##_vector __attribute__((vector_size(bytes))) OC_UNALIGNED;                   \
    target OC_INLINE void name##_store(const oc_patch *p, int row, int v, name##_vector sum) {     \
        enum { LANES = (bytes) / sizeof(type) };                                                   \
        name##_number *c = (name##_number *)(p->c + row * p->c_pitch) + v * LANES;                 \
        const name##_number *starts = (const name##_number *)p->starts;                            \
        int64_t count = p->columns - v * LANES;                                                    \
        if (count >= LANES) {                                                                      \
            *(name##_vector *)c = starts ? starts[row] + sum : *(name##_vector *)c + sum;          \
            return;                                                                                \
        }                                                                                          \
        type lanes[LANES];                                                                         \
        memcpy(lanes, &sum, sizeof lanes);                                                         \
        _Pragma("GCC unroll 1") for (int64_t i = 0; i < count; i++) c[i] =                         \
            (starts ? starts[row] : c[i]) + lanes[i];                                              \
    }                                                                                              \
    target OC_INLINE void name##_wide(oc_patch p, int width) {                                     \
        name##_vector sums[OC_PATCH_ROWS][most] = {0};                                             \
        const char *rows[OC_PATCH_ROWS];                                                           \
        UNROLLED(int i = 0; i < OC_PATCH_ROWS; i++)                                                \
            rows[i] = p.a + oc_min(i, p.rows - 1) * p.a_pitch;                                     \
        UNROLLED(int i = 0; i < OC_PATCH_ROWS; i++)                                                \
            EACH_VECTOR(v, most)                                                                   \
                __builtin_prefetch(p.c + oc_min(i, p.rows - 1) * p.c_pitch + v * (bytes), 1);      \
        const name##_vector *b = (const name##_vector *)p.panel;                                   \
        for (int64_t term = 0, at = 0; term < p.depth; term++, at += p.a_step, b += (most)) {      \
            if (term % (OC_CACHE_LINE / sizeof(type)) == 0)                                        \
                UNROLLED(int i = 0; i < OC_PATCH_ROWS; i++)                                        \
                    __builtin_prefetch(p.upcoming + i * p.upcoming_pitch + term * sizeof(type), 0, \
                                       2);                                                         \
            UNROLLED(int i = 0; i < OC_PATCH_ROWS; i++) {                                          \
                name##_vector a = *(const name##_number *)(rows[i] + at) - (name##_vector){0};     \
                EACH_VECTOR(v, most)                                                               \
                    sums[i][v] = multiply_add(a, b[v], sums[i][v]);                                \
            }                                                                                      \
        }                                                                                          \
        UNROLLED(int i = 0; i < OC_PATCH_ROWS; i++)                                                \
            EACH_VECTOR(v, most)                                                                   \
                if (i < p.rows)                                                                    \
                    name##_store(&p, i, v, sums[i][v]);                                            \
    }                                                                                              \
    target static void name##_multiply(const oc_patch *p) {                                        \
        int64_t width = oc_ceil_div(p->columns, (bytes) / sizeof(type));                           \
        if (width == 1)                                                                            \
            name##_wide(*p, 1);                                                                    \
        else if (width == 2 || (most) == 2)                                                        \
            name##_wide(*p, 2);                                                                    \
        else if (width == 3)                                                                       \
            name##_wide(*p, (most)-1);                                                             \
        else                                                                                       \
            name##_wide(*p, most);                                                                 \
    }                                                                                              \
    static const oc_patch_kernel name = {(most) * (bytes) / sizeof(type), name##_multiply};

#define UNFUSED(a, b, c) ((a) * (b) + (c))
DEFINE_KERNEL(plain_floats, , float, 16, 2, UNFUSED)
DEFINE_KERNEL(plain_doubles, , double, 16, 2, UNFUSED)

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2,fma")))
#define AVX512 __attribute__((target("avx512f")))
DEFINE_KERNEL(avx2_floats, AVX2, float, 32, 2, _mm256_fmadd_ps)
DEFINE_KERNEL(avx2_doubles, AVX2, double, 32, 2, _mm256_fmadd_pd)
DEFINE_KERNEL(avx512_floats, AVX512, float, 64, 4, _mm512_fmadd_ps)
DEFINE_KERNEL(avx512_doubles, AVX512, double, 64, 4, _mm512_fmadd_pd)
#endif

const oc_patch_kernel *oc_patch_kernel_for(oc_dtype dtype, size_t preference) {
    bool is_float = dtype == OC_FLOAT;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && preference-- == 0)
        return is_float ? &avx512_floats : &avx512_doubles;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && preference-- == 0)
        return is_float ? &avx2_floats : &avx2_doubles;
#endif
    return preference ? NULL : is_float ? &plain_floats : &plain_doubles;
}
