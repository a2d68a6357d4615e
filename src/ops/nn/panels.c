/* Matrix products that keep their operands in the cache. A slab of b is copied into panels, each as
 * wide as a patch, and every few rows of a are then multiplied with all of those.
 *
 * An element is summed DEPTH terms at a time, wherever its patch lies and whichever thread has it.
 * A BLAS would not promise that, nor read an unaligned weight or an image as it unfolds. */
#include "base/vector.h"
#include "onnxclean/threads.h"
#include "ops/nn/patch.h"
#include "ops/nn/tile.h"

#include <stdlib.h>

enum { DEPTH = 256, SLAB_ROW_BYTES = 1024 };

/* Each product is cut into a grid, and an item is one cell of one product. */
typedef struct {
    const oc_products *products;
    oc_patch_kernel kernel;
    int64_t size; /* of an element */
    int64_t patch_rows, panels;
    int64_t bands, slabs; /* the rows and the columns of the grid */
} layout;

OC_INLINE void copy_transposed(const oc_products *p, int64_t index, oc_submatrix part,
                               char *restrict panel, int64_t width, int64_t size) {
    enum { STRIP = 16 }; /* rows, which stay in the cache until all their columns are filled */
    const char *restrict b = oc_matrix_element(p->b, p->dtype, index, part.row, part.column);
    int64_t pitch = p->b.pitch;
    for (int64_t top = 0; top < part.rows; top += STRIP)
        for (int64_t j = 0; j < part.columns; j++)
            for (int64_t i = top; i < oc_min(top + STRIP, part.rows); i++)
                memcpy(panel + (i * width + j) * size, b + (j * pitch + i) * size, (size_t)size);
}

/* A row at a time, as it lies in memory. */
static void copy_rows(char *slab, int64_t panel_row_bytes, const char *b, int64_t pitch,
                      int64_t rows, int64_t row_bytes) {
    for (int64_t i = 0; i < rows; i++, b += pitch)
        for (int64_t left = 0; left < row_bytes; left += panel_row_bytes)
            memcpy(slab + left * rows + i * panel_row_bytes, b + left,
                   (size_t)oc_min(panel_row_bytes, row_bytes - left));
}

static void fill_slab(const layout *l, int64_t index, oc_submatrix part, char *slab) {
    const oc_products *p = l->products;
    int64_t width = l->kernel.panel_width, size = l->size;
    for (int64_t j = 0; j < part.columns; j += width) {
        oc_submatrix own = {part.row, part.rows, part.column + j, oc_min(width, part.columns - j)};
        char *panel = slab + j * part.rows * size;
        if (p->unfolding || own.columns < width)
            memset(panel, 0, (size_t)(part.rows * width * size));
        if (p->unfolding)
            oc_tile_unfold(p->unfolding, p->dtype, oc_matrix_element(p->b, p->dtype, index, 0, 0),
                           own, panel, width);
        else if (p->b.is_transposed && p->dtype == OC_FLOAT)
            copy_transposed(p, index, own, panel, width, sizeof(float));
        else if (p->b.is_transposed)
            copy_transposed(p, index, own, panel, width, sizeof(double));
    }
    if (!p->unfolding && !p->b.is_transposed)
        copy_rows(slab, width * size,
                  oc_matrix_element(p->b, p->dtype, index, part.row, part.column),
                  p->b.pitch * size, part.rows, part.columns * size);
}

static const char *starts_of(const oc_products *p, int64_t index, int64_t row) {
    static const char zeros[OC_PATCH_ROWS * sizeof(double)];
    if (!p->is_unfilled)
        return NULL;
    return p->biases.elements ? oc_matrix_element(p->biases, p->dtype, index, 0, row) : zeros;
}

