/* Lowerings of MaxPool, AveragePool and LRN, and the forms of a pool that small targets have:
 * two axes, no padding, a small window. */
#include "../search/lowering.h"
#include "onnxclean/window.h"

#include <math.h>

enum { MOST_AXES = 3, MOST_STEPS = 64, MOST_FACTORS = 1 << 20, FIRST_OPSET = 11 };

/* A pool whose padding is all that its windows reach into, so that `ceil_mode` is not needed. */
typedef struct {
    bool takes_largest;
    int64_t axes;
    oc_slide slides[MOST_AXES];
    /* An average is divided by the taps in the image and in so much of the padding. */
    int64_t counted_before[MOST_AXES], counted_after[MOST_AXES];
} pool;

static bool read_slide(oc_rewriter *rewriter, const oc_node *node, int64_t i, pool *p) {
    oc_slide slide = oc_node_slide(node, i);
    int64_t reach = 0;
    if (oc_padding_dispute(node, slide))
        return oc_decline(rewriter, "%s", oc_padding_dispute(node, slide));
    if (oc_pads_to_same(node) && !oc_same_pads(node, slide, &slide.before, &slide.after))
        return oc_decline(rewriter, "its padding depends on a size that is not fixed");
    if (oc_node_int(node, "count_include_pad", 0)) {
        p->counted_before[i] = slide.before;
        p->counted_after[i] = slide.after;
    }
    if (oc_node_int(node, "ceil_mode", 0)) {
        oc_dim end = oc_slide_span(slide, oc_value_dim(oc_node_output(node, 0), i + 2));
        if (!oc_dim_is_number(oc_dim_sub(end, slide.image), &reach))
            return oc_decline(rewriter,
                              "its image is not fixed, or runtimes differ on its last window");
        slide.after = reach - slide.before > slide.after ? reach - slide.before : slide.after;
    }
    p->slides[i] = slide;
    /* Otherwise a window may hold nothing but padding. */
    int64_t extent = 0, size = 0;
    bool skips_image = slide.dilation > 1 && (slide.before || slide.after) &&
                       !(oc_dim_is_number(slide.image, &size) && size >= slide.dilation);
    return oc_dim_is_number(oc_slide_extent(slide), &extent) && slide.kernel > 0 && !skips_image &&
           slide.before >= 0 && slide.after >= 0 && slide.before < extent && slide.after < extent;
}

static bool read_pool(oc_rewriter *rewriter, const oc_node *node, pool *p) {
    *p = (pool){oc_node_is(node, "MaxPool"), oc_value_rank(oc_node_input(node, 0)) - 2};
    bool is_known = p->axes >= 1 && p->axes <= MOST_AXES;
    for (int64_t i = 0; is_known && i < p->axes; i++)
        is_known = read_slide(rewriter, node, i, p);
    return is_known;
}

static bool is_padded(const pool *p) {
    for (int64_t i = 0; i < p->axes; i++)
        if (p->slides[i].before || p->slides[i].after)
            return true;
    return false;
}

/* An average counts all of its padding. */
static oc_value *emit_pool(oc_rewriter *rewriter, const pool *p, oc_value *x) {
    int64_t kernel[MOST_AXES], strides[MOST_AXES], dilations[MOST_AXES], pads[2 * MOST_AXES];
    bool is_dilated = false;
    for (int64_t i = 0; i < p->axes; i++) {
        oc_slide slide = p->slides[i];
        if (slide.before >= slide.kernel || slide.after >= slide.kernel)
            return oc_cannot_lower(rewriter, "its padding would be as wide as its kernel");
        kernel[i] = slide.kernel;
        strides[i] = slide.stride;
        dilations[i] = slide.dilation;
        pads[i] = slide.before;
        pads[p->axes + i] = slide.after;
        is_dilated |= slide.dilation > 1;
    }
    oc_node *node = OC_EMIT(rewriter, p->takes_largest ? "MaxPool" : "AveragePool", x);
    oc_node_set_ints(node, "kernel_shape", (size_t)p->axes, kernel);
    oc_node_set_ints(node, "strides", (size_t)p->axes, strides);
    if (is_dilated)
        oc_node_set_ints(node, "dilations", (size_t)p->axes, dilations);
    if (is_padded(p))
        oc_node_set_ints(node, "pads", 2 * (size_t)p->axes, pads);
    if (is_padded(p) && !p->takes_largest)
        oc_node_set_int(node, "count_include_pad", 1);
    return oc_result(rewriter, node);
}

