/* Operators on boxes in an image: pooling over them, and choosing among them.
 * Coordinates are floats, as in runtimes: which pixels a box covers can depend on their rounding.
 */
#include "ops/movement/movement.h"

#include <stdlib.h>

static bool expect_last_size(oc_call *call, size_t index, int64_t rank, int64_t size) {
    if (!oc_expect_rank(call, index, rank, rank))
        return false;
    return !oc_dim_differs(oc_input_dims(call, index)[rank - 1], oc_dim_of(size)) ||
           oc_call_fail(call, "a box needs %" PRId64 " numbers", size);
}

static oc_dim *set_pooled_shape(oc_call *call, int64_t box_size, int64_t height, int64_t width) {
    if (!oc_expect_rank(call, 0, 4, 4) || !expect_last_size(call, 1, 2, box_size))
        return NULL;
    if (height < 1 || width < 1) {
        oc_call_fail(call, "the pooled height and width must be positive");
        return NULL;
    }
    const oc_dim dims[] = {oc_input_dims(call, 1)[0], oc_input_dims(call, 0)[1], oc_dim_of(height),
                           oc_dim_of(width)};
    return oc_set_output_shape(call, 0, 4, dims);
}

/* Pools one box, from the planes of its image into those of its result. `dims` is N, C, H, W. */
typedef bool pool_box(oc_call *call, const float *corners, const int64_t *dims, const double *x,
                      double *y);

/* A box ends in its corners x1, y1, x2, y2, and may start with the index of its image. */
static bool pool_boxes(oc_call *call, pool_box *pool, oc_tensor *y) {
    const oc_tensor *x = oc_input(call, 0);
    const oc_tensor *boxes = oc_input(call, 1);
    const double *images = oc_input_as(call, 0, OC_DOUBLE);
    double *pooled = images ? oc_call_scratch(call, y->count, sizeof *pooled) : NULL;
    if (!pooled)
        return false;
    for (int64_t i = 0; i < boxes->dims[0]; i++) {
        float corners[4];
        oc_tensor_read(boxes, (i + 1) * boxes->dims[1] - 4, 4, OC_FLOAT, corners);
        for (int k = 0; k < 4; k++) {
            corners[k] *= oc_call_float(call, "spatial_scale", 1);
            if (!(fabsf(corners[k]) < 0x1p40F))
                return oc_call_fail(call, "box %" PRId64 " has a corner at %g", i, corners[k]);
        }
        int64_t image = oc_input(call, 2) ? oc_tensor_int(oc_input(call, 2), i)
                                          : oc_tensor_int(boxes, i * boxes->dims[1]);
        if (image < 0 || image >= x->dims[0])
            return oc_call_fail(call, "the batch index %" PRId64 " is out of range", image);
        if (x->count > 0 && !pool(call, corners, x->dims, images + image * (x->count / x->dims[0]),
                                  pooled + i * (y->count / y->dims[0])))
            return false;
    }
    oc_tensor_write(y, 0, y->count, OC_DOUBLE, pooled);
    return true;
}

static bool infer_max_roi_pool(oc_call *call) {
    oc_list pooled = oc_call_list(call, OC_NO_INPUT, "pooled_shape");
    return oc_expect_length(call, "pooled_shape", pooled, 2) &&
           set_pooled_shape(call, 5, pooled.numbers[0], pooled.numbers[1]);
}

typedef struct {
    int64_t from, to;
} pixels;

static pixels bin_pixels(float start, float end, int64_t bin, int64_t bins, int64_t size) {
    int64_t first = (int64_t)roundf(start);
    float extent = (float)oc_max((int64_t)roundf(end) - first + 1, 1) / (float)bins;
    return (pixels){oc_clamp(first + (int64_t)floorf((float)bin * extent), 0, size),
                    oc_clamp(first + (int64_t)ceilf((float)(bin + 1) * extent), 0, size)};
}

