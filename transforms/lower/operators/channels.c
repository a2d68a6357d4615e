/* Lowerings that run an operator on each channel or group by itself, and join the results. */
#include "../search/lowering.h"

enum { MOST_PARTS = 1024, IMAGE_RANK = 4 };

bool oc_is_grouped(const oc_node *node) {
    return oc_node_int(node, "group", 1) > 1;
}

static oc_value *share(oc_rewriter *rewriter, oc_value *value, int64_t axis, int64_t index,
                       int64_t size) {
    return oc_sliced(rewriter, value, axis, index * size, (index + 1) * size);
}

oc_value *oc_each_group(oc_rewriter *rewriter, oc_node *node) {
    oc_value *weight = oc_node_input(node, 1);
    oc_value *bias = oc_node_input(node, 2);
    int64_t groups = oc_node_int(node, "group", 1);
    int64_t rows = oc_axis_size(weight, 0) / groups, columns = oc_axis_size(weight, 1);
    bool is_transposed = oc_node_is(node, "ConvTranspose");
    if (groups > MOST_PARTS || rows < 1 || columns < 1)
        return oc_cannot_lower(rewriter, "its groups are too many, or of unknown size");
    oc_value **parts = oc_scratch(rewriter, (size_t)groups, sizeof(oc_value *));
    for (int64_t i = 0; i < groups; i++) {
        oc_value *own[] = {NULL, NULL, NULL};
        own[0] = share(rewriter, oc_node_input(node, 0), 1, i, is_transposed ? rows : columns);
        own[1] = share(rewriter, weight, 0, i, rows);
        own[2] = bias ? share(rewriter, bias, 0, i, is_transposed ? columns : rows) : NULL;
        oc_node *part = oc_emit_like(rewriter, node, own, 1);
        oc_node_remove_attr(part, "group");
        parts[i] = oc_result(rewriter, part);
    }
    return oc_concatenated(rewriter, 1, (size_t)groups, parts);
}

/* A target that lacks the operator gains nothing from many small nodes of it. */
static bool is_lacked(oc_rewriter *rewriter, const oc_node *node) {
    const oc_profile *target = oc_rewriter_target(rewriter);
    return target && oc_profile_fit(target, node, NULL) == OC_LACKED;
}

static oc_value *grouped_conv_transpose(oc_rewriter *rewriter, oc_node *node) {
    return is_lacked(rewriter, node) ? NULL : oc_each_group(rewriter, node);
}

static bool interpolates_many_planes(const oc_node *node) {
    const oc_value *x = oc_node_input(node, 0);
    return oc_says(node, "mode", "linear") && oc_value_rank(x) == IMAGE_RANK &&
           !(oc_dim_is(oc_value_dim(x, 0), 1) && oc_dim_is(oc_value_dim(x, 1), 1));
}

/* Whether each plane of the result comes from the same plane of the input alone. */
static bool keeps_planes_apart(const oc_node *node, const oc_ints *sizes, const int64_t *planes) {
    if (!oc_resizes_axes_apart(node))
        return false;
    if (sizes->count == IMAGE_RANK)
        return sizes->items[0] == planes[0] && sizes->items[1] == planes[1];
    const oc_tensor *scales = oc_resize_list(node, oc_node_version(node) == 10 ? 1 : 2);
    return scales && oc_tensor_real(scales, 0) == 1 && oc_tensor_real(scales, 1) == 1;
}

static oc_value *resize_image(oc_rewriter *rewriter, const oc_node *node, oc_value *image,
                              int64_t channels, oc_value *plane_sizes) {
    oc_value **parts = oc_scratch(rewriter, (size_t)channels, sizeof(oc_value *));
    for (int64_t i = 0; i < channels; i++) {
        oc_node *part = oc_emit_with_input(rewriter, node, 0, share(rewriter, image, 1, i, 1));
        if (plane_sizes)
            oc_node_set_input(part, 3, plane_sizes);
        parts[i] = oc_result(rewriter, part);
    }
    return oc_concatenated(rewriter, 1, (size_t)channels, parts);
}

static oc_value *resize_by_planes(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    int64_t planes[] = {oc_axis_size(x, 0), oc_axis_size(x, 1)};
    oc_ints sizes;
    if (is_lacked(rewriter, node))
        return NULL;
    if (planes[0] < 1 || planes[1] < 1 || planes[0] > MOST_PARTS / planes[1])
        return oc_cannot_lower(rewriter, "its planes are too many, or their number is not fixed");
    if (!oc_read_ints(rewriter, node, 3, NULL, &sizes) || !keeps_planes_apart(node, &sizes, planes))
        return oc_cannot_lower(rewriter, "it is not known to resize only height and width");
    oc_value *plane_sizes =
        sizes.count == IMAGE_RANK
            ? oc_constant_ints(rewriter, "sizes", IMAGE_RANK,
                               (int64_t[]){1, 1, sizes.items[2], sizes.items[3]})
            : NULL;
    oc_value **images = oc_scratch(rewriter, (size_t)planes[0], sizeof(oc_value *));
    for (int64_t i = 0; i < planes[0]; i++)
        images[i] =
            resize_image(rewriter, node, share(rewriter, x, 0, i, 1), planes[1], plane_sizes);
    return oc_concatenated(rewriter, 0, (size_t)planes[0], images);
}