/* Turns averages over whole windows into those over the taps that count. */
static oc_value *recounted(oc_rewriter *rewriter, const pool *p, oc_value *y) {
    for (int64_t i = 0; y && !p->takes_largest && i < p->axes; i++) {
        oc_slide slide = p->slides[i];
        int64_t size = 0, places = oc_axis_size(y, i + 2);
        if (slide.before == p->counted_before[i] && slide.after <= p->counted_after[i])
            continue;
        if (!oc_dim_is_number(slide.image, &size) || places < 1 ||
            slide.kernel > MOST_FACTORS / places)
            return oc_cannot_lower(rewriter, "it leaves its padding out of the count, and its "
                                             "image is not of a fixed, moderate size");
        double *factors = oc_scratch(rewriter, (size_t)places, sizeof *factors);
        for (int64_t place = 0; place < places; place++) {
            int64_t taps = 0;
            for (int64_t tap = 0; tap < slide.kernel; tap++) {
                int64_t at = place * slide.stride + tap * slide.dilation - slide.before;
                taps += at >= -p->counted_before[i] && at < size + p->counted_after[i];
            }
            factors[place] = (double)slide.kernel / (double)taps;
        }
        int64_t rank = p->axes + 2, *sizes = oc_repeated_int(rewriter, rank, 1);
        sizes[i + 2] = places;
        y = OC_APPLY(
            rewriter, "Mul", y,
            oc_constant_reals(rewriter, "recount", oc_value_dtype(y), rank, sizes, factors));
    }
    return y;
}

static oc_value *counting_padding(oc_rewriter *rewriter, oc_node *node) {
    pool p;
    if (!read_pool(rewriter, node, &p) || !is_padded(&p) ||
        (oc_node_int(node, "count_include_pad", 0) && !oc_node_int(node, "ceil_mode", 0)))
        return NULL;
    return recounted(rewriter, &p, emit_pool(rewriter, &p, oc_node_input(node, 0)));
}

/* Moves the padding of `p` into a Pad. A window that is not dilated and reaches over the edge holds
 * the edge too, so copies of that do for a MaxPool. */
static oc_value *take_padding(oc_rewriter *rewriter, pool *p, oc_value *x, bool copies_edge) {
    if (!is_padded(p))
        return x;
    int64_t rank = p->axes + 2, *pads = oc_repeated_int(rewriter, 2 * rank, 0);
    for (int64_t i = 0; i < p->axes; i++) {
        if (copies_edge && p->slides[i].dilation > 1)
            return NULL;
        pads[i + 2] = p->slides[i].before;
        pads[rank + i + 2] = p->slides[i].after;
        p->slides[i].before = p->slides[i].after = 0;
    }
    oc_dtype dtype = oc_value_dtype(x);
    oc_node *pad = OC_EMIT(rewriter, "Pad", x);
    oc_give_ints(rewriter, pad, 1, "pads", &(oc_ints){true, 2 * (size_t)rank, pads});
    if (copies_edge)
        oc_node_set_string(pad, "mode", "edge");
    else if (p->takes_largest)
        oc_give_number(rewriter, pad, 2, "value",
                       oc_dtype_is_float(dtype) ? -INFINITY : oc_dtype_range(dtype).lowest);
    return oc_result(rewriter, pad);
}

static oc_value *after_pad(oc_rewriter *rewriter, const oc_node *node, bool copies_edge) {
    pool p;
    if (!read_pool(rewriter, node, &p) || !is_padded(&p))
        return NULL;
    pool bare = p;
    oc_value *x = take_padding(rewriter, &bare, oc_node_input(node, 0), copies_edge);
    return x ? recounted(rewriter, &p, emit_pool(rewriter, &bare, x)) : NULL;
}

static oc_value *after_filling(oc_rewriter *rewriter, oc_node *node) {
    return after_pad(rewriter, node, false);
}

static oc_value *after_copying_edge(oc_rewriter *rewriter, oc_node *node) {
    return after_pad(rewriter, node, true);
}

static const oc_slide single = {.kernel = 1, .stride = 1, .dilation = 1};

static oc_value *with_two_axes(oc_rewriter *rewriter, oc_node *node) {
    static const char *const lists[] = {"kernel_shape", "strides", "dilations"};
    oc_ints added = oc_int_range(rewriter, 2, 3);
    if (oc_value_rank(oc_node_input(node, 0)) != 3)
        return NULL;
    oc_value *x = oc_over_axes(rewriter, "Unsqueeze", oc_node_input(node, 0), &added);
    oc_node *wide = oc_emit_with_input(rewriter, node, 0, x);
    for (size_t i = 0; i < OC_COUNT(lists); i++)
        if (oc_node_attr(node, lists[i]))
            oc_node_set_ints(wide, lists[i], 2, (int64_t[]){1, oc_list_item(node, lists[i], 0, 1)});
    if (oc_node_attr(node, "pads"))
        oc_node_set_ints(
            wide, "pads", 4,
            (int64_t[]){0, oc_list_item(node, "pads", 0, 0), 0, oc_list_item(node, "pads", 1, 0)});
    return oc_over_axes(rewriter, "Squeeze", oc_result(rewriter, wide), &added);
}

