/* What the files of datatype inference share. */
#ifndef OC_ANALYSIS_DATATYPE_RULES_H
#define OC_ANALYSIS_DATATYPE_RULES_H

#include "onnxclean/annotation.h"

/* A datatype with bounds that may be tighter than its own. They show that a sum of products still
 * fits the INT32 that qonnx gives to all of them. */
typedef struct {
    oc_datatype type;
    double lowest, highest;
} oc_typing;

oc_typing oc_typing_of(oc_datatype type);
/* FLOAT32, which claims nothing. */
oc_typing oc_untyped(void);
/* With the tensor's extremes as its bounds. */
oc_typing oc_typing_measured(oc_datatype type, const oc_tensor *tensor);

/* Its constant elements, or NULL. As in qonnx, the default of an input is taken to stand. */
const oc_tensor *oc_stored_numbers(const oc_value *value);

/* The typing of the first result of each quantizer. */
oc_typing oc_type_int_quant(const oc_node *node);
oc_typing oc_type_bipolar_quant(const oc_node *node);
oc_typing oc_type_float_quant(const oc_node *node);
oc_typing oc_type_multi_threshold(const oc_node *node);
oc_typing oc_type_quantized_pool(const oc_node *node);
oc_typing oc_type_quantize_linear(const oc_node *node);
oc_typing oc_type_dequantize_linear(const oc_node *node);

#endif
