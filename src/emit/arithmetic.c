#include "ir/dtype.h"
#include "onnxclean/emit.h"

oc_value *oc_scalar(oc_rewriter *rewriter, const char *role, oc_dtype dtype, double number) {
    return oc_constant_reals(rewriter, role, dtype, 0, NULL, &number);
}

oc_value *oc_one_int(oc_rewriter *rewriter, const char *role, int64_t number) {
    return oc_constant_ints(rewriter, role, 1, &number);
}

oc_value *oc_number_like(oc_rewriter *rewriter, const oc_value *like, double number) {
    return oc_scalar(rewriter, "number", oc_value_dtype(like), number);
}

oc_value *oc_apply_number(oc_rewriter *rewriter, const char *op_type, oc_value *value,
                          double number) {
    return OC_APPLY(rewriter, op_type, value, oc_number_like(rewriter, value, number));
}

oc_value *oc_subtracted_from(oc_rewriter *rewriter, double number, oc_value *value) {
    return OC_APPLY(rewriter, "Sub", oc_number_like(rewriter, value, number), value);
}

oc_value *oc_clip_bound(oc_rewriter *rewriter, const oc_node *node, size_t input) {
    oc_dtype dtype = oc_value_dtype(oc_node_input(node, 0));
    bool is_upper = input == 2;
    if (oc_dtype_is_float(dtype))
        return oc_scalar(rewriter, "default", dtype, (is_upper ? 1 : -1) * oc_dtype_highest(dtype));
    if (!oc_dtype_is_integer(dtype))
        return NULL;
    /* A double cannot hold the highest 64-bit integers. */
    uint64_t lowest = (uint64_t)oc_dtype_is_signed(dtype) << (oc_dtype_bits(dtype) - 1);
    oc_error error;
    oc_tensor *tensor =
        oc_tensor_new(dtype, 0, NULL, (uint64_t[]){is_upper ? ~lowest : lowest}, &error);
    return oc_adopt_constant(rewriter, "default", tensor, &error);
}

oc_value *oc_clipped(oc_rewriter *rewriter, oc_value *value, double low, double high) {
    oc_node *clip = OC_EMIT(rewriter, "Clip", value);
    oc_give_number(rewriter, clip, 1, "min", low);
    oc_give_number(rewriter, clip, 2, "max", high);
    return oc_result(rewriter, clip);
}

oc_value *oc_over_axes(oc_rewriter *rewriter, const char *op_type, oc_value *value,
                       const oc_ints *axes) {
    if (axes->count == 0)
        return value;
    oc_node *node = OC_EMIT(rewriter, op_type, value);
    oc_give_axes(rewriter, node, axes);
    return oc_result(rewriter, node);
}

oc_value *oc_unsqueezed_to(oc_rewriter *rewriter, oc_value *value, int64_t rank) {
    oc_ints leading = oc_int_range(rewriter, 0, rank - oc_value_rank(value));
    return leading.count == 0
               ? value
               : oc_with_datatype_of(oc_over_axes(rewriter, "Unsqueeze", value, &leading), value);
}

oc_ints oc_int_range(oc_rewriter *rewriter, int64_t first, int64_t end) {
    size_t count = end > first ? (size_t)(end - first) : 0;
    oc_ints range = {true, count, oc_scratch(rewriter, count, sizeof(int64_t))};
    for (size_t i = 0; i < count; i++)
        range.items[i] = first + (int64_t)i;
    return range;
}

int64_t *oc_repeated_int(oc_rewriter *rewriter, int64_t count, int64_t number) {
    int64_t *items = oc_scratch(rewriter, (size_t)count, sizeof *items);
    for (int64_t i = 0; i < count; i++)
        items[i] = number;
    return items;
}

oc_value *oc_emit_quant(oc_rewriter *rewriter, oc_value *data, oc_value *scale, oc_value *zero,
                        oc_code_format format, const char *rounding) {
    oc_value *inputs[] = {data, scale, zero, oc_scalar(rewriter, "bits", OC_FLOAT, format.bits)};
    oc_node *quant = oc_emit_in(rewriter, OC_QONNX, "Quant", OC_COUNT(inputs), inputs, 1);
    oc_node_set_int(quant, "narrow", format.is_narrow);
    oc_node_set_string(quant, "rounding_mode", rounding);
    oc_node_set_int(quant, "signed", format.is_signed);
    return oc_result(rewriter, quant);
}

oc_value *oc_gathered(oc_rewriter *rewriter, oc_value *value, int64_t axis, oc_value *indices) {
    oc_node *gather = OC_EMIT(rewriter, "Gather", value, indices);
    oc_node_set_int(gather, "axis", axis);
    return oc_with_datatype_of(oc_result(rewriter, gather), value);
}

oc_value *oc_cast_to(oc_rewriter *rewriter, oc_value *value, oc_dtype dtype) {
    if (oc_value_dtype(value) == dtype)
        return value;
    oc_node *cast = OC_EMIT(rewriter, "Cast", value);
    oc_node_set_int(cast, "to", dtype);
    return oc_result(rewriter, cast);
}

oc_value *oc_sliced(oc_rewriter *rewriter, oc_value *value, int64_t axis, int64_t start,
                    int64_t end) {
    if (start == 0 && oc_dim_is(oc_value_dim(value, axis), end))
        return value;
    oc_node *slice = OC_EMIT(rewriter, "Slice", value);
    oc_give_ints(rewriter, slice, 1, "starts", &(oc_ints){true, 1, &start});
    oc_give_ints(rewriter, slice, 2, "ends", &(oc_ints){true, 1, &end});
    oc_give_ints(rewriter, slice, 3, "axes", &(oc_ints){true, 1, &axis});
    return oc_with_datatype_of(oc_result(rewriter, slice), value);
}

oc_value *oc_concatenated(oc_rewriter *rewriter, int64_t axis, size_t count,
                          oc_value *const *parts) {
    if (count == 1)
        return parts[0];
    oc_node *concat = oc_emit(rewriter, "Concat", count, parts, 1);
    oc_node_set_int(concat, "axis", axis);
    return oc_result(rewriter, concat);
}
