/* Makes new nodes and constants, named after the node they are made for. */
#include "base/text.h"
#include "ir/tensor.h"
#include "rewrite/rewriter.h"

#include <math.h>

void oc_rewriter_move_to(oc_rewriter *rewriter, oc_node *before) {
    rewriter->edit.cursor = before;
}

/* A rule may have removed the node that it builds in place of. */
static oc_node *insertion_point(const oc_rewriter *rewriter) {
    return rewriter->edit.cursor->is_removed ? oc_node_next(rewriter->edit.cursor)
                                             : rewriter->edit.cursor;
}

/* A rule that matches its own result lengthens a name in each round, until it is stopped. */
static const char *name_after(oc_rewriter *rewriter, const char *stem, const char *role) {
    enum { LONGEST_STEM = 1000 };
    return strlen(stem) > LONGEST_STEM ? role : oc_scratch_format(rewriter, "%s_%s", stem, role);
}

static const char *value_name(oc_rewriter *rewriter, const char *role) {
    const oc_values *outputs = &rewriter->edit.cursor->outputs;
    for (size_t i = 0; i < outputs->count; i++)
        if (outputs->items[i])
            return name_after(rewriter, outputs->items[i]->label.name, role);
    return role;
}

oc_node *oc_emit_in(oc_rewriter *rewriter, const char *domain, const char *op_type,
                    size_t input_count, oc_value *const *inputs, size_t output_count) {
    oc_rewriter_infer_touched(rewriter);
    oc_model *model = rewriter->model;
    const oc_node *cursor = rewriter->edit.cursor;
    oc_graph_require_import(cursor->graph, domain);
    oc_node *node = oc_graph_add_node(cursor->graph, insertion_point(rewriter), domain, op_type,
                                      input_count, inputs, 0);
    if (oc_same(cursor->domain, domain))
        oc_node_set_operator(node, op_type, cursor->opset);
    for (size_t i = 0; i < output_count; i++) {
        const char *name = oc_model_fresh_name(model, value_name(rewriter, op_type));
        oc_node_append_output(node, oc_value_new(node->graph, name));
    }
    if (*oc_node_name(cursor)) {
        const char *name = name_after(rewriter, cursor->name, op_type);
        oc_node_set_name(node, oc_model_fresh_node_name(model, name));
    }
    return node;
}

oc_node *oc_emit(oc_rewriter *rewriter, const char *op_type, size_t input_count,
                 oc_value *const *inputs, size_t output_count) {
    return oc_emit_in(rewriter, "", op_type, input_count, inputs, output_count);
}

oc_value *oc_result(oc_rewriter *rewriter, oc_node *node) {
    oc_rewriter_infer_touched(rewriter);
    return oc_node_output(node, 0);
}

oc_value *oc_constant(oc_rewriter *rewriter, const char *role, const oc_tensor *tensor) {
    oc_value *value =
        oc_graph_add_initializer(rewriter->edit.cursor->graph, value_name(rewriter, role), tensor);
    if (oc_value_is_sparse(value))
        oc_value_set_initializer(value, tensor);
    return value;
}

oc_value *oc_adopt_constant(oc_rewriter *rewriter, const char *role, oc_tensor *tensor,
                            const oc_error *error) {
    if (!tensor) {
        oc_rewriter_fail(rewriter, error->status, "%s", error->message);
        return oc_value_new(rewriter->edit.cursor->graph,
                            oc_model_fresh_name(rewriter->model, role));
    }
    oc_value *value = oc_constant(rewriter, role, tensor);
    oc_tensor_release(tensor);
    return value;
}

oc_value *oc_constant_ints(oc_rewriter *rewriter, const char *role, size_t count,
                           const int64_t *numbers) {
    oc_error error;
    int64_t length = (int64_t)count;
    return oc_adopt_constant(rewriter, role, oc_tensor_new(OC_INT64, 1, &length, numbers, &error),
                             &error);
}

oc_value *oc_constant_reals(oc_rewriter *rewriter, const char *role, oc_dtype dtype, int64_t rank,
                            const int64_t *dims, const double *numbers) {
    oc_error error;
    return oc_adopt_constant(rewriter, role,
                             oc_tensor_new_from_reals(dtype, rank, dims, numbers, &error), &error);
}

oc_value *oc_constant_filled(oc_rewriter *rewriter, const char *role, oc_dtype dtype, int64_t rank,
                             const int64_t *dims, double number) {
    oc_error error;
    oc_tensor *tensor = oc_tensor_new(dtype, rank, dims, NULL, &error);
    for (int64_t i = 0; tensor && (number != 0 || signbit(number)) && i < tensor->count; i++)
        oc_tensor_write(tensor, i, 1, OC_DOUBLE, &number);
    return oc_adopt_constant(rewriter, role, tensor, &error);
}
