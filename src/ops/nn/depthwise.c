/* The lines of a small plane are too short for vectors, so such planes are interleaved, a bundle at
 * a time. That leaves the order of each sum as it is. */
#include "base/vector.h"
#include "onnxclean/threads.h"
#include "ops/nn/tile.h"

enum { BUNDLE = 8, SMALL_PLANE = 64 * 64 };

typedef float weight OC_UNALIGNED;

static const weight *filter_of(const oc_depthwise *conv, const oc_tile *tile, int64_t plane) {
    return (const weight *)conv->w + plane % conv->channels * tile->tap_count;
}

/* For `lanes` interleaved planes. */
OC_INLINE void filter(const oc_tile *tile, int64_t step, int64_t lanes, const float *restrict image,
                      const weight *restrict weights, float *restrict sums) {
    for (int64_t r = 0; r < tile->run_count; r++) {
        oc_tap_run run = tile->runs[r];
        for (int64_t i = 0; i < run.length; i++)
#pragma GCC unroll 1 /* so that it is this loop that becomes a vector */
            for (int64_t lane = 0; lane < lanes; lane++)
                sums[(run.column + i) * lanes + lane] +=
                    weights[run.tap * lanes + lane] * image[(run.source + i * step) * lanes + lane];
    }
}

OC_VECTORIZED static void filter_plane(const oc_depthwise *conv, const oc_tile *tile,
                                       int64_t plane) {
    const float *image = conv->x + plane * tile->image_size;
    const weight *weights = filter_of(conv, tile, plane);
    float *sums = conv->y + plane * tile->grid_size + tile->first;
    if (tile->step == 1)
        filter(tile, 1, 1, image, weights, sums);
    else if (tile->step == 2)
        filter(tile, 2, 1, image, weights, sums);
    else
        filter(tile, tile->step, 1, image, weights, sums);
}

OC_INLINE void interleave(float *restrict bundle, const float *restrict planes, int64_t size) {
    for (int64_t i = 0; i < size; i++)
        for (int64_t lane = 0; lane < BUNDLE; lane++)
            bundle[i * BUNDLE + lane] = planes[lane * size + i];
}

OC_INLINE void separate(float *restrict planes, const float *restrict bundle, int64_t size) {
    for (int64_t i = 0; i < size; i++)
        for (int64_t lane = 0; lane < BUNDLE; lane++)
            planes[lane * size + i] = bundle[i * BUNDLE + lane];
}

OC_VECTORIZED static void filter_bundle(const oc_depthwise *conv, const oc_tile *tile,
                                        int64_t first, float *room) {
    float *image = room;
    float *sums = image + BUNDLE * tile->image_size;
    float *weights = sums + BUNDLE * tile->grid_size;
    for (int64_t lane = 0; lane < BUNDLE; lane++) {
        const weight *own = filter_of(conv, tile, first + lane);
        for (int64_t tap = 0; tap < tile->tap_count; tap++)
            weights[tap * BUNDLE + lane] = own[tap];
    }
    interleave(image, conv->x + first * tile->image_size, tile->image_size);
    interleave(sums, conv->y + first * tile->grid_size, tile->grid_size);
    filter(tile, tile->step, BUNDLE, image, weights, sums);
    separate(conv->y + first * tile->grid_size, sums, tile->grid_size);
}

/* An item is a bundle, and after those a plane that is left over. */
typedef struct {
    const oc_depthwise *conv;
    const oc_tile *tile;
    int64_t bundles;
} filtering;

static void filter_items(const void *context, int64_t first, int64_t end, void *room) {
    const filtering *f = context;
    for (int64_t item = first; item < end; item++) {
        if (item < f->bundles)
            filter_bundle(f->conv, f->tile, item * BUNDLE, room);
        else
            filter_plane(f->conv, f->tile, item + f->bundles * (BUNDLE - 1));
    }
}

bool oc_convolve_depthwise(oc_call *call, const oc_depthwise *conv, oc_tile *tile) {
    bool is_small = tile->image_size <= SMALL_PLANE && tile->most_width == tile->grid_size;
    filtering f = {conv, tile, is_small ? conv->planes / BUNDLE : 0};
    int64_t size = f.bundles ? BUNDLE * (tile->image_size + tile->grid_size + tile->tap_count) : 0;
    float *room = oc_call_scratch(call, size, sizeof *room);
    while (room && oc_tile_next(tile))
        oc_share_out(&(oc_job){conv->planes - f.bundles * (BUNDLE - 1),
                               (double)(conv->planes * tile->width) * (double)tile->tap_count / 4,
                               filter_items, &f, room, (size_t)size * sizeof *room});
    return room != NULL;
}