/* Applies the node's scale and bias along axis 1. */
static oc_value *scale_channels(oc_rewriter *rewriter, const oc_node *node, oc_value *y) {
    int64_t rank = oc_value_rank(y);
    y = OC_APPLY(rewriter, "Mul", y, oc_along_axis(rewriter, oc_node_input(node, 1), 1, rank));
    return OC_APPLY(rewriter, "Add", y, oc_along_axis(rewriter, oc_node_input(node, 2), 1, rank));
}

static const char standardized[] =
    "(input) => (y) {\n"
    "    x = wide(input)\n"
    "    centred = Sub(x, ReduceMean <axes = [2, ...]> (x))\n"
    "    variance = ReduceMean <axes = [2, ...]> (Mul(centred, centred))\n"
    "    y = CastLike(Div(centred, Sqrt(Add(variance, @epsilon))), input)\n"
    "}";

/* ONNX's own steps, since a double shows how each of them rounds. */
static const char standardized_in_float[] =
    "(input) => (y) {\n"
    "    x = Cast <to = 1> (input)\n"
    "    mean = ReduceMean <axes = [2, ...]> (x)\n"
    "    variance = Sub(ReduceMean <axes = [2, ...]> (Mul(x, x)), Mul(mean, mean))\n"
    "    y = CastLike(Div(Sub(x, mean), Sqrt(Add(variance, @epsilon))), input)\n"
    "}";

static oc_value *standardize(oc_rewriter *rewriter, const oc_node *node, oc_value *groups) {
    oc_dtype dtype = oc_value_dtype(groups);
    bool stashes_double = oc_node_int(node, "stash_type", OC_FLOAT) == OC_DOUBLE;
    if (dtype == OC_DOUBLE && oc_node_takes(node, "stash_type") && !stashes_double)
        return oc_emit_formula(rewriter, node, standardized_in_float, 1, &groups);
    oc_value *x = stashes_double ? oc_cast_to(rewriter, groups, OC_DOUBLE) : groups;
    oc_value *y = oc_emit_formula(rewriter, node, standardized, 1, &x);
    return y ? oc_cast_to(rewriter, y, dtype) : NULL;
}

static oc_value *group_norm(oc_rewriter *rewriter, oc_node *node) {
    enum { FIRST_WITH_SCALE_PER_CHANNEL = 21 };
    oc_value *x = oc_node_input(node, 0);
    size_t rank = (size_t)oc_value_rank(x);
    int64_t groups = oc_node_int(node, "num_groups", 1);
    if (rank < 2)
        return oc_cannot_lower(rewriter, "its input has no channels");
    oc_size *whole = oc_scratch(rewriter, rank, sizeof *whole);
    for (size_t axis = 0; axis < rank; axis++)
        whole[axis] = oc_size_from_axis((int64_t)axis);
    oc_size *grouped = oc_scratch(rewriter, rank + 1, sizeof *grouped);
    grouped[0] = whole[0];
    grouped[1] = oc_size_from_number(groups);
    grouped[2] = (oc_size){1, 1, groups};
    for (size_t axis = 2; axis < rank; axis++)
        grouped[axis + 1] = whole[axis];
    oc_value *y = oc_reshaped_by(rewriter, x, x, rank + 1, grouped);
    y = y ? standardize(rewriter, node, y) : NULL;
    if (!y)
        return NULL;
    if (oc_node_opset(node) < FIRST_WITH_SCALE_PER_CHANNEL)
        return oc_reshaped_by(rewriter, scale_channels(rewriter, node, y), x, rank, whole);
    y = oc_reshaped_by(rewriter, y, x, rank, whole);
    return y ? scale_channels(rewriter, node, y) : NULL;
}

const oc_decomposition oc_channel_lowerings[] = {
    {"ConvTranspose", grouped_conv_transpose, .applies = oc_is_grouped, .changes = OC_LAST_BITS},
    {"GroupNormalization", group_norm, .needs = OC_NEEDS_FLOATS | OC_NEEDS_SHAPE,
     .changes = OC_LAST_BITS},
    {"Resize", resize_by_planes, .needs = OC_NEEDS_SHAPE, .applies = interpolates_many_planes},
    {0},
};
