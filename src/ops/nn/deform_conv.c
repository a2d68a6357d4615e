/* DeformConv: a convolution whose taps are moved and weighted at every place. */
#include "ops/nn/products.h"
#include "ops/nn/window.h"

enum { INPUT, WEIGHTS, OFFSETS, BIAS, MASK };
enum { TILE_WIDTH = 128 };

static bool infer_deform_conv(oc_call *call) {
    oc_dim part;
    if (!oc_infer_conv(call, BIAS) ||
        !oc_split_evenly(call, "channels", oc_input_dims(call, INPUT)[1], "offset_group", &part))
        return false;
    if (!oc_has_output(call, 0))
        return true;
    int64_t rank = oc_input_rank(call, INPUT);
    oc_dim *dims = OC_COPY_ARRAY(call->arena, oc_dim, call->outputs[0].type->dims, rank);
    dims[1] = oc_dim_mul(oc_dim_of(oc_call_int(call, "offset_group", 1)),
                         oc_dim_product(oc_input_dims(call, WEIGHTS) + 2, rank - 2));
    if (!oc_expect_shape(call, MASK, rank, dims))
        return false;
    dims[1] = oc_dim_mul(dims[1], oc_dim_of(rank - 2));
    return oc_expect_shape(call, OFFSETS, rank, dims);
}

/* An element of the image, and its share in an interpolated value. */
typedef struct {
    int64_t at;
    double weight;
} neighbour;

typedef struct {
    oc_window window;
    const double *x, *weights, *offsets, *mask;
    int64_t channels, offset_groups, image_size, grid_size, taps;
    neighbour *neighbours; /* they are distinct, so the image's size is room enough */
    double *columns;
    bool is_float; /* runtimes then round a position to that */
} deformation;

/* Splits each neighbour in two along one more axis. Those outside the image drop out. */
static int64_t interpolate_axis(neighbour *neighbours, int64_t count, double position, int64_t size,
                                int64_t pitch) {
    if (!(position > -1 && position < (double)size))
        return 0;
    int64_t below = (int64_t)floor(position);
    double fraction = position - (double)below;
    neighbour sides[] = {{below, 1 - fraction}, {below + 1, fraction}};
    int64_t first = below < 0;
    int64_t last = below + 1 < size;
    for (int64_t side = last; side >= first; side--)
        for (int64_t i = 0; i < count; i++)
            neighbours[(side - first) * count + i] =
                (neighbour){neighbours[i].at + sides[side].at * pitch,
                            neighbours[i].weight * sides[side].weight};
    return count * (last - first + 1);
}

/* `field` counts images, offset groups and taps, as the offsets and the mask do. */
static int64_t find_neighbours(const deformation *d, int64_t field, int64_t place) {
    int64_t rank = d->window.rank;
    const double *offsets = d->offsets + field * rank * d->grid_size + place;
    d->neighbours[0] = (neighbour){0, d->mask ? d->mask[field * d->grid_size + place] : 1};
    int64_t count = 1;
    int64_t pitch = 1;
    int64_t tap = field % d->taps;
    for (int64_t i = rank - 1; i >= 0; i--) {
        const oc_window_axis *axis = &d->window.axes[i];
        int64_t regular =
            place % axis->grid * axis->stride + tap % axis->taps * axis->dilation - axis->pad_begin;
        double position = (double)regular + offsets[i * d->grid_size];
        count = interpolate_axis(d->neighbours, count, d->is_float ? (float)position : position,
                                 axis->image, pitch);
        pitch *= axis->image;
        place /= axis->grid;
        tap /= axis->taps;
    }
    return count;
}

static void unfold_place(const deformation *d, int64_t image, int64_t place, double *column) {
    int64_t sharing = d->channels / d->offset_groups;
    for (int64_t field = 0; field < d->offset_groups * d->taps; field++) {
        int64_t count = find_neighbours(d, image * d->offset_groups * d->taps + field, place);
        int64_t first = field / d->taps * sharing;
        for (int64_t c = first; c < first + sharing; c++) {
            const double *plane = d->x + (image * d->channels + c) * d->image_size;
            double value = 0;
            for (int64_t i = 0; i < count; i++)
                value += d->neighbours[i].weight * plane[d->neighbours[i].at];
            column[c * d->taps + field % d->taps] = value;
        }
    }
}

static bool prepare(oc_call *call, const oc_tensor *y, deformation *d) {
    const oc_tensor *x = oc_input(call, INPUT);
    int64_t rank = x->rank - 2;
    *d = (deformation){.channels = x->dims[1],
                       .is_float = x->dtype == OC_FLOAT,
                       .offset_groups = oc_call_int(call, "offset_group", 1),
                       .image_size = oc_product(x->dims + 2, rank),
                       .grid_size = oc_product(y->dims + 2, rank),
                       .taps = oc_product(oc_input(call, WEIGHTS)->dims + 2, rank)};
    if (!oc_window_read(call, rank, oc_input_dims(call, WEIGHTS) + 2, &d->window) ||
        !oc_read_doubles(call, INPUT, &d->x) || !oc_read_doubles(call, WEIGHTS, &d->weights) ||
        !oc_read_doubles(call, OFFSETS, &d->offsets) || !oc_read_doubles(call, MASK, &d->mask))
        return false;
    oc_window_place(&d->window, x->dims + 2, y->dims + 2);
    d->neighbours = oc_call_scratch(call, d->image_size, sizeof *d->neighbours);
    d->columns =
        oc_scratch_matrix(call, OC_DOUBLE, oc_min(TILE_WIDTH, d->grid_size), d->channels * d->taps);
    return d->neighbours && d->columns;
}

static bool run_deform_conv(oc_call *call) {
    oc_tensor *y = oc_biased_output(call, BIAS);
    if (!y || y->count == 0 || oc_input(call, INPUT)->count == 0)
        return y != NULL;
    deformation d;
    double *sums = oc_scratch_copy(call, y, OC_DOUBLE);
    if (!sums || !prepare(call, y, &d))
        return false;
    int64_t groups = oc_call_int(call, "group", 1);
    int64_t filters = y->dims[1] / groups;
    int64_t depth = d.channels / groups * d.taps;
    for (int64_t image = 0; image < y->dims[0]; image++) {
        for (int64_t first = 0; first < d.grid_size; first += TILE_WIDTH) {
            int64_t width = oc_min(TILE_WIDTH, d.grid_size - first);
            for (int64_t i = 0; i < width; i++)
                unfold_place(&d, image, first + i, d.columns + i * groups * depth);
            for (int64_t g = 0; g < groups; g++)
                oc_add_product(OC_DOUBLE, filters, width, depth,
                               (oc_matrix){d.weights + g * filters * depth, depth},
                               (oc_matrix){d.columns + g * depth, groups * depth, true},
                               sums + (image * groups + g) * filters * d.grid_size + first,
                               d.grid_size);
        }
    }
    oc_tensor_write(y, 0, y->count, OC_DOUBLE, sums);
    return true;
}

const oc_operator oc_deform_conv_ops[] = {
    OC_OP("DeformConv", OC_LAYER, infer_deform_conv, run_deform_conv,
          OC_WIDENS | OC_BLURS | OC_SLIDES, .weights = 1, .work = oc_work_of_conv,
          OC_FORGETS(OC_SIGN_OF_ZERO), .map_axes = oc_map_mixing_image),
    {0},
};
