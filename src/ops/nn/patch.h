/* The innermost loop of a matrix product, which holds a patch of the result in vector registers. */
#ifndef OC_OPS_NN_PATCH_H
#define OC_OPS_NN_PATCH_H

#include "onnxclean/tensor.h"

enum { OC_PATCH_ROWS = 6 };

/* c[rows,columns] += a[rows,depth] panel[depth,columns]. Distances are in bytes. */
typedef struct {
    int64_t rows, columns, depth;
    const char *a;
    int64_t a_pitch, a_step; /* to the next row, and along one */
    const char *panel;       /* aligned, and with zeros to the full width of each row */
    char *c;
    int64_t c_pitch;
    const char *starts; /* if not NULL, a number for each row, which stands in for what c holds */
    /* Rows of `depth` elements, as many as a patch has, to be brought into the cache meanwhile. */
    const char *upcoming;
    int64_t upcoming_pitch;
} oc_patch;

typedef struct {
    int64_t panel_width; /* in elements */
    void (*multiply)(const oc_patch *patch);
} oc_patch_kernel;

/* For floats or doubles, and this processor, the fastest first. NULL past the last. Each adds up
 * the terms in their order, so all that have fused multiply-adds give the same bits. */
const oc_patch_kernel *oc_patch_kernel_for(oc_dtype dtype, size_t preference);

#endif
