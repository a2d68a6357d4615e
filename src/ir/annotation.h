/* The annotations that qonnx defines: their keys, and keeping them true through edits. */
#ifndef OC_IR_ANNOTATION_H
#define OC_IR_ANNOTATION_H

#include "onnxclean/annotation.h"

#define OC_DATATYPE_KEY "finn_datatype"
#define OC_LAYOUT_KEY "tensor_layout"
#define OC_SPARSITY_KEY "tensor_sparsity"

/* ONNX means an entry to name a tensor, such as a scale. qonnx's three are literal text. */
bool oc_annotation_names_tensor(const char *key);
/* Drops what would no longer be true if its initializer became `tensor`. */
void oc_value_review_annotations(oc_value *value, const oc_tensor *tensor);
/* `to` has the same numbers. It gets all that is said of `from`, and adds a datatype to that. */
void oc_value_share_annotations(oc_value *from, oc_value *to);
/* Axis i is now the former axis `axes[i]`, or a new one where that is -1. */
void oc_value_rearrange_annotations(oc_value *value, int64_t rank, const int64_t *axes);

#endif
