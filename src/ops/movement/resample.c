/* The kernel of Resize. Every mode is separable, so interpolation takes one axis at a time. */
#include "ops/movement/resize.h"

/* One axis, from `size` elements to `length`. */
typedef struct {
    oc_resize_axis by;
    int64_t size, length;
} stretch;

static stretch stretch_of(const oc_call *call, const oc_resize *resize, const oc_tensor *y,
                          int64_t axis) {
    return (stretch){resize->axes[axis], oc_input(call, 0)->dims[axis], y->dims[axis]};
}

static bool changes_nothing(stretch axis) {
    return axis.size == axis.length && axis.by.scale == 1 && axis.by.roi_start == 0 &&
           axis.by.roi_end == 1;
}

static float cropped_coordinate(stretch axis, float x) {
    float last = (float)(axis.size - 1);
    if (axis.length == 1)
        return 0.5F * (axis.by.roi_start + axis.by.roi_end) * last;
    return axis.by.roi_start * last +
           x * (axis.by.roi_end - axis.by.roi_start) * last / (float)(axis.length - 1);
}

/* Where an element of the output lies in the input. NaN if it is to be extrapolated. */
static float source_coordinate(const oc_resize *resize, stretch axis, int64_t index) {
    float x = (float)index;
    float size = (float)axis.size;
    float centred = (x + 0.5F) / axis.by.scale;
    switch (resize->coordinates) {
    case OC_HALF_PIXEL: return centred - 0.5F;
    case OC_HALF_PIXEL_SYMMETRIC:
        return size / 2 * (1 - (float)axis.length / (axis.by.scale * size)) + centred - 0.5F;
    case OC_PYTORCH_HALF_PIXEL: return axis.length > 1 ? centred - 0.5F : 0;
    case OC_ALIGN_CORNERS: return axis.length > 1 ? x * (size - 1) / (float)(axis.length - 1) : 0;
    case OC_ASYMMETRIC: return x / axis.by.scale;
    case OC_TF_HALF_PIXEL_FOR_NN: return centred;
    default: x = cropped_coordinate(axis, x); return x >= 0 && x <= size - 1 ? x : NAN;
    }
}

/* A scale in floats leaves a tie slightly off, which onnxruntime forgives by this much. */
static double round_coordinate(int rounding, double x, float scale) {
    const double slack = 1e-6;
    switch (rounding) {
    case OC_HALF_DOWN: return ceil(x - 0.5 - slack);
    case OC_HALF_UP: return floor(x + 0.5 + slack);
    case OC_ROUND_DOWN: return floor(x);
    case OC_ROUND_UP: return ceil(x);
    default: return scale < 1 ? ceil(x) : floor(x);
    }
}

/* Integers are rounded to nearest and saturate. */
static double representable(oc_dtype dtype, double value) {
    if (oc_dtype_is_float(dtype))
        return value;
    return fmin(fmax(nearbyint(value), oc_dtype_lowest(dtype)), oc_dtype_highest(dtype));
}

static double extrapolation_value(const oc_call *call) {
    return oc_call_float(call, "extrapolation_value", 0);
}

static bool take_nearest(oc_call *call, const oc_resize *resize, oc_tensor *y) {
    const int64_t **maps = OC_NEW_ARRAY(call->arena, const int64_t *, y->rank);
    for (int64_t a = 0; a < y->rank; a++) {
        stretch axis = stretch_of(call, resize, y, a);
        if (changes_nothing(axis))
            continue;
        int64_t *map = oc_call_scratch(call, axis.length, sizeof *map);
        if (!map)
            return false;
        for (int64_t i = 0; i < axis.length; i++) {
            double x = round_coordinate(resize->rounding, source_coordinate(resize, axis, i),
                                        axis.by.scale);
            map[i] = isnan(x) ? -1 : oc_clamp((int64_t)x, 0, axis.size - 1);
        }
        maps[a] = map;
    }
    if (resize->coordinates == OC_TF_CROP_AND_RESIZE && oc_dtype_is_numeric(y->dtype))
        oc_fill_with_number(y, representable(y->dtype, extrapolation_value(call)));
    oc_remap(call->arena, y, y->dims, oc_input(call, 0), maps);
    return true;
}