static double largest_pixel(const double *plane, int64_t width, pixels rows, pixels columns) {
    double largest = rows.from < rows.to && columns.from < columns.to ? -INFINITY : 0;
    for (int64_t row = rows.from; row < rows.to; row++)
        for (int64_t column = columns.from; column < columns.to; column++)
            largest = fmax(largest, plane[row * width + column]);
    return largest;
}

static bool max_pool_box(oc_call *call, const float *corners, const int64_t *dims, const double *x,
                         double *y) {
    const int64_t *bins = oc_attr_ints(oc_call_attr(call, "pooled_shape"));
    pixels rows = bin_pixels(corners[1], corners[3], 0, 1, dims[2]);
    pixels columns = bin_pixels(corners[0], corners[2], 0, 1, dims[3]);
    if (!oc_call_spend(call,
                       (double)(dims[1] * (rows.to - rows.from) * (columns.to - columns.from))))
        return false;
    for (int64_t c = 0; c < dims[1]; c++, x += dims[2] * dims[3])
        for (int64_t i = 0; i < bins[0]; i++)
            for (int64_t j = 0; j < bins[1]; j++)
                *y++ = largest_pixel(x, dims[3],
                                     bin_pixels(corners[1], corners[3], i, bins[0], dims[2]),
                                     bin_pixels(corners[0], corners[2], j, bins[1], dims[3]));
    return true;
}

static bool run_max_roi_pool(oc_call *call, oc_tensor *y) {
    return pool_boxes(call, max_pool_box, y);
}

typedef struct {
    int takes_maximum, has_whole_pixels;
} alignment;

static bool read_alignment(oc_call *call, alignment *how) {
    static const char *const modes[] = {"avg", "max", NULL};
    static const char *const coordinates[] = {"half_pixel", "output_half_pixel", NULL};
    how->has_whole_pixels = true;
    return oc_call_choice(call, "mode", modes, &how->takes_maximum) &&
           (call->version < 16 || oc_call_choice(call, "coordinate_transformation_mode",
                                                 coordinates, &how->has_whole_pixels));
}

static bool infer_roi_align(oc_call *call) {
    oc_dim *dims = set_pooled_shape(call, 4, oc_call_int(call, "output_height", 1),
                                    oc_call_int(call, "output_width", 1));
    return dims && read_alignment(call, &(alignment){0}) && oc_expect_rank(call, 2, 1, 1) &&
           oc_unify(call, "the numbers of boxes", dims[0], oc_input_dims(call, 2)[0], &dims[0]);
}

/* One axis of a box: `bins` bins of `samples` points each, over an image of `size` pixels. */
typedef struct {
    float start, bin_extent;
    int64_t bins, samples, size;
} box_axis;

static box_axis lay_out(const oc_call *call, alignment how, float start, float end, int64_t bins,
                        int64_t size) {
    float shift = how.has_whole_pixels ? 0 : 0.5F;
    float extent = (end - shift) - (start - shift);
    extent = (how.has_whole_pixels ? fmaxf(extent, 1) : extent) / (float)bins;
    int64_t ratio = oc_call_int(call, "sampling_ratio", 0);
    return (box_axis){start - shift, extent, bins,
                      ratio > 0 ? ratio : oc_max((int64_t)ceilf(extent), 0), size};
}

/* The two pixels around a point. More than a pixel outside the image, they have no weight. */
typedef struct {
    int64_t index[2];
    double weight[2];
} neighbours;

static neighbours neighbours_of(box_axis axis, int64_t bin, int64_t sample) {
    float x = axis.start + (float)bin * axis.bin_extent +
              ((float)sample + 0.5F) * axis.bin_extent / (float)axis.samples;
    if (x < -1 || x > (float)axis.size)
        return (neighbours){0};
    double inside = fmin(fmax(x, 0), (double)(axis.size - 1));
    int64_t low = (int64_t)inside;
    double fraction = inside - (double)low;
    return (neighbours){{low, oc_min(low + 1, axis.size - 1)}, {1 - fraction, fraction}};
}

