/* DoubleToSingleFloat: stores and computes in float what was double. This approximates.
 *
 *     y = Mul(Cast<to = double>(x), w: double)   ->   y = Mul(Cast<to = float>(x), w: float)
 *
 * Inputs and outputs change with the rest, since an operator takes operands of one type. */
#include "onnxclean/match.h"
#include "onnxclean/naming.h"

#include <math.h>

static bool holds_doubles(const oc_type *type) {
    return type && (oc_type_dtype(type) == OC_DOUBLE || holds_doubles(oc_type_element(type)));
}

static bool touches_doubles(const oc_node *node) {
    OC_FOR_INPUTS(input, node)
        if (holds_doubles(oc_value_type(input)))
            return true;
    OC_FOR_OUTPUTS(output, node)
        if (holds_doubles(oc_value_type(output)))
            return true;
    return false;
}

static bool takes_either_type(const oc_node *node) {
    return !oc_node_is_kept(node) && !oc_node_is(node, "BitCast") &&
           (oc_node_version(node) || oc_node_function(node) ||
            oc_node_is_in(node, OC_QONNX, oc_node_op_type(node)) ||
            oc_node_is_in(node, OC_CHANNELS_LAST, oc_node_op_type(node)));
}

/* NULL unless it is a tensor of doubles, and if the pass has failed. */
static oc_tensor *narrowed(oc_rewriter *rewriter, const oc_tensor *tensor) {
    if (!tensor || oc_tensor_dtype(tensor) != OC_DOUBLE)
        return NULL;
    const double *numbers = oc_tensor_data(tensor);
    oc_error error;
    oc_tensor *result = oc_tensor_new_converted(tensor, OC_FLOAT, &error);
    if (!result)
        oc_rewriter_fail(rewriter, OC_ERROR_LIMIT, "there is no memory to convert a constant");
    bool overflows = false;
    for (int64_t i = 0; result && numbers && i < oc_tensor_count(tensor); i++)
        overflows |= isfinite(numbers[i]) && isinf(oc_tensor_real(result, i));
    if (overflows)
        oc_note(rewriter, "a constant is too large for float, and has become infinite");
    return result;
}

static bool convert_attributes(oc_rewriter *rewriter, oc_node *node) {
    static const char *const naming_a_type[] = {"to", "dtype", "output_datatype"};
    bool changes = false;
    for (size_t i = 0; i < OC_COUNT(naming_a_type); i++) {
        if (oc_node_int(node, naming_a_type[i], 0) == OC_DOUBLE) {
            oc_node_set_int(node, naming_a_type[i], OC_FLOAT);
            changes = true;
        }
    }
    for (size_t i = 0; i < oc_node_attr_count(node); i++) {
        const oc_attr *attr = oc_node_attr_at(node, i);
        oc_tensor *tensor = oc_attr_kind_of(attr) == OC_ATTR_TENSOR
                                ? narrowed(rewriter, oc_attr_tensor(attr, 0))
                                : NULL;
        if (tensor)
            oc_node_set_tensor(node, oc_attr_name(attr), tensor);
        changes |= tensor != NULL;
        oc_tensor_release(tensor);
    }
    return changes;
}

static bool convert_declaration(oc_model *model, oc_value *value) {
    const oc_type *declared = oc_value_declared_type(value);
    if (!holds_doubles(declared))
        return false;
    bool is_port = oc_value_is_input(value) || oc_value_is_output(value);
    if (oc_type_kind(declared) != OC_KIND_TENSOR) {
        if (!is_port)
            oc_value_declare(value, NULL);
        return true;
    }
    const oc_type *type =
        oc_tensor_type(model, OC_FLOAT, oc_type_rank(declared), oc_type_dims(declared));
    bool is_in_main_graph = oc_value_graph(value) == oc_model_graph(model);
    if (is_in_main_graph && oc_value_is_output(value))
        oc_value_convert_output(value, OC_FLOAT);
    if (is_in_main_graph && oc_value_is_input(value))
        oc_value_retype_input(value, type);
    else
        oc_value_declare(value, type);
    return true;
}

static bool convert_values(oc_rewriter *rewriter, oc_graph *root) {
    bool changes = false;
    for (oc_value **value = oc_list_values(rewriter, root); *value; value++) {
        changes |= convert_declaration(oc_graph_model(root), *value);
        oc_tensor *tensor = narrowed(rewriter, oc_value_initializer(*value));
        if (tensor)
            oc_value_set_initializer(*value, tensor);
        changes |= tensor != NULL;
        oc_tensor_release(tensor);
    }
    return changes;
}

/* Such as an input that is a sequence, or a type that a function takes as an attribute. */
static void refuse_leftovers(oc_rewriter *rewriter, oc_model *model) {
    oc_infer_or_fail(rewriter);
    for (oc_value **value = oc_list_values(rewriter, oc_model_graph(model));
         *value && !oc_rewriter_has_failed(rewriter); value++)
        if (holds_doubles(oc_value_type(*value)) || holds_doubles(oc_value_declared_type(*value)))
            oc_rewriter_fail(rewriter, OC_ERROR_MODEL, "'%s' cannot be converted to float",
                             oc_value_name(*value));
}

static void run(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    OC_FOR_ALL_NODES(node, model) {
        if (touches_doubles(node) && !takes_either_type(node)) {
            oc_rewriter_fail(rewriter, OC_ERROR_MODEL, "%s has doubles, and cannot be converted",
                             oc_node_describe(node));
            return;
        }
    }
    bool changes = false;
    for (size_t i = 0; oc_model_root(model, i); i++)
        changes |= convert_values(rewriter, oc_model_root(model, i));
    OC_FOR_ALL_NODES(node, model)
        if (oc_node_version(node) && !oc_node_is_kept(node))
            changes |= convert_attributes(rewriter, node);
    if (changes) {
        oc_model_record_precision(model, OC_FLOAT, -1, -1);
        oc_note(rewriter, "doubles are floats now, so results are approximate");
        oc_rewriter_commit(rewriter);
    }
    refuse_leftovers(rewriter, model);
}

const oc_pass oc_double_to_single_float = {
    OC_PASS_ABI,
    "DoubleToSingleFloat",
    "Store and compute in float what was double, inputs and outputs too; this approximates",
    .run = run,
};
