/* Gathers the windows of a convolution into rows, in forms that qonnx's Im2Col runs correctly. */
#include "convolution.h"
#include "onnxclean/window.h"

#include <inttypes.h>

static int64_t rank_of(const oc_node *conv) {
    return oc_value_rank(oc_node_input(conv, 1));
}

static bool is_within(int64_t number, int64_t lowest) {
    return number >= lowest && number <= INT32_MAX;
}

static const char *read_axis(const oc_node *conv, int64_t axis, oc_patches *p) {
    oc_slide slide = oc_node_slide(conv, axis);
    if (!oc_dim_is_number(slide.image, &p->sizes[axis]) || !is_within(p->sizes[axis], 1))
        return "Im2Col needs an image of a fixed size; set one with --shape";
    if (!is_within(slide.stride, 1) || !is_within(slide.dilation, 1))
        return "its strides or dilations are not valid";
    if (oc_pads_to_same(conv))
        oc_same_pads(conv, slide, &slide.before, &slide.after);
    if (!is_within(slide.before, 0) || !is_within(slide.after, 0) ||
        !oc_dim_is_number(oc_slide_places(slide, false), &p->steps[axis]) || p->steps[axis] < 1)
        return "its window does not fit its image";
    p->strides[axis] = slide.stride;
    p->dilations[axis] = slide.dilation;
    p->pads[axis] = slide.before;
    p->pads[2 + axis] = slide.after;
    return oc_padding_dispute(conv, slide);
}

const char *oc_read_patches(const oc_node *conv, oc_patches *p) {
    if (rank_of(conv) > 4)
        return "Im2Col has only two spatial axes";
    p->sizes[1] = p->strides[1] = p->dilations[1] = p->steps[1] = 1;
    const char *obstacle = read_axis(conv, 0, p);
    return obstacle || rank_of(conv) == 3 ? obstacle : read_axis(conv, 1, p);
}

static oc_value *move_axis(oc_rewriter *rewriter, oc_value *value, int64_t rank, int64_t from,
                           int64_t to) {
    int64_t *perm = oc_scratch(rewriter, (size_t)rank, sizeof *perm);
    for (int64_t axis = 0, next = 0; axis < rank; axis++) {
        next += next == from;
        perm[axis] = axis == to ? from : next++;
    }
    return oc_emit_transpose(rewriter, value, rank, perm);
}

oc_value *oc_input_channels_last(oc_rewriter *rewriter, const oc_node *conv) {
    oc_value *x = oc_node_input(conv, 0);
    int64_t rank = rank_of(conv);
    return oc_is_channels_last(conv) ? x : move_axis(rewriter, x, rank, 1, rank - 1);
}

oc_value *oc_restore_layout(oc_rewriter *rewriter, const oc_node *conv, oc_value *result) {
    int64_t rank = rank_of(conv);
    return oc_is_channels_last(conv) ? result : move_axis(rewriter, result, rank, rank - 1, 1);
}

static bool is_padded(const oc_patches *p, int axis) {
    return p->pads[axis] > 0 || p->pads[2 + axis] > 0;
}

/* qonnx takes an axis of size 1 for a dummy, and refuses to pad it. So a Pad does that. */
static oc_value *pad_apart(oc_rewriter *rewriter, oc_value *image, oc_patches *p) {
    int64_t amounts[] = {0, p->pads[0], p->pads[1], 0, 0, p->pads[2], p->pads[3], 0};
    oc_node *pad = OC_EMIT(rewriter, "Pad", image);
    oc_give_ints(rewriter, pad, 1, oc_node_takes(pad, "paddings") ? "paddings" : "pads",
                 &(oc_ints){true, OC_COUNT(amounts), amounts});
    for (int i = 0; i < 4; i++) {
        p->sizes[i % 2] += p->pads[i];
        p->pads[i] = 0;
    }
    return oc_admit_zero(oc_with_datatype_of(oc_result(rewriter, pad), image));
}

/* Whether qonnx can tell that the datatype holds 0, as it must to pad. */
static bool can_be_padded(const oc_value *image) {
    oc_datatype_kind kind = oc_value_datatype(image).kind;
    return kind != OC_DATATYPE_BIPOLAR && kind != OC_DATATYPE_SCALED_INT;
}