static bool covers_axis(oc_slide slide) {
    return oc_dim_is(slide.image, slide.kernel) && slide.dilation == 1;
}

static int64_t least_factor(int64_t number) {
    for (int64_t factor = 2; factor <= number / factor; factor++)
        if (number % factor == 0)
            return factor;
    return number;
}

/* Windows that lie side by side are pooled by one prime factor of their size after another. */
static oc_value *by_factors(oc_rewriter *rewriter, oc_node *node) {
    oc_value *y = oc_node_input(node, 0);
    pool rest;
    if (!read_pool(rewriter, node, &rest) || is_padded(&rest))
        return NULL;
    for (int64_t i = 0; i < rest.axes; i++)
        if (rest.slides[i].dilation > 1 || rest.slides[i].kernel > MOST_FACTORS ||
            (rest.slides[i].stride != rest.slides[i].kernel && !covers_axis(rest.slides[i])))
            return NULL;
    for (int steps = 1;; steps++) {
        pool step = rest;
        bool is_last = true;
        for (int64_t i = 0; i < rest.axes; i++) {
            int64_t factor = least_factor(rest.slides[i].kernel);
            step.slides[i].kernel = factor;
            step.slides[i].stride = oc_axis_size(y, i + 2) == factor ? 1 : factor;
            rest.slides[i].kernel /= factor;
            is_last &= rest.slides[i].kernel == 1;
        }
        if (is_last)
            return steps > 1 ? emit_pool(rewriter, &step, y) : NULL;
        y = emit_pool(rewriter, &step, y);
    }
}

/* Takes a window of at most `most` off the slide, with its share of the padding. */
static oc_slide peel(oc_slide *rest, int64_t most) {
    oc_slide step = *rest;
    if (rest->kernel <= most) {
        *rest = single;
        return step;
    }
    step.kernel = most;
    step.stride = 1;
    step.before = (rest->before * (most - 1) + rest->kernel - 2) / (rest->kernel - 1);
    step.after = (rest->after * (most - 1) + rest->kernel - 2) / (rest->kernel - 1);
    rest->kernel -= most - 1;
    rest->before -= step.before;
    rest->after -= step.after;
    return step;
}

/* The largest of the largest of windows that overlap is that of all they cover. */
static oc_value *by_windows_up_to(oc_rewriter *rewriter, const oc_node *node, int64_t most) {
    oc_value *y = oc_node_input(node, 0);
    pool rest;
    int64_t widest = 0;
    if (!read_pool(rewriter, node, &rest) || !oc_list_has_only(node, "dilations", 1))
        return NULL;
    for (int64_t i = 0; i < rest.axes; i++) {
        widest = rest.slides[i].kernel > widest ? rest.slides[i].kernel : widest;
        if (!oc_dim_less(oc_dim_of(0), rest.slides[i].image))
            return NULL;
    }
    if (widest <= most || widest > MOST_STEPS * (most - 1))
        return NULL;
    for (; y && widest > 1; widest -= most - 1) {
        pool step = rest;
        for (int64_t i = 0; i < rest.axes; i++)
            step.slides[i] = peel(&rest.slides[i], most);
        y = emit_pool(rewriter, &step, y);
    }
    return y;
}

static oc_value *by_fives(oc_rewriter *rewriter, oc_node *node) {
    return by_windows_up_to(rewriter, node, 5);
}

static oc_value *by_threes(oc_rewriter *rewriter, oc_node *node) {
    return by_windows_up_to(rewriter, node, 3);
}

static oc_value *by_reduction(oc_rewriter *rewriter, oc_node *node) {
    pool p;
    oc_ints axes = {true, 0, oc_scratch(rewriter, MOST_AXES, sizeof(int64_t))};
    if (!read_pool(rewriter, node, &p) || is_padded(&p))
        return NULL;
    for (int64_t i = 0; i < p.axes; i++) {
        if (covers_axis(p.slides[i]))
            axes.items[axes.count++] = i + 2;
        else if (p.slides[i].kernel > 1 || p.slides[i].stride > 1)
            return NULL;
    }
    return oc_over_axes(rewriter, p.takes_largest ? "ReduceMax" : "ReduceMean",
                        oc_node_input(node, 0), &axes);
}

