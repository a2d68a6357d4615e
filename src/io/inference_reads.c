/* Which constants the shape inference of other programs reads. They are all scalars or vectors. */
#include "io/export.h"
#include "ir/schema/onnxruntime.h"

/* Integers are sizes, axes and indices, which inference also follows through arithmetic. */
static bool reads_integers(const oc_node *node) {
    return !oc_node_is(node, "DequantizeLinear") && !oc_node_is(node, "QLinearConv");
}

/* A function may hand its input to any operator, and a foreign operator has rules of its own. */
static bool reads_other_types(const oc_node *node) {
    static const char *const readers[] = {"OneHot", "Range", "Resize", "Upsample", NULL};
    return !node->schema || oc_schema_is_of_onnxruntime(node->schema) ||
           oc_node_is_any(node, readers);
}

bool oc_inference_may_read(const oc_value *value, const oc_tensor *tensor) {
    enum { MOST_SCALES = 32 }; /* one for each axis */
    bool is_integer = tensor->dtype == OC_INT64 || tensor->dtype == OC_INT32;
    if (tensor->rank > 1 || (!is_integer && tensor->count > MOST_SCALES))
        return false;
    OC_FOR_USES(use, value)
        if (use->node && (is_integer ? reads_integers : reads_other_types)(use->node))
            return true;
    return false;
}
