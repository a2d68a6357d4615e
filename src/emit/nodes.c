#include "onnxclean/emit.h"

void oc_copy_attrs(oc_node *node, const oc_node *model) {
    for (size_t i = 0; i < oc_node_attr_count(model); i++)
        oc_node_copy_attr(node, oc_attr_name(oc_node_attr_at(model, i)), oc_node_attr_at(model, i));
}

oc_node *oc_emit_like(oc_rewriter *rewriter, const oc_node *model, oc_value *const *inputs,
                      size_t output_count) {
    oc_node *copy = oc_emit_in(rewriter, oc_node_domain(model), oc_node_op_type(model),
                               oc_node_input_count(model), inputs, output_count);
    oc_copy_attrs(copy, model);
    return copy;
}

oc_node *oc_emit_copy(oc_rewriter *rewriter, const oc_node *model) {
    return oc_emit_like(rewriter, model, oc_inputs_of(rewriter, model), 1);
}

oc_node *oc_emit_with_input(oc_rewriter *rewriter, const oc_node *model, size_t index,
                            oc_value *input) {
    oc_node *copy = oc_emit_copy(rewriter, model);
    oc_node_set_input(copy, index, input);
    return copy;
}

void oc_give_ints(oc_rewriter *rewriter, oc_node *node, size_t input, const char *attr,
                  const oc_ints *ints) {
    if (oc_node_takes(node, attr))
        oc_node_set_ints(node, attr, ints->count, ints->items);
    else
        oc_node_set_input(node, input, oc_constant_ints(rewriter, attr, ints->count, ints->items));
}

void oc_give_axes(oc_rewriter *rewriter, oc_node *node, const oc_ints *axes) {
    oc_give_ints(rewriter, node, 1, "axes", axes);
}

void oc_give_number(oc_rewriter *rewriter, oc_node *node, size_t input, const char *attr,
                    double number) {
    oc_dtype dtype = oc_value_dtype(oc_node_input(node, 0));
    if (oc_node_takes(node, attr))
        oc_node_set_float(node, attr, (float)number);
    else
        oc_node_set_input(node, input, oc_scalar(rewriter, attr, dtype, number));
}

bool oc_replace_result(oc_rewriter *rewriter, const oc_node *node, oc_value *result) {
    return result && oc_replace(rewriter, oc_node_output(node, 0), result);
}

bool oc_replace_node(oc_rewriter *rewriter, const oc_node *node, oc_node *replacement) {
    return oc_replace(rewriter, oc_node_output(node, 0), oc_result(rewriter, replacement));
}

oc_value *oc_with_datatype_of(oc_value *value, const oc_value *source) {
    oc_datatype datatype = oc_value_datatype(source);
    if (datatype.kind != OC_DATATYPE_NONE)
        oc_value_set_datatype(value, datatype);
    return value;
}

oc_value *oc_constant_like(oc_rewriter *rewriter, oc_value *source, int64_t rank,
                           const int64_t *dims, const void *elements) {
    oc_error error;
    oc_tensor *tensor =
        elements ? oc_tensor_new(oc_value_dtype(source), rank, dims, elements, &error) : NULL;
    if (!tensor) {
        oc_rewriter_fail(rewriter, OC_ERROR_LIMIT, "there is no memory for a copy of '%s'",
                         oc_value_name(source));
        return source;
    }
    oc_value *constant = oc_constant(rewriter, "param", tensor);
    oc_tensor_release(tensor);
    return oc_with_datatype_of(constant, source);
}

oc_value *oc_emit_transpose(oc_rewriter *rewriter, oc_value *value, int64_t rank,
                            const int64_t *perm) {
    oc_node *transpose = OC_EMIT(rewriter, "Transpose", value);
    oc_node_set_ints(transpose, "perm", (size_t)rank, perm);
    return oc_with_datatype_of(oc_result(rewriter, transpose), value);
}

oc_value *oc_emit_reshape(oc_rewriter *rewriter, oc_value *value, int64_t rank,
                          const int64_t *dims) {
    oc_node *reshape = OC_EMIT(rewriter, "Reshape", value);
    oc_give_ints(rewriter, reshape, 1, "shape", &(oc_ints){true, (size_t)rank, (int64_t *)dims});
    return oc_with_datatype_of(oc_result(rewriter, reshape), value);
}
