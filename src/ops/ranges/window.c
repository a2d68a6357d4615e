#include "ops/ranges/window.h"

/* Past these, taps near the edge are each taken to be inside or outside on their own. */
enum { MOST_PLACES = 1 << 20, MOST_TAPS_IN_ALL_OVERLAPS = 1 << 15 };

bool oc_node_window(oc_arena *arena, const oc_node *node, const oc_dim *taps, oc_window *window) {
    oc_error error;
    oc_call call = {.arena = arena, .error = &error};
    oc_call_begin(&call, node, oc_op_of(node));
    /* The attribute serves where the rank of the image is unknown. */
    int64_t rank = oc_max(oc_value_rank(oc_node_output(node, 0)) - 2,
                          (int64_t)oc_attr_count(oc_node_attr(node, "kernel_shape")));
    int64_t first = oc_node_has(node, OC_HAS_CHANNELS_LAST) ? 1 : 2;
    bool ok = oc_window_read(&call, rank, taps, window);
    oc_call_end(&call);
    for (int64_t i = 0; ok && i < rank; i++) {
        oc_window_axis *axis = &window->axes[i];
        int64_t image = oc_fixed_size(oc_node_input(node, 0), first + i);
        int64_t grid = oc_fixed_size(oc_node_output(node, 0), first + i);
        if (image > 0 && grid > 0 && grid <= MOST_PLACES)
            oc_window_place(&(oc_window){1, axis, window->padding}, &image, &grid);
        else if (window->padding == OC_PAD_EXPLICIT)
            axis->image = image;
        else
            axis->pad_begin = axis->pad_end =
                window->padding == OC_PAD_VALID ? 0 : oc_window_extent(axis) / 2;
    }
    return ok;
}

bool oc_window_may_miss(const oc_window *window) {
    for (const oc_window_axis *a = window->axes; a < window->axes + window->rank; a++) {
        int64_t padding = oc_max(a->pad_begin, a->pad_end), extent = oc_window_extent(a);
        int64_t room = a->pad_begin + a->pad_end + (window->rounds_up ? a->stride - 1 : 0);
        bool steps_over_image = a->taps > 1 && a->dilation > oc_max(a->image, 1);
        bool fits_empty_image =
            a->image == 0 && window->padding == OC_PAD_EXPLICIT && room >= extent;
        if (padding >= extent || (padding > 0 && (steps_over_image || fits_empty_image)))
            return true;
    }
    return false;
}

static oc_tap *add_overlap(oc_arena *arena, oc_overlaps *overlaps, int64_t taps) {
    oc_tap *overlap = OC_NEW_ARRAY(arena, oc_tap, taps);
    OC_PUSH(arena, *overlaps, overlap);
    return overlap;
}

static oc_overlaps rough_overlap(oc_arena *arena, const oc_window_axis *axis, bool is_transposed) {
    oc_overlaps found = {0};
    oc_tap *overlap = add_overlap(arena, &found, axis->taps);
    for (int64_t t = 0; t < axis->taps; t++) {
        bool is_near_edge = t * axis->dilation < axis->pad_begin ||
                            (axis->taps - 1 - t) * axis->dilation < axis->pad_end;
        overlap[t] = is_near_edge || is_transposed ? OC_TAP_EITHER : OC_TAP_INSIDE;
    }
    return found;
}

static oc_overlaps overlaps_by_place(oc_arena *arena, const oc_window_axis *axis) {
    oc_overlaps found = {0};
    oc_interval last = {-1, -1};
    for (int64_t place = 0; place < axis->grid; place++) {
        oc_interval inside = oc_taps_inside(place * axis->stride - axis->pad_begin, axis->dilation,
                                            axis->taps, axis->image);
        if (inside.first == last.first && inside.end == last.end)
            continue;
        oc_tap *overlap = add_overlap(arena, &found, axis->taps);
        for (int64_t t = inside.first; t < inside.end; t++)
            overlap[t] = OC_TAP_INSIDE;
        last = inside;
    }
    return found;
}

/* The taps of a transposed convolution that reach one result lie whole strides apart. */
static oc_overlaps overlaps_by_phase(oc_arena *arena, const oc_window_axis *axis) {
    oc_overlaps found = {0};
    for (int64_t first = 0; first < oc_min(axis->taps, axis->stride); first++) {
        oc_tap *overlap = add_overlap(arena, &found, axis->taps);
        for (int64_t t = first; t < axis->taps; t++)
            if ((t - first) * axis->dilation % axis->stride == 0)
                overlap[t] = OC_TAP_EITHER;
    }
    return found;
}

/* `room` is how many there may be. */
static oc_overlaps overlaps_along(const oc_site *site, const oc_window_axis *axis, int64_t room) {
    bool is_transposed = oc_site_is(site, "ConvTranspose");
    oc_overlaps found = {0};
    if (axis->taps <= room && is_transposed)
        found = overlaps_by_phase(site->arena, axis);
    else if (axis->taps <= room)
        found = overlaps_by_place(site->arena, axis);
    return found.count > 0 ? found : rough_overlap(site->arena, axis, is_transposed);
}

oc_overlaps oc_find_overlaps(const oc_site *site, const oc_window *window, int64_t tap_count) {
    oc_overlaps all = {0};
    *add_overlap(site->arena, &all, 1) = OC_TAP_INSIDE;
    for (int64_t i = 0, outer = 1; i < window->rank; outer *= window->axes[i++].taps) {
        int64_t inner = window->axes[i].taps;
        int64_t room = MOST_TAPS_IN_ALL_OVERLAPS / oc_max(tap_count * (int64_t)all.count, 1);
        oc_overlaps before = all, along = overlaps_along(site, &window->axes[i], room);
        all = (oc_overlaps){0};
        for (size_t k = 0; k < before.count * along.count; k++) {
            const oc_tap *a = before.items[k / along.count], *b = along.items[k % along.count];
            oc_tap *overlap = add_overlap(site->arena, &all, outer * inner);
            for (int64_t t = 0; t < outer * inner; t++)
                overlap[t] = (oc_tap)oc_min(a[t / inner], b[t % inner]);
        }
    }
    return all;
}