/* What one tap of the window sees at all its places. The end counts from the back, so the size may
 * be open. */
static oc_value *seen_by_tap(oc_rewriter *rewriter, oc_value *x, int64_t axis, oc_slide slide,
                             int64_t tap) {
    int64_t behind = (slide.kernel - 1 - tap) * slide.dilation, size = oc_axis_size(x, axis);
    int64_t end = size >= 0 ? size - behind : behind ? -behind : INT64_MAX;
    if (slide.stride == 1)
        return slide.kernel == 1 ? x : oc_sliced(rewriter, x, axis, tap * slide.dilation, end);
    return OC_APPLY(rewriter, "Slice", x, oc_one_int(rewriter, "starts", tap * slide.dilation),
                    oc_one_int(rewriter, "ends", end), oc_one_int(rewriter, "axes", axis),
                    oc_one_int(rewriter, "steps", slide.stride));
}

static oc_value *by_taps(oc_rewriter *rewriter, oc_node *node) {
    pool p;
    if (!read_pool(rewriter, node, &p))
        return NULL;
    pool bare = p;
    oc_value *y = take_padding(rewriter, &bare, oc_node_input(node, 0), false);
    oc_dtype dtype = oc_value_dtype(y);
    double taps = 1;
    y = p.takes_largest ? y : oc_widened(rewriter, y);
    for (int64_t i = 0; i < p.axes; i++) {
        if (p.slides[i].kernel > MOST_STEPS)
            return oc_cannot_lower(rewriter, "its window is too wide to take tap by tap");
        oc_value *x = y;
        y = seen_by_tap(rewriter, x, i + 2, p.slides[i], 0);
        for (int64_t tap = 1; tap < p.slides[i].kernel; tap++)
            y = OC_APPLY(rewriter, p.takes_largest ? "Max" : "Add", y,
                         seen_by_tap(rewriter, x, i + 2, p.slides[i], tap));
        taps *= (double)p.slides[i].kernel;
    }
    if (!p.takes_largest)
        y = recounted(rewriter, &p, oc_apply_number(rewriter, "Div", y, taps));
    return y ? oc_cast_to(rewriter, y, dtype) : NULL;
}

/* The channels become the rows of an image, which is then pooled. */
static oc_value *lrn(oc_rewriter *rewriter, oc_node *node) {
    oc_value *input = oc_node_input(node, 0), *x = oc_widened(rewriter, input);
    int64_t size = oc_node_int(node, "size", 1), rank = oc_value_rank(x);
    if (rank != 4)
        return oc_cannot_lower(rewriter, "its input is not an image");
    const int64_t perm[] = {0, 2, 1, 3};
    oc_slide rows = {{0}, size, 1, 1, (size - 1) / 2, size / 2};
    oc_value *squares = oc_emit_transpose(rewriter, OC_APPLY(rewriter, "Mul", x, x), rank, perm);
    oc_value *mean = emit_pool(rewriter, &(pool){false, 2, {rows, single}}, squares);
    if (!mean)
        return NULL;
    oc_value *operands[] = {x, oc_emit_transpose(rewriter, mean, rank, perm), input};
    return oc_emit_formula(
        rewriter, node,
        "(x, mean, input) => (y) {\n"
        "    y = CastLike(Div(x, Pow(Add(Mul(mean, @alpha), @bias), @beta)), input)\n"
        "}",
        OC_COUNT(operands), operands);
}

#define AVERAGE(lower)                                                                             \
    { "AveragePool", lower, FIRST_OPSET, OC_NEEDS_SHAPE, .changes = OC_LAST_BITS }
#define LARGEST(lower)                                                                             \
    { "MaxPool", lower, FIRST_OPSET, OC_NEEDS_SHAPE }

const oc_decomposition oc_pool_lowerings[] = {
    {"AveragePool", by_reduction, FIRST_OPSET, OC_NEEDS_SHAPE, .changes = OC_ORDER_OF_SUM},
    AVERAGE(by_taps),
    LARGEST(by_reduction),
    LARGEST(by_taps),
    {"LRN", lrn, OC_FIRST_WITH_BROADCASTING, OC_NEEDS_SHAPE, .changes = OC_LAST_BITS},
    {0},
};

const oc_decomposition oc_pool_forms[] = {
    {"AveragePool", with_two_axes},
    AVERAGE(counting_padding),
    AVERAGE(after_filling),
    AVERAGE(by_factors),
    {"MaxPool", with_two_axes},
    LARGEST(after_copying_edge),
    LARGEST(after_filling),
    LARGEST(by_factors),
    LARGEST(by_fives),
    LARGEST(by_threes),
    {0},
};
