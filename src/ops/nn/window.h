/* The geometry of a window that slides over an image of any rank, for convolutions and pools.
 * The places where it stops form the grid, and its own elements are its taps. */
#ifndef OC_OPS_NN_WINDOW_H
#define OC_OPS_NN_WINDOW_H

#include "onnxclean/window.h"
#include "ops/family.h"

typedef enum { OC_PAD_EXPLICIT, OC_PAD_VALID, OC_PAD_SAME_UPPER, OC_PAD_SAME_LOWER } oc_padding;

typedef struct {
    int64_t taps; /* 0 if inference does not know */
    int64_t stride, dilation, pad_begin, pad_end;
    int64_t image, grid; /* set by oc_window_place */
} oc_window_axis;

typedef struct {
    int64_t rank;
    oc_window_axis *axes;
    oc_padding padding;
    bool rounds_up;
} oc_window;

/* Reads and checks the attributes. `taps` are the sizes that an input gives the window, or NULL. */
bool oc_window_read(oc_call *call, int64_t rank, const oc_dim *taps, oc_window *window);
/* An attribute of `count` numbers, each from `lowest` up and small enough to be multiplied by
 * another. If it is absent they are all `lowest`. */
const int64_t *oc_window_attr(oc_call *call, const char *name, int64_t count, int64_t lowest);
bool oc_lists_above(const oc_attr *list, int64_t limit);
bool oc_window_infer_grid(oc_call *call, const oc_window *window, const oc_dim *image,
                          oc_dim *grid);
/* Takes in the actual sizes, and works out automatic padding. */
void oc_window_place(oc_window *window, const int64_t *image, const int64_t *grid);

static inline oc_slide oc_slide_of(const oc_window_axis *axis, oc_dim image) {
    return (oc_slide){image,          axis->taps,      axis->stride,
                      axis->dilation, axis->pad_begin, axis->pad_end};
}

static inline int64_t oc_window_extent(const oc_window_axis *axis) {
    return oc_slide_extent(oc_slide_of(axis, oc_dim_unknown())).number;
}

/* The size of the image that the windows of a grid span, padding included. */
oc_dim oc_window_span(const oc_window_axis *axis, oc_dim grid);
/* The grid and the padding that SAME stands for. */
oc_dim oc_same_places(oc_slide slide);
bool oc_same_pads_by(oc_padding side, oc_slide slide, int64_t *before, int64_t *after);

/* The i from `first` and before `end`, which is not less. */
typedef struct {
    int64_t first, end;
} oc_interval;

/* Those i below `count` for which 0 <= start + i * step < size. */
oc_interval oc_taps_inside(int64_t start, int64_t step, int64_t count, int64_t size);

#endif