/* The maximum is over the weighted pixels, not the interpolated points, as ONNX's tests have it. */
static double align_bin(const double *plane, bool takes_maximum, box_axis rows, int64_t i,
                        box_axis columns, int64_t j) {
    double sum = 0;
    double largest = -INFINITY;
    for (int64_t r = 0; r < rows.samples; r++) {
        neighbours row = neighbours_of(rows, i, r);
        for (int64_t c = 0; c < columns.samples; c++) {
            neighbours column = neighbours_of(columns, j, c);
            for (int k = 0; k < 4; k++) {
                double term = row.weight[k / 2] * column.weight[k % 2] *
                              plane[row.index[k / 2] * columns.size + column.index[k % 2]];
                sum += term;
                largest = term > largest ? term : largest;
            }
        }
    }
    return takes_maximum ? largest : sum / (double)(rows.samples * columns.samples);
}

static bool align_box(oc_call *call, const float *corners, const int64_t *dims, const double *x,
                      double *y) {
    enum { WORK_PER_POINT = 8 };
    const double most_points = 0x1p24;
    alignment how = {0};
    if (!read_alignment(call, &how))
        return false;
    box_axis rows =
        lay_out(call, how, corners[1], corners[3], oc_call_int(call, "output_height", 1), dims[2]);
    box_axis columns =
        lay_out(call, how, corners[0], corners[2], oc_call_int(call, "output_width", 1), dims[3]);
    double points = (double)rows.samples * (double)columns.samples;
    if (points * (double)(rows.bins * columns.bins) > most_points)
        return oc_fail(call->error, OC_ERROR_LIMIT, "a box has too many points to sample");
    if (!oc_call_spend(call,
                       WORK_PER_POINT * points * (double)(rows.bins * columns.bins * dims[1])))
        return false;
    for (int64_t c = 0; points > 0 && c < dims[1]; c++, x += dims[2] * dims[3])
        for (int64_t i = 0; i < rows.bins; i++)
            for (int64_t j = 0; j < columns.bins; j++)
                *y++ = align_bin(x, how.takes_maximum, rows, i, columns, j);
    return true;
}

static bool run_roi_align(oc_call *call, oc_tensor *y) {
    return pool_boxes(call, align_box, y);
}

enum { BOXES, SCORES, MOST_PER_CLASS, IOU_THRESHOLD, SCORE_THRESHOLD };

static bool infer_suppression(oc_call *call) {
    oc_set_output_shape(call, 0, 2, NULL)[1] = oc_dim_of(3);
    for (size_t i = MOST_PER_CLASS; i <= SCORE_THRESHOLD; i++)
        if (!oc_expect_scalar(call, i))
            return false;
    if (oc_input_rank(call, BOXES) == OC_UNKNOWN_RANK ||
        oc_input_rank(call, SCORES) == OC_UNKNOWN_RANK)
        return true;
    const oc_dim *boxes = oc_input_dims(call, BOXES);
    const oc_dim *scores = oc_input_dims(call, SCORES);
    return expect_last_size(call, BOXES, 3, 4) && oc_expect_rank(call, SCORES, 3, 3) &&
           oc_unify(call, "the batch sizes", boxes[0], scores[0], NULL) &&
           oc_unify(call, "the numbers of boxes", boxes[1], scores[2], NULL);
}

typedef struct {
    float score, low[2], high[2];
    int64_t index;
} candidate;

static candidate read_candidate(const float *box, bool is_centred, float score, int64_t index) {
    candidate read = {.score = score, .index = index};
    for (int k = 0; k < 2; k++) {
        read.low[k] = is_centred ? box[k] - box[k + 2] / 2 : fminf(box[k], box[k + 2]);
        read.high[k] = is_centred ? box[k] + box[k + 2] / 2 : fmaxf(box[k], box[k + 2]);
    }
    return read;
}

