/* Goes over a window's grid a stretch at a time, to bound the memory that unfolding it takes.
 * Unfolded, a tile is a matrix with a row per channel and tap, and a column per place. */
#ifndef OC_OPS_NN_TILE_H
#define OC_OPS_NN_TILE_H

#include "ops/nn/linear.h"
#include "ops/nn/window.h"

/* Consecutive columns in which one tap lies inside the image, from the element `source` on. */
typedef struct {
    int64_t tap, column, source, length;
} oc_tap_run;

typedef struct oc_tile {
    const oc_window *window;
    int64_t image_size, grid_size, tap_count;
    int64_t first, width, most_width;
    oc_tap_run *runs;
    int64_t run_count;
    int64_t step; /* between the elements of the image in a run */
} oc_tile;

/* For a placed window whose grid is not empty, and `channels` of at least 1 unfolded at once. */
bool oc_tile_begin(oc_call *call, const oc_window *window, int64_t channels, oc_tile *tile);
bool oc_tile_next(oc_tile *tile);

/* Copies floats or doubles from the images to a part of the whole unfolded matrix, whose rows are
 * `pitch` apart. Those in the padding are left alone. It does not go by the current stretch. */
void oc_tile_unfold(const oc_tile *tile, oc_dtype dtype, const void *images, oc_submatrix part,
                    void *columns, int64_t pitch);
/* Adds the columns, whose rows are `pitch` apart, to the images. */
void oc_tile_fold(const oc_tile *tile, oc_dtype dtype, int64_t channels, const void *columns,
                  int64_t pitch, void *images);

/* A convolution of floats with one filter for each channel. A plane is one channel of one image. */
typedef struct {
    const float *x;
    const void *w; /* may be unaligned */
    float *y;
    int64_t planes, channels;
} oc_depthwise;

/* Adds to `y`, going through a tile that has just been begun. */
bool oc_convolve_depthwise(oc_call *call, const oc_depthwise *conv, oc_tile *tile);

#endif
