/* The keys of the annotations that qonnx defines. Their texts are literal, and name no tensor. */
#ifndef OC_IR_ANNOTATION_H
#define OC_IR_ANNOTATION_H

#include "onnxclean/annotation.h"

#define OC_DATATYPE_KEY "finn_datatype"
#define OC_LAYOUT_KEY "tensor_layout"
#define OC_SPARSITY_KEY "tensor_sparsity"

#endif
