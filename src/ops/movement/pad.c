/* Padding and cropping. A negative pad crops, and the modes then see only what is left. */
#include "ops/movement/movement.h"

typedef enum { CONSTANT, REFLECT, EDGE, WRAP } pad_mode;

static bool read_mode(oc_call *call, int *mode) {
    static const char *const modes[] = {"constant", "reflect", "edge", "wrap", NULL};
    return oc_call_choice(call, "mode", modes, mode);
}

static int64_t modulo(int64_t a, int64_t b) {
    return a - oc_floor_div(a, b) * b;
}

/* Which of `size` elements stands at a position that may lie outside them; -1 for none. */
static int64_t source_of(pad_mode mode, int64_t position, int64_t size) {
    if (position >= 0 && position < size)
        return position;
    if (mode == CONSTANT)
        return -1;
    if (mode == EDGE || size == 1)
        return oc_clamp(position, 0, size - 1);
    if (mode == WRAP)
        return modulo(position, size);
    int64_t period = 2 * (size - 1);
    int64_t phase = modulo(position, period);
    return oc_min(phase, period - phase);
}

static const int64_t *map_axis(oc_call *call, pad_mode mode, int64_t size, int64_t before,
                               int64_t length) {
    int64_t first_kept = oc_max(-before, 0);
    int64_t kept = oc_min(size, length - before) - first_kept;
    if (kept <= 0 && mode != CONSTANT) {
        oc_call_fail(call, "an axis with no elements can only be padded with a constant");
        return NULL;
    }
    int64_t *map = oc_call_scratch(call, length, sizeof *map);
    for (int64_t i = 0; map && i < length; i++) {
        int64_t source = source_of(mode, i - before - first_kept, kept);
        map[i] = source < 0 ? -1 : first_kept + source;
    }
    return map;
}

/* Places input 0 in `y`, `before` elements in along each axis. */
static bool place(oc_call *call, oc_tensor *y, pad_mode mode, const int64_t *before) {
    const oc_tensor *x = oc_input(call, 0);
    const int64_t **maps = OC_NEW_ARRAY(call->arena, const int64_t *, x->rank);
    for (int64_t i = 0; y->count > 0 && i < x->rank; i++)
        if ((before[i] != 0 || y->dims[i] != x->dims[i]) &&
            !(maps[i] = map_axis(call, mode, x->dims[i], before[i], y->dims[i])))
            return false;
    oc_remap(call->arena, y, y->dims, x, maps);
    return true;
}

static oc_list read_pads(oc_call *call) {
    return oc_call_list(call, 1, call->version < 2 ? "paddings" : "pads");
}

static const int64_t *listed_axes(oc_call *call, oc_list axes, int64_t *count) {
    int64_t rank = oc_input_rank(call, 0);
    *count = axes.is_given ? axes.count : rank;
    return oc_list_axes(call, axes, *count, rank);
}

static bool pad_size(oc_call *call, oc_dim before, oc_dim after, oc_dim *size) {
    const oc_dim least = oc_dim_of(INT64_MIN / 8);
    if (oc_dim_less(before, least) || oc_dim_less(after, least))
        return oc_call_fail(call, "a pad is far too negative");
    *size = oc_dim_add(*size, oc_dim_add(before, after));
    return !oc_dim_less(*size, oc_dim_of(0)) ||
           oc_call_fail(call, "the pads remove more elements than there are");
}

static bool infer_pad(oc_call *call) {
    int mode = 0;
    if (!read_mode(call, &mode) || (mode == CONSTANT && !oc_expect_scalar(call, 2)))
        return false;
    oc_list pads = read_pads(call);
    oc_list listed = oc_call_list(call, 3, NULL);
    if (oc_list_is_open(listed)) {
        oc_set_output_shape(call, 0, oc_input_rank(call, 0), NULL);
        return true;
    }
    int64_t count = 0;
    const int64_t *axes = listed_axes(call, listed, &count);
    if (!axes || !oc_expect_length(call, "pads", pads, 2 * count))
        return false;
    oc_dim *dims = oc_start_from_input(call, 0);
    for (int64_t i = 0; i < count; i++) {
        if (pads.count < 0)
            dims[axes[i]] = oc_dim_unknown();
        else if (!pad_size(call, pads.items[i], pads.items[count + i], &dims[axes[i]]))
            return false;
    }
    return true;
}

static bool run_pad(oc_call *call) {
    int mode = 0;
    int64_t count = 0;
    const int64_t *axes = listed_axes(call, oc_call_list(call, 3, NULL), &count);
    oc_tensor *y = axes && read_mode(call, &mode) ? oc_output(call, 0) : NULL;
    if (!y)
        return false;
    oc_list pads = read_pads(call);
    int64_t *before = OC_NEW_ARRAY(call->arena, int64_t, y->rank);
    for (int64_t i = 0; i < count; i++)
        before[axes[i]] = pads.numbers[i];
    if (mode == CONSTANT && oc_input(call, 2))
        oc_fill(y, oc_input(call, 2)->data);
    else if (mode == CONSTANT && call->version < 11)
        oc_fill_with_number(y, oc_call_float(call, "value", 0));
    return place(call, y, (pad_mode)mode, before);
}

static bool infer_center_crop_pad(oc_call *call) {
    int64_t count = 0;
    const int64_t *axes = listed_axes(call, oc_call_list(call, OC_NO_INPUT, "axes"), &count);
    oc_list shape = oc_call_list(call, 1, NULL);
    if (!axes || !oc_expect_length(call, "shape", shape, count) ||
        !oc_expect_sizes(call, "shape", shape))
        return false;
    oc_dim *dims = oc_start_from_input(call, 0);
    for (int64_t i = 0; i < count; i++)
        dims[axes[i]] = shape.count < 0 ? oc_dim_unknown() : shape.items[i];
    return true;
}

static bool run_center_crop_pad(oc_call *call, oc_tensor *y) {
    int64_t *before = OC_NEW_ARRAY(call->arena, int64_t, y->rank);
    for (int64_t i = 0; i < y->rank; i++)
        before[i] = (y->dims[i] - oc_input(call, 0)->dims[i]) / 2;
    return place(call, y, CONSTANT, before);
}

const oc_operator oc_pad_ops[] = {
    OC_OP("CenterCropPad", OC_MOVEMENT, infer_center_crop_pad, run_center_crop_pad, 0,
          .map_axes = oc_map_mixing),
    OC_OP("Pad", OC_MOVEMENT, infer_pad, run_pad, OC_FLOAT16_SAFE | OC_NO_COST,
          .range = oc_derive_pad, .datatype = oc_typing_pad, .map_axes = oc_map_pad),
    {0},
};