static int best_first(const void *left, const void *right) {
    const candidate *a = left;
    const candidate *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static float area(const candidate *box) {
    return (box->high[0] - box->low[0]) * (box->high[1] - box->low[1]);
}

static bool overlaps(const candidate *a, const candidate *b, float threshold) {
    float shared = 1;
    for (int k = 0; k < 2; k++)
        shared *= fmaxf(fminf(a->high[k], b->high[k]) - fmaxf(a->low[k], b->low[k]), 0);
    return shared > 0 && shared / (area(a) + area(b) - shared) > threshold;
}

static double scalar_or(const oc_call *call, size_t index, double fallback) {
    return oc_input(call, index) ? oc_tensor_real(oc_input(call, index), 0) : fallback;
}

/* Moves the boxes that one class keeps to the front of `candidates`, and returns their number, or
 * -1 on failure. */
static int64_t suppress(oc_call *call, const float *boxes, const float *scores,
                        candidate *candidates) {
    bool is_centred = oc_call_int(call, "center_point_box", 0);
    double lowest_score = scalar_or(call, SCORE_THRESHOLD, NAN);
    int64_t count = 0;
    for (int64_t i = 0; i < oc_input(call, BOXES)->dims[1]; i++)
        if (!isnan(scores[i]) && !(scores[i] <= lowest_score))
            candidates[count++] = read_candidate(boxes + 4 * i, is_centred, scores[i], i);
    qsort(candidates, (size_t)count, sizeof *candidates, best_first);
    double most = scalar_or(call, MOST_PER_CLASS, 0);
    float threshold = (float)scalar_or(call, IOU_THRESHOLD, 0);
    int64_t kept = 0;
    for (int64_t i = 0; i < count && (double)kept < most; i++) {
        int64_t rival = 0;
        while (rival < kept && !overlaps(&candidates[i], &candidates[rival], threshold))
            rival++;
        if (!oc_call_spend(call, 4 * (double)rival))
            return -1;
        if (rival == kept)
            candidates[kept++] = candidates[i];
    }
    return kept;
}

static bool run_suppression(oc_call *call) {
    const oc_tensor *scores = oc_input(call, SCORES);
    const float *boxes = oc_input(call, BOXES)->data;
    int64_t classes = scores->dims[1];
    int64_t count = scores->dims[2];
    candidate *candidates = oc_call_scratch(call, count, sizeof *candidates);
    int64_t *rows = candidates ? oc_call_scratch(call, 3 * scores->count, sizeof *rows) : NULL;
    if (!rows)
        return false;
    int64_t selected = 0;
    for (int64_t list = 0; list * count < scores->count; list++) {
        int64_t batch = list / classes;
        int64_t kept = suppress(call, boxes + batch * count * 4,
                                (const float *)scores->data + list * count, candidates);
        if (kept < 0)
            return false;
        for (int64_t i = 0; i < kept; i++)
            memcpy(rows + 3 * selected++, (int64_t[]){batch, list % classes, candidates[i].index},
                   3 * sizeof *rows);
    }
    oc_tensor *y = oc_output_shaped(call, 0, 2, (int64_t[]){selected, 3});
    if (y)
        oc_tensor_write(y, 0, y->count, OC_INT64, rows);
    return y;
}

const oc_operator oc_region_ops[] = {
    OC_OP("MaxRoiPool", OC_POOL, infer_max_roi_pool, run_max_roi_pool, 0, OC_READS(0, OC_LAST_BITS),
          .map_axes = oc_map_mixing_image),
    OC_OP("NonMaxSuppression", OC_OTHER, infer_suppression, run_suppression, OC_ANY_RANK | OC_JUMPS,
          .work = oc_work_of_sort, OC_OPEN(oc_open_nan)),
    OC_OP("RoiAlign", OC_POOL, infer_roi_align, run_roi_align, 0, OC_READS(0, OC_LAST_BITS),
          .map_axes = oc_map_mixing_image),
    {0},
};