/* Adds to a cell of c its terms from `term` on. */
static void multiply_slab(const layout *l, int64_t index, oc_submatrix cell, int64_t term,
                          char *slab) {
    const oc_products *p = l->products;
    int64_t width = l->kernel.panel_width;
    oc_patch patch = {.depth = oc_min(DEPTH, p->k - term),
                      .a_pitch = (p->a.is_transposed ? 1 : p->a.pitch) * l->size,
                      .a_step = (p->a.is_transposed ? p->a.pitch : 1) * l->size,
                      .c_pitch = p->c_pitch * l->size};
    fill_slab(l, index, (oc_submatrix){term, patch.depth, cell.column, cell.columns}, slab);
    /* The first patch of some rows fetches the next rows of a, and the others the next slab. */
    int64_t next_term = term + DEPTH;
    int64_t last_term = p->unfolding || p->b.is_transposed ? 0 : oc_min(next_term + DEPTH, p->k);
    for (int64_t row = cell.row; row < cell.row + cell.rows; row += OC_PATCH_ROWS) {
        patch.rows = oc_min(OC_PATCH_ROWS, cell.row + cell.rows - row);
        patch.a = oc_matrix_element(p->a, p->dtype, index, row, term);
        patch.starts = term == 0 ? starts_of(p, index, row) : NULL;
        char *c = (char *)p->c + (index * p->c_step + row * p->c_pitch + cell.column) * l->size;
        for (int64_t j = 0; j < cell.columns; j += width) {
            patch.columns = oc_min(width, cell.columns - j);
            patch.panel = slab + j * patch.depth * l->size;
            patch.c = c + j * l->size;
            bool is_for_b = j > 0 && next_term < last_term;
            patch.upcoming = is_for_b
                                 ? oc_matrix_element(p->b, p->dtype, index, next_term, cell.column)
                                 : patch.a + patch.rows * patch.a_pitch;
            patch.upcoming_pitch = is_for_b ? p->b.pitch * l->size : patch.a_pitch;
            next_term += is_for_b ? OC_PATCH_ROWS : 0;
            l->kernel.multiply(&patch);
        }
    }
}

/* The `part`th of `parts` even shares of `units`, each of which has `unit` of `total` elements. */
static oc_interval share_of(int64_t part, int64_t parts, int64_t units, int64_t unit,
                            int64_t total) {
    return (oc_interval){part * units / parts * unit,
                         oc_min((part + 1) * units / parts * unit, total)};
}

static void multiply_cells(const void *context, int64_t first, int64_t end, void *slab) {
    const layout *l = context;
    const oc_products *p = l->products;
    for (int64_t item = first; item < end; item++) {
        oc_interval rows = share_of(item % l->bands, l->bands, l->patch_rows, OC_PATCH_ROWS, p->m);
        oc_interval columns =
            share_of(item / l->bands % l->slabs, l->slabs, l->panels, l->kernel.panel_width, p->n);
        oc_submatrix cell = {rows.first, rows.end - rows.first, columns.first,
                             columns.end - columns.first};
        for (int64_t term = 0; term < p->k; term += DEPTH)
            multiply_slab(l, item / l->bands / l->slabs, cell, term, slab);
    }
}

/* Each further band copies b again, and each further slab reads a again, so the smaller one is. */
static void cut_for_threads(layout *l, int64_t threads) {
    enum { ENOUGH_CELLS_PER_THREAD = 4 };
    if (l->products->count * l->slabs >= ENOUGH_CELLS_PER_THREAD * threads)
        return;
    if (l->products->m > l->products->n || l->panels < threads)
        l->bands = oc_min(threads, l->patch_rows);
    else
        l->slabs = oc_min(oc_ceil_div(l->slabs, threads) * threads, l->panels);
}

void oc_multiply_by_panels(const oc_products *p) {
    layout l = {p, *oc_patch_kernel_for(p->dtype, 0), (int64_t)oc_dtype_size(p->dtype),
                oc_ceil_div(p->m, OC_PATCH_ROWS), .bands = 1};
    int64_t panel_row_bytes = l.kernel.panel_width * l.size;
    l.panels = oc_ceil_div(p->n, l.kernel.panel_width);
    l.slabs = oc_ceil_div(l.panels, SLAB_ROW_BYTES / panel_row_bytes);
    cut_for_threads(&l, oc_threads());
    size_t slab_bytes =
        (size_t)(oc_ceil_div(l.panels, l.slabs) * panel_row_bytes * oc_min(DEPTH, p->k));
    double products = (double)(p->count * p->m * p->n) * (double)p->k;
    void *slab = oc_alloc_lines(slab_bytes);
    oc_share_out(&(oc_job){p->count * l.bands * l.slabs, products * OC_MULTIPLY_ADD_WORK,
                           multiply_cells, &l, slab, slab_bytes});
    free(slab);
}
