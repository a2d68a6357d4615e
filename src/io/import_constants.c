/* onnxruntime reads a Constant by the type of its attribute, whatever the name, the opset and the
 * declaration say. So files with an integer in `value_float` are in use. */
#include "io/import.h"

#include "ir/type.h"

static oc_dtype dtype_of(const oc_attr *attr) {
    return oc_attr_floats(attr)    ? OC_FLOAT
           : oc_attr_ints(attr)    ? OC_INT64
           : oc_attr_strings(attr) ? OC_STRING
                                   : OC_UNDEFINED;
}

static bool is_misnamed(const oc_node *node) {
    if (!oc_node_is(node, "Constant") || !node->schema || node->attrs.count != 1 ||
        !oc_node_output(node, 0))
        return false;
    const oc_attr *attr = node->attrs.items[0];
    const oc_schema_attr *known = oc_schema_attr_find(node->schema, attr->name);
    return !attr->reference && (!known || known->value.kind != attr->kind) &&
           (attr->kind == OC_ATTR_TENSOR || dtype_of(attr));
}

static oc_tensor *tensor_of(const oc_attr *attr, oc_error *error) {
    if (attr->kind == OC_ATTR_TENSOR)
        return oc_tensor_retain(attr->tensors[0]);
    bool is_list = attr->kind >= OC_ATTR_FLOATS;
    return oc_tensor_new(dtype_of(attr), is_list, &(int64_t){(int64_t)attr->count}, attr->items,
                         error);
}

bool oc_import_constants(oc_importer *importer) {
    OC_FOR_ALL_NODES(node, importer->model) {
        if (!is_misnamed(node))
            continue;
        oc_tensor *tensor = tensor_of(node->attrs.items[0], importer->error);
        if (!tensor)
            return false;
        oc_node_remove_attr(node, node->attrs.items[0]->name);
        oc_node_set_tensor(node, "value", tensor);
        oc_label *label = &oc_node_output(node, 0)->label;
        if (label->declared)
            label->declared = oc_type_of_tensor(&importer->model->arena, tensor);
        oc_tensor_release(tensor);
        importer->repairs[OC_MISNAMED_CONSTANTS]++;
    }
    return true;
}
