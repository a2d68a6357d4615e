#include "ops/nn/tile.h"

#include "base/vector.h"

/* A tile should stay in the cache, but each one reads the weights again. */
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

/* The runs of one tap in the columns from `first` up to `end`, a line of the grid at a time. */
typedef struct {
    const oc_window *window;
    int64_t tap, first, end;
    int64_t line, shift;
    oc_interval inside;
} run_finder;

static run_finder find_runs(const oc_window *window, int64_t tap, int64_t first, int64_t end) {
    const oc_window_axis *last = &window->axes[window->rank - 1];
    int64_t shift = tap % last->taps * last->dilation - last->pad_begin;
    return (run_finder){window,
                        tap,
                        first,
                        end,
                        first / last->grid,
                        shift,
                        oc_taps_inside(shift, last->stride, last->grid, last->image)};
}

static bool next_run(run_finder *f, oc_tap_run *run) {
    const oc_window_axis *last = &f->window->axes[f->window->rank - 1];
    while (f->line * last->grid < f->end) {
        int64_t origin = f->line * last->grid;
        int64_t first = oc_max(f->inside.first, f->first - origin);
        int64_t end = oc_min(f->inside.end, f->end - origin);
        int64_t start = image_line(f->window, f->line++, f->tap / last->taps);
        if (start >= 0 && first < end) {
            *run = (oc_tap_run){f->tap, origin + first - f->first,
                                start + f->shift + first * last->stride, end - first};
            return true;
        }
    }
    return false;
}

static void list_runs(oc_tile *tile, int64_t tap) {
    run_finder finder = find_runs(tile->window, tap, tile->first, tile->first + tile->width);
    for (oc_tap_run run; next_run(&finder, &run);)
        tile->runs[tile->run_count++] = run;
}

bool oc_tile_next(oc_tile *tile) {
    tile->first += tile->width;
    tile->width = oc_min(tile->most_width, tile->grid_size - tile->first);
    tile->run_count = 0;
    for (int64_t tap = 0; tile->width > 0 && tap < tile->tap_count; tap++)
        list_runs(tile, tap);
    return tile->width > 0;
}

/* One run, for several channels. Distances are in elements. */
typedef struct {
    const char *from;
    char *to;
    int64_t length, step, channels, from_pitch, to_pitch;
} run_copy;

OC_INLINE void copy_channels(run_copy c, int64_t step, int64_t size) {
    for (int64_t channel = 0; channel < c.channels; channel++) {
        const char *restrict from = c.from + channel * c.from_pitch * size;
        char *restrict to = c.to + channel * c.to_pitch * size;
        if (step == 1)
            memcpy(to, from, (size_t)(c.length * size));
        for (int64_t i = 0; step != 1 && i < c.length; i++)
            memcpy(to + i * size, from + i * step * size, (size_t)size);
    }
}

OC_VECTORIZED static void copy_run(run_copy c, oc_dtype dtype) {
    if (dtype != OC_FLOAT)
        copy_channels(c, c.step, sizeof(double));
    else if (c.step == 2)
        copy_channels(c, 2, sizeof(float));
    else
        copy_channels(c, c.step, sizeof(float));
}

void oc_tile_unfold(const oc_tile *tile, oc_dtype dtype, const void *images, oc_submatrix part,
                    void *columns, int64_t pitch) {
    int64_t taps = tile->tap_count;
    for (int64_t i = 0; i < oc_min(part.rows, taps); i++) {
        int64_t image = (part.row + i) / taps * tile->image_size;
        run_finder finder =
            find_runs(tile->window, (part.row + i) % taps, part.column, part.column + part.columns);
        for (oc_tap_run run; next_run(&finder, &run);)
            copy_run((run_copy){oc_array_element(images, dtype, image + run.source),
                                oc_array_element(columns, dtype, i * pitch + run.column),
                                run.length, tile->step, oc_ceil_div(part.rows - i, taps),
                                tile->image_size, taps * pitch},
                     dtype);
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