double oc_cubic_weight(double distance, double a) {
    double d = fabs(distance);
    if (d <= 1)
        return ((a + 2) * d - (a + 3)) * d * d + 1;
    return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

typedef struct {
    int64_t index;
    double weight;
} tap;

/* For each element of an output axis, the `width` elements of the input that it is made of.
 * One that is extrapolated starts with the index -1. */
typedef struct {
    int64_t width;
    tap *taps;
} filter;

static void normalize(tap *taps, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += taps[i].weight;
    for (int64_t i = 0; sum != 0 && i < count; i++)
        taps[i].weight /= sum;
}

static filter make_filter(oc_call *call, const oc_resize *resize, stretch axis) {
    bool is_cubic = resize->mode == OC_RESIZE_CUBIC;
    bool excludes_outside = oc_call_int(call, "exclude_outside", 0);
    double a = oc_call_float(call, "cubic_coeff_a", -0.75F);
    double narrowing = oc_call_int(call, "antialias", 0) ? fmin(axis.by.scale, 1) : 1;
    int64_t reach = (int64_t)ceil((is_cubic ? 2 : 1) / narrowing);
    filter made = {2 * reach, oc_call_scratch(call, axis.length * 2 * reach, sizeof(tap))};
    for (int64_t i = 0; made.taps && i < axis.length; i++) {
        tap *taps = made.taps + i * made.width;
        double x = source_coordinate(resize, axis, i);
        if (isnan(x)) {
            taps->index = -1;
            continue;
        }
        for (int64_t t = 0; t < made.width; t++) {
            int64_t index = (int64_t)floor(x) - reach + 1 + t;
            double distance = fabs((double)index - x) * narrowing;
            taps[t].index = oc_clamp(index, 0, axis.size - 1);
            if (!excludes_outside || taps[t].index == index)
                taps[t].weight = is_cubic ? oc_cubic_weight(distance, a) : fmax(1 - distance, 0);
        }
        normalize(taps, made.width);
    }
    return made;
}

static void apply_filter(filter along, oc_around from, int64_t length, double outside,
                         const double *x, double *y) {
    for (int64_t row = 0; row < from.outer; row++, x += from.length * from.inner) {
        for (int64_t i = 0; i < length; i++, y += from.inner) {
            const tap *taps = along.taps + i * along.width;
            for (int64_t j = 0; taps->index < 0 && j < from.inner; j++)
                y[j] = outside;
            for (int64_t t = 0; t < along.width; t++) {
                double weight = taps[t].weight;
                /* Skipping a weight of 0 keeps an infinity from spoiling its neighbours. */
                for (int64_t j = 0; weight != 0 && j < from.inner; j++)
                    y[j] += weight * x[taps[t].index * from.inner + j];
            }
        }
    }
}

/* Returns `x`, which has the sizes `dims`, with one axis resized. Updates `dims`. */
static const double *interpolate_axis(oc_call *call, const oc_resize *resize, stretch change,
                                      int64_t axis, const double *x, int64_t *dims) {
    int64_t rank = oc_input_rank(call, 0);
    oc_around from = {oc_product(dims, axis), change.size,
                      oc_product(dims + axis + 1, rank - axis - 1)};
    dims[axis] = change.length;
    filter along = make_filter(call, resize, change);
    double *y = along.taps ? oc_call_scratch(call, oc_product(dims, rank), sizeof *y) : NULL;
    if (y)
        apply_filter(along, from, change.length, extrapolation_value(call), x, y);
    return y;
}

static bool interpolate(oc_call *call, const oc_resize *resize, oc_tensor *y) {
    if (!oc_dtype_is_numeric(y->dtype))
        return oc_call_unsupported(call, "%s cannot be interpolated", oc_dtype_name(y->dtype));
    const double *values = oc_input_as(call, 0, OC_DOUBLE);
    int64_t *dims = OC_COPY_ARRAY(call->arena, int64_t, oc_input(call, 0)->dims, y->rank);
    /* The axes that shrink go first, so that no step is larger than both input and output. */
    for (int grows = 0; grows < 2; grows++) {
        for (int64_t a = y->rank - 1; values && a >= 0; a--) {
            stretch axis = stretch_of(call, resize, y, a);
            if (!changes_nothing(axis) && (axis.length > axis.size) == grows)
                values = interpolate_axis(call, resize, axis, a, values, dims);
        }
    }
    if (values && oc_dtype_is_float(y->dtype))
        oc_tensor_write(y, 0, y->count, OC_DOUBLE, values);
    else
        for (int64_t i = 0; values && i < y->count; i++)
            oc_tensor_write(y, i, 1, OC_DOUBLE, &(double){representable(y->dtype, values[i])});
    return values;
}

bool oc_resample(oc_call *call, const oc_resize *resize, oc_tensor *y) {
    return resize->mode == OC_RESIZE_NEAREST ? take_nearest(call, resize, y)
                                             : interpolate(call, resize, y);
}
