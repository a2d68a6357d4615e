/* The operators that onnxruntime has beyond ONNX's. */
#ifndef OC_IR_SCHEMA_ONNXRUNTIME_H
#define OC_IR_SCHEMA_ONNXRUNTIME_H

#include "ir/schema.h"

#define OC_MICROSOFT "com.microsoft"
/* The domain of the schemas, though not of the nodes, of what onnxruntime adds to the default
 * domain. So nothing takes its LayerNormalization, say, for ONNX's. */
#define OC_UNOFFICIAL "onnxruntime's default domain"

/* As oc_schema_find, which does not know the unofficial operators. */
const oc_schema *oc_schema_for_node(const char *domain, const char *op_type, int64_t opset);
/* False for NULL. */
bool oc_schema_is_of_onnxruntime(const oc_schema *schema);

#endif
