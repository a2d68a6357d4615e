#include "ops/nn/window.h"

#include "ir/attribute.h"

const int64_t *oc_window_attr(oc_call *call, const char *name, int64_t count, int64_t lowest) {
    const oc_attr *attr = oc_call_attr(call, name);
    const int64_t *stated = oc_attr_count(attr) > 0 ? oc_attr_ints(attr) : NULL;
    if (stated && (int64_t)attr->count != count) {
        oc_call_fail(call, "%s has %zu items, but must have %" PRId64, name, attr->count, count);
        return NULL;
    }
    int64_t *numbers = OC_NEW_ARRAY(call->arena, int64_t, count + 1);
    for (int64_t i = 0; i < count; i++) {
        numbers[i] = stated ? stated[i] : lowest;
        if (numbers[i] < lowest || numbers[i] > INT32_MAX) {
            oc_call_fail(call, "%s holds %" PRId64 ", which is not from %" PRId64 " to 2^31 - 1",
                         name, numbers[i], lowest);
            return NULL;
        }
    }
    return numbers;
}

static bool read_taps(oc_call *call, const oc_dim *taps, oc_window *window) {
    const int64_t *stated = oc_window_attr(call, "kernel_shape", window->rank, 1);
    if (!stated)
        return false;
    bool is_stated = oc_attr_count(oc_call_attr(call, "kernel_shape")) > 0;
    if (!is_stated && !taps)
        return oc_call_fail(call, "kernel_shape is missing");
    for (int64_t i = 0; i < window->rank; i++) {
        oc_dim size = is_stated ? oc_dim_of(stated[i]) : taps[i];
        int64_t number = 0;
        if (taps && !oc_unify(call, "kernel_shape and the weights' sizes", size, taps[i], &size))
            return false;
        if (!oc_dim_is_number(size, &number))
            continue;
        if (number < 1 || number > INT32_MAX)
            return oc_call_fail(call, "the window's size %" PRId64 " is not from 1 to 2^31 - 1",
                                number);
        window->axes[i].taps = number;
    }
    return true;
}

