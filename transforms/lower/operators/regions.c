/* Lowerings of operators that keep a region of a tensor of fixed size, and zero the rest. */
#include "../search/lowering.h"

enum { LARGEST_MASK = 1 << 22 };

/* A constant with the last two sizes of `like`, which is 1 on the diagonals from `first` to `last`
 * and 0 elsewhere. NULL after declining. */
static oc_value *band(oc_rewriter *rewriter, const oc_value *like, oc_dtype dtype, int64_t first,
                      int64_t last) {
    int64_t dims[] = {oc_axis_size(like, -2), oc_axis_size(like, -1)};
    if (dims[0] < 1 || dims[1] < 1)
        return oc_cannot_lower(rewriter, "the size of its matrix is not fixed");
    if (dims[0] > LARGEST_MASK / dims[1])
        return oc_cannot_lower(rewriter, "its matrix is too large to store");
    double *ones = oc_scratch(rewriter, (size_t)(dims[0] * dims[1]), sizeof *ones);
    for (int64_t row = 0; row < dims[0]; row++)
        for (int64_t column = 0; column < dims[1]; column++)
            ones[row * dims[1] + column] = column - row >= first && column - row <= last;
    return oc_constant_reals(rewriter, "mask", dtype, 2, dims, ones);
}

static oc_value *eye_like(oc_rewriter *rewriter, oc_node *node) {
    oc_dtype dtype = oc_value_dtype(oc_node_output(node, 0));
    int64_t k = oc_node_int(node, "k", 0);
    return dtype == OC_UNDEFINED ? oc_cannot_lower(rewriter, "its element type is unknown")
                                 : band(rewriter, oc_node_input(node, 0), dtype, k, k);
}

static oc_value *trilu(oc_rewriter *rewriter, oc_node *node) {
    enum { FIRST_WHERE_OF_BFLOAT16 = 16 };
    oc_value *x = oc_node_input(node, 0);
    oc_dtype dtype = oc_value_dtype(x);
    oc_ints given;
    if (!oc_read_ints(rewriter, node, 1, NULL, &given))
        return oc_cannot_lower(rewriter, "its diagonal is not constant");
    if (!(oc_dtype_is_float(dtype) || oc_dtype_is_integer(dtype) || dtype == OC_BOOL) ||
        (dtype == OC_BFLOAT16 && oc_node_opset(node) < FIRST_WHERE_OF_BFLOAT16))
        return oc_cannot_lower(rewriter, "it has no lowering for this element type");
    int64_t k = given.count ? given.items[0] : 0;
    oc_value *mask = oc_node_int(node, "upper", 1) ? band(rewriter, x, OC_BOOL, k, INT64_MAX)
                                                   : band(rewriter, x, OC_BOOL, INT64_MIN, k);
    if (!mask)
        return NULL;
    return dtype == OC_BOOL ? OC_APPLY(rewriter, "And", x, mask)
                            : OC_APPLY(rewriter, "Where", mask, x, oc_number_like(rewriter, x, 0));
}

static oc_value *center_crop_pad(oc_rewriter *rewriter, oc_node *node) {
    oc_value *y = oc_node_input(node, 0);
    const oc_value *result = oc_node_output(node, 0);
    int64_t rank = oc_value_rank(y);
    int64_t *growth = oc_scratch(rewriter, (size_t)rank, sizeof *growth);
    int64_t *sizes = oc_scratch(rewriter, (size_t)rank, sizeof *sizes);
    for (int64_t axis = 0; axis < rank; axis++) {
        oc_dim size = oc_value_dim(result, axis);
        if (!oc_dim_is_number(oc_dim_sub(size, oc_value_dim(y, axis)), &growth[axis]) ||
            (growth[axis] != 0 && !oc_dim_is_number(size, &sizes[axis])))
            return oc_cannot_lower(rewriter, "the sizes that it changes are not fixed");
    }
    int64_t *pads = oc_scratch(rewriter, 2 * (size_t)rank, sizeof *pads);
    bool is_padded = false;
    for (int64_t axis = 0; axis < rank; axis++) {
        int64_t before = growth[axis] / 2;
        if (growth[axis] < 0)
            y = oc_sliced(rewriter, y, axis, -before, sizes[axis] - before);
        if (growth[axis] > 0) {
            pads[axis] = before;
            pads[rank + axis] = growth[axis] - before;
            is_padded = true;
        }
    }
    return is_padded ? OC_APPLY(rewriter, "Pad", y,
                                oc_constant_ints(rewriter, "pads", 2 * (size_t)rank, pads))
                     : y;
}

const oc_decomposition oc_region_lowerings[] = {
    {"CenterCropPad", center_crop_pad, .needs = OC_NEEDS_SHAPE},
    {"EyeLike", eye_like, .needs = OC_NEEDS_SHAPE},
    {"Trilu", trilu, .needs = OC_NEEDS_SHAPE},
    {0},
};