static oc_value *emit_im2col(oc_rewriter *rewriter, const oc_node *conv, oc_value *image,
                             oc_patches p) {
    bool must_widen = (is_padded(&p, 0) || is_padded(&p, 1)) && !can_be_padded(image);
    /* The datatype of the layer's own input is not ours to widen. */
    if ((must_widen && image == oc_node_input(conv, 0)) || (p.sizes[0] == 1 && is_padded(&p, 0)) ||
        (p.sizes[1] == 1 && is_padded(&p, 1))) {
        image = pad_apart(rewriter, image, &p);
        must_widen = false;
    }
    if (must_widen)
        oc_admit_zero(image);
    /* qonnx runs Im2Col only on an input that has a datatype. */
    if (oc_value_datatype(image).kind == OC_DATATYPE_NONE || (must_widen && !can_be_padded(image)))
        oc_value_set_datatype(
            image,
            oc_datatype_from_name(oc_value_dtype(image) == OC_FLOAT16 ? "FLOAT16" : "FLOAT32"));
    oc_node *node = oc_emit_in(rewriter, OC_QONNX, "Im2Col", 1, &image, 1);
    oc_node_set_int(node, "depthwise", p.is_depthwise);
    oc_node_set_ints(node, "dilations", 2, p.dilations);
    oc_node_set_string(node, "input_shape",
                       oc_scratch_format(rewriter, "(1,%" PRId64 ",%" PRId64 ",%" PRId64 ")",
                                         p.sizes[0], p.sizes[1], p.channels));
    oc_node_set_ints(node, "kernel_size", 2, p.kernel);
    oc_node_set_ints(node, "pad_amount", 4, p.pads);
    oc_node_set_ints(node, "stride", 2, p.strides);
    return oc_with_datatype_of(oc_result(rewriter, node), image);
}

/* A `batch` of 0 copies the size. */
static oc_value *reshape_to_rows(oc_rewriter *rewriter, const oc_node *conv, oc_value *patches,
                                 int64_t batch, const oc_patches *p) {
    int64_t dims[] = {batch, p->steps[0], p->steps[1], 0};
    dims[rank_of(conv) - 1] = p->kernel[0] * p->kernel[1] * p->channels;
    return oc_emit_reshape(rewriter, patches, rank_of(conv), dims);
}

/* qonnx's Im2Col mixes up the images of a batch, so they pass it as the channels of one image. */
static oc_value *emit_batched(oc_rewriter *rewriter, const oc_node *conv, int64_t batch,
                              const oc_patches *p) {
    oc_patches wide = *p;
    wide.channels *= batch;
    int64_t rank = rank_of(conv);
    oc_value *x = oc_node_input(conv, 0);
    if (oc_is_channels_last(conv))
        x = move_axis(rewriter, x, rank, 0, rank - 2);
    else
        x = oc_emit_transpose(rewriter, x, rank,
                              rank == 3 ? (int64_t[]){2, 0, 1} : (int64_t[]){2, 3, 0, 1});
    x = oc_emit_reshape(rewriter, x, 4, (int64_t[]){1, p->sizes[0], p->sizes[1], wide.channels});
    x = emit_im2col(rewriter, conv, x, wide);
    x = oc_emit_reshape(rewriter, x, 3, (int64_t[]){-1, batch, p->channels});
    return reshape_to_rows(rewriter, conv, move_axis(rewriter, x, 3, 1, 0), batch, p);
}

oc_value *oc_emit_patches(oc_rewriter *rewriter, const oc_node *conv, const oc_patches *p) {
    int64_t batch = 0;
    if (oc_dim_is_number(oc_value_dim(oc_node_input(conv, 0), 0), &batch) && batch > 1 &&
        batch <= INT32_MAX)
        return emit_batched(rewriter, conv, batch, p);
    batch = batch == 1;
    oc_value *image = oc_input_channels_last(rewriter, conv);
    if (rank_of(conv) == 4)
        return emit_im2col(rewriter, conv, image, *p);
    image = oc_emit_reshape(rewriter, image, 4, (int64_t[]){batch, p->sizes[0], 1, p->channels});
    return reshape_to_rows(rewriter, conv, emit_im2col(rewriter, conv, image, *p), batch, p);
}