bool oc_window_read(oc_call *call, int64_t rank, const oc_dim *taps, oc_window *window) {
    static const char *const paddings[] = {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", NULL};
    int padding = OC_PAD_EXPLICIT;
    if (*oc_call_string(call, "auto_pad", "") &&
        !oc_call_choice(call, "auto_pad", paddings, &padding))
        return false;
    int64_t ceil_mode = oc_call_int(call, "ceil_mode", 0);
    if (ceil_mode != 0 && ceil_mode != 1)
        return oc_call_fail(call, "ceil_mode must be 0 or 1");
    const int64_t *strides = oc_window_attr(call, "strides", rank, 1);
    const int64_t *dilations = strides ? oc_window_attr(call, "dilations", rank, 1) : NULL;
    const int64_t *pads = dilations ? oc_window_attr(call, "pads", 2 * rank, 0) : NULL;
    if (!pads)
        return false;
    *window = (oc_window){rank, OC_NEW_ARRAY(call->arena, oc_window_axis, rank),
                          (oc_padding)padding, ceil_mode == 1};
    for (int64_t i = 0; i < rank; i++)
        window->axes[i] = (oc_window_axis){0, strides[i], dilations[i], pads[i], pads[rank + i]};
    return read_taps(call, taps, window);
}

static oc_dim plus(oc_dim dim, int64_t number) {
    return oc_dim_add(dim, oc_dim_of(number));
}

oc_dim oc_window_span(const oc_window_axis *axis, oc_dim grid) {
    return axis->taps ? oc_slide_span(oc_slide_of(axis, oc_dim_unknown()), grid) : oc_dim_unknown();
}

static oc_dim count_windows(const oc_window_axis *axis, oc_dim image, bool rounds_up) {
    return axis->taps ? oc_slide_places(oc_slide_of(axis, image), rounds_up) : oc_dim_unknown();
}

/* Rounding up adds no window that would start past the image. */
static oc_dim count_useful_windows(const oc_window_axis *axis, oc_dim image, bool rounds_up) {
    int64_t overhang = axis->pad_end - oc_window_extent(axis);
    if (!rounds_up || overhang + axis->stride <= 0)
        return count_windows(axis, image, rounds_up);
    if (overhang >= 0)
        return plus(count_windows(axis, image, true), -1);
    return oc_dim_ceil_div(plus(image, axis->pad_begin), oc_dim_of(axis->stride));
}

static oc_dim grid_size(const oc_window *window, oc_window_axis axis, oc_dim image) {
    if (window->padding >= OC_PAD_SAME_UPPER)
        return oc_same_places(oc_slide_of(&axis, image));
    if (window->padding == OC_PAD_VALID)
        axis.pad_begin = axis.pad_end = 0;
    return count_useful_windows(&axis, image, window->rounds_up);
}

/* Whether ONNX's checker may arrive at another size, and would then refuse a model that states
 * ours. It prefers pads to auto_pad, rounds toward zero, and before opset 22 drops no window. */
static bool checker_may_differ(const oc_call *call, const oc_window *window,
                               const oc_window_axis *axis, oc_dim image, oc_dim size) {
    bool drops_none = window->rounds_up && call->version < 22;
    if (oc_dim_is(size, 0) && axis->stride > 1)
        return true;
    if (window->padding >= OC_PAD_SAME_UPPER && !oc_call_attr(call, "pads") &&
        (!drops_none || oc_window_extent(axis) >= axis->stride))
        return false;
    return !oc_dim_equal(size, drops_none ? count_windows(axis, image, true)
                                          : count_useful_windows(axis, image, window->rounds_up));
}

/* onnxruntime pads a pool as if it had no dilation, and so fits fewer windows. */
static bool runtime_may_differ(const oc_call *call, const oc_window *window,
                               const oc_window_axis *axis) {
    return window->padding >= OC_PAD_SAME_UPPER && axis->dilation > 1 && axis->taps != 1 &&
           call->input_count == 1;
}

bool oc_window_infer_grid(oc_call *call, const oc_window *window, const oc_dim *image,
                          oc_dim *grid) {
    for (int64_t i = 0; i < window->rank; i++) {
        const oc_window_axis *axis = &window->axes[i];
        grid[i] = grid_size(window, *axis, image[i]);
        /* Runtimes disagree on what comes of an image that holds no window. */
        int64_t fewest = call->is_running && !oc_dim_is(image[i], 0);
        int64_t size = 0;
        if (oc_dim_is_number(grid[i], &size) && size < fewest)
            return oc_call_fail(
                call, "a window of %" PRId64 " does not fit the size %s of axis %" PRId64,
                oc_window_extent(axis), oc_dim_describe(call->arena, image[i]), i + 2);
        if (!call->is_running && (checker_may_differ(call, window, axis, image[i], grid[i]) ||
                                  runtime_may_differ(call, window, axis)))
            grid[i] = oc_dim_unknown();
    }
    return true;
}

void oc_window_place(oc_window *window, const int64_t *image, const int64_t *grid) {
    for (int64_t i = 0; i < window->rank; i++) {
        oc_window_axis *axis = &window->axes[i];
        axis->image = image[i];
        axis->grid = grid[i];
        if (window->padding == OC_PAD_VALID)
            axis->pad_begin = axis->pad_end = 0;
        else if (window->padding != OC_PAD_EXPLICIT)
            oc_same_pads_by(window->padding, oc_slide_of(axis, oc_dim_of(image[i])),
                            &axis->pad_begin, &axis->pad_end);
    }
}

oc_interval oc_taps_inside(int64_t start, int64_t step, int64_t count, int64_t size) {
    int64_t first = oc_clamp(oc_ceil_div(-start, step), 0, count);
    return (oc_interval){first, oc_clamp(oc_ceil_div(size - start, step), first, count)};
}
