#include "ops/nn/tile.h"

#include "base/vector.h"
#include "ops/nn/linear.h"

/* A tile should stay in the cache, but each one has BLAS pack the weights again. */
enum { CACHED_ELEMENTS = 1 << 17, WORTHWHILE_WIDTH = 512, MOST_ELEMENTS = 1 << 22 };

bool oc_tile_begin(oc_call *call, const oc_window *window, int64_t channels, oc_tile *tile) {
    const oc_window_axis *last = &window->axes[window->rank - 1];
    *tile =
        (oc_tile){window, .image_size = 1, .grid_size = 1, .tap_count = 1, .step = last->stride};
    for (int64_t i = 0; i < window->rank; i++) {
        tile->image_size *= window->axes[i].image;
        tile->grid_size *= window->axes[i].grid;
        tile->tap_count *= window->axes[i].taps;
    }
    int64_t rows = channels * tile->tap_count;
    int64_t width = oc_max(CACHED_ELEMENTS / rows, WORTHWHILE_WIDTH);
    int64_t tiles = oc_ceil_div(tile->grid_size, oc_clamp(MOST_ELEMENTS / rows, 1, width));
    tile->most_width = oc_ceil_div(tile->grid_size, tiles);
    int64_t most_lines = tile->most_width / last->grid + 2;
    tile->runs = oc_call_scratch(call, tile->tap_count * most_lines, sizeof *tile->runs);
    return tile->runs != NULL;
}

/* Lines run along the last axis. Gives the start of the image's line that a line of taps meets
 * from a line of the grid, or -1 if that is in the padding. */
static int64_t image_line(const oc_window *window, int64_t grid_line, int64_t tap_line) {
    int64_t start = 0;
    int64_t pitch = window->axes[window->rank - 1].image;
    for (int64_t i = window->rank - 2; i >= 0; i--) {
        const oc_window_axis *axis = &window->axes[i];
        int64_t at = grid_line % axis->grid * axis->stride +
                     tap_line % axis->taps * axis->dilation - axis->pad_begin;
        if (at < 0 || at >= axis->image)
            return -1;
        start += at * pitch;
        pitch *= axis->image;
        grid_line /= axis->grid;
        tap_line /= axis->taps;
    }
    return start;
}

static void list_runs(oc_tile *tile, int64_t tap) {
    const oc_window_axis *last = &tile->window->axes[tile->window->rank - 1];
    int64_t shift = tap % last->taps * last->dilation - last->pad_begin;
    oc_interval inside = oc_taps_inside(shift, last->stride, last->grid, last->image);
    int64_t tile_end = tile->first + tile->width;
    for (int64_t line = tile->first / last->grid; line * last->grid < tile_end; line++) {
        int64_t origin = line * last->grid;
        int64_t first = oc_max(inside.first, tile->first - origin);
        int64_t end = oc_min(inside.end, tile_end - origin);
        int64_t start = image_line(tile->window, line, tap / last->taps);
        if (start >= 0 && first < end)
            tile->runs[tile->run_count++] =
                (oc_tap_run){tap, origin + first - tile->first,
                             start + shift + first * last->stride, end - first};
    }
}

bool oc_tile_next(oc_tile *tile) {
    tile->first += tile->width;
    tile->width = oc_min(tile->most_width, tile->grid_size - tile->first);
    tile->run_count = 0;
    for (int64_t tap = 0; tile->width > 0 && tap < tile->tap_count; tap++)
        list_runs(tile, tap);
    return tile->width > 0;
}

#define DEFINE_UNFOLD(type)                                                                        \
    OC_VECTORIZED static void unfold_##type(const oc_tile *tile, const type image[restrict],       \
                                            type columns[restrict]) {                              \
        for (int64_t r = 0; r < tile->run_count; r++) {                                            \
            oc_tap_run run = tile->runs[r];                                                        \
            int64_t target = run.tap * tile->width + run.column;                                   \
            for (int64_t i = 0; i < run.length; i++)                                               \
                columns[target + i] = image[run.source + i * tile->step];                          \
        }                                                                                          \
    }

DEFINE_UNFOLD(float)
DEFINE_UNFOLD(double)

void oc_tile_unfold(const oc_tile *tile, oc_dtype dtype, int64_t channels, const void *images,
                    void *columns) {
    for (int64_t c = 0; c < channels; c++) {
        const void *image = oc_array_element(images, dtype, c * tile->image_size);
        void *rows = oc_array_element(columns, dtype, c * tile->tap_count * tile->width);
        if (dtype == OC_FLOAT)
            unfold_float(tile, image, rows);
        else
            unfold_double(tile, image, rows);
    }
}

void oc_tile_fold(const oc_tile *tile, oc_dtype dtype, int64_t channels, const void *columns,
                  int64_t pitch, void *images) {
    for (int64_t c = 0; c < channels; c++) {
        for (int64_t r = 0; r < tile->run_count; r++) {
            oc_tap_run run = tile->runs[r];
            int64_t row = c * tile->tap_count + run.tap;
            oc_add_vector(dtype, run.length,
                          oc_array_element(images, dtype, c * tile->image_size + run.source),
                          tile->step, oc_array_element(columns, dtype, row * pitch + run.column),
                          1);
        }
    }
}
