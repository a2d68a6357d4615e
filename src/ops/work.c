/* The work of a node, estimated from its shapes before its kernel runs. What a kernel writes is
 * paid for as it allocates, and a kernel whose work depends on its data spends that itself. */
#include "ir/attribute.h"
#include "ops/call.h"

#include <math.h>

enum { WORK_PER_NODE = 512, WORK_PER_OPERAND = 64, WORK_PER_AXIS = 8, WORK_PER_SETTING = 16 };
enum { WORK_PER_COMPARISON = 8, COMPARED_BYTES_PER_WORK = 8 };

double oc_count_of(const oc_call *call, size_t input) {
    return oc_input(call, input) ? (double)oc_input(call, input)->count : 0;
}

double oc_size_of(const oc_call *call, size_t input, int64_t axis) {
    const oc_tensor *tensor = oc_input(call, input);
    if (!tensor || axis >= tensor->rank || axis < -tensor->rank)
        return 1;
    return (double)oc_max(tensor->dims[axis < 0 ? axis + tensor->rank : axis], 1);
}

double oc_result_count(const oc_call *call) {
    return oc_has_output(call, 0) ? fmax((double)oc_type_element_count(call->outputs[0].type), 0)
                                  : oc_count_of(call, 0);
}

/* Only a kernel that widens its integers multiplies them slowly. The others make doubles of them.
 */
double oc_work_of_product(const oc_call *call) {
    bool is_slow = (call->op->traits & OC_WIDENS) && !oc_dtype_is_float(oc_input_dtype(call, 0));
    double inner = oc_size_of(call, 0, oc_call_int(call, "transA", 0) ? 0 : -1);
    return oc_result_count(call) * inner * (is_slow ? 1 : OC_MULTIPLY_ADD_WORK);
}

/* Each tap is also copied or visited once for each group, however few filters share it. */
double oc_work_of_conv(const oc_call *call) {
    double filters = oc_size_of(call, call->op->weights, 0);
    double groups = fmax((double)oc_call_int(call, "group", 1), 1);
    double products = oc_result_count(call) * oc_count_of(call, call->op->weights) / filters;
    return products * (OC_MULTIPLY_ADD_WORK + fmin(groups / filters, 1) / 2);
}

double oc_work_of_sort(const oc_call *call) {
    double count = fmax(oc_count_of(call, 0), oc_count_of(call, 1));
    return count * log2(count + 2) * WORK_PER_COMPARISON;
}

static double setting_count(const oc_call *call) {
    double count = 0;
    for (size_t i = 0; i < call->node->attrs.count; i++) {
        const oc_attr *attr = call->node->attrs.items[i];
        count += (double)oc_attr_count(attr->reference ? oc_call_attr(call, attr->name) : attr);
    }
    return count;
}

/* A model that is held in attributes, all of which meet each row. */
double oc_work_of_scoring(const oc_call *call) {
    return oc_count_of(call, 0) / oc_size_of(call, 0, -1) * setting_count(call);
}

/* It does not go through its inputs. */
double oc_no_work(const oc_call *call) {
    (void)call;
    return 0;
}

/* Each input is read once. Broadcasting adds to that where the inputs are many, or strings. */
static double reading(const oc_call *call) {
    enum { FEW_INPUTS = 5 };
    double results = oc_result_count(call);
    double work = 0;
    for (size_t i = 0; i < call->input_count; i++) {
        const oc_tensor *x = oc_input(call, i);
        if (!x || x->count == 0)
            continue;
        double length = x->dtype == OC_STRING ? (double)oc_tensor_bytes(x) / (double)x->count : 0;
        bool is_reread = call->input_count > FEW_INPUTS || length > 0;
        work += fmax((double)x->count, is_reread ? results : 0) *
                (1 + length / COMPARED_BYTES_PER_WORK);
    }
    return work;
}

static double overhead(const oc_call *call) {
    double work = WORK_PER_NODE + WORK_PER_SETTING * setting_count(call) +
                  WORK_PER_OPERAND * (double)(call->input_count + call->output_count);
    for (size_t i = 0; i < call->input_count; i++)
        work += oc_input(call, i) ? WORK_PER_AXIS * (double)oc_input(call, i)->rank : 0;
    return work;
}

double oc_call_work(const oc_call *call) {
    if (call->op->traits & (OC_MOVES_FIRST | OC_MOVES_ALL))
        return overhead(call);
    return overhead(call) + (call->op->work ? call->op->work(call) : reading(call));
}

/* In both layouts, all axes of the weights but the first belong to one result. */
oc_dim oc_terms_of_conv(const oc_node *node) {
    const oc_type *weights = oc_value_type(oc_node_weights(node));
    return weights->rank > 0 ? oc_dim_product(weights->dims + 1, weights->rank - 1)
                             : oc_dim_unknown();
}

oc_dim oc_terms_of_product(const oc_node *node) {
    const oc_value *weights = oc_node_weights(node);
    oc_dim a = oc_value_dim(oc_node_input(node, 0), oc_node_int(node, "transA", 0) ? -2 : -1);
    oc_dim b = oc_value_dim(weights ? weights : oc_node_input(node, 1),
                            oc_node_int(node, "transB", 0) ? -1 : -2);
    return oc_dim_is_number(b, NULL) ? b : a;
}
