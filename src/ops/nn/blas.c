/* Linked in the usual way, OpenBLAS would add 6 ms to every start, and hang the program under a
 * limit on its address space: it retries a failed reservation for ever. */
#include "ops/nn/linear.h"

#include <cblas.h>
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

static __typeof__(cblas_sgemm) *sgemm;
static __typeof__(cblas_dgemm) *dgemm;

/* Its code and one thread's buffer take under 200 MiB. */
static bool has_room(void) {
    size_t size = (size_t)256 << 20;
    void *probe = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return probe != MAP_FAILED && munmap(probe, size) == 0;
}

/* A product that is too large for its shortcuts has it reserve the buffer while the room is there.
 */
static bool reserve_buffer(void) {
    enum { SIDE = 128, AREA = SIDE * SIDE };
    float *zeros = calloc((size_t)2 * AREA, sizeof *zeros);
    if (!zeros)
        return false;
    sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, SIDE, SIDE, SIDE, 1, zeros, SIDE, zeros, SIDE,
          0, zeros + AREA, SIDE);
    free(zeros);
    return true;
}

static void load(void) {
    void *library = has_room() ? dlopen(OC_BLAS_LIBRARY, RTLD_LAZY | RTLD_LOCAL) : NULL;
    if (!library)
        return;
    /* How OpenBLAS shares out a product changes its last bits. */
    void (*set_threads)(int) = (void (*)(int))dlsym(library, "openblas_set_num_threads");
    if (set_threads)
        set_threads(1);
    sgemm = (__typeof__(sgemm))dlsym(library, "cblas_sgemm");
    if (sgemm && reserve_buffer())
        dgemm = (__typeof__(dgemm))dlsym(library, "cblas_dgemm");
}

bool oc_blas_add_product(oc_dtype dtype, int64_t m, int64_t n, int64_t k, oc_matrix a, oc_matrix b,
                         void *c, int64_t c_pitch) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!oc_dtype_is_float(dtype) || (m | n | k | a.pitch | b.pitch | c_pitch) > INT_MAX ||
        pthread_once(&once, load) != 0 || !dgemm)
        return false;
    enum CBLAS_TRANSPOSE a_form = a.is_transposed ? CblasTrans : CblasNoTrans;
    enum CBLAS_TRANSPOSE b_form = b.is_transposed ? CblasTrans : CblasNoTrans;
    if (dtype == OC_FLOAT)
        sgemm(CblasRowMajor, a_form, b_form, (int)m, (int)n, (int)k, 1, a.elements, (int)a.pitch,
              b.elements, (int)b.pitch, 1, c, (int)c_pitch);
    else
        dgemm(CblasRowMajor, a_form, b_form, (int)m, (int)n, (int)k, 1, a.elements, (int)a.pitch,
              b.elements, (int)b.pitch, 1, c, (int)c_pitch);
    return true;
}
