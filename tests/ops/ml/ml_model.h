/* Models that import ai.onnx.ml. */
#ifndef OC_TESTS_ML_MODEL_H
#define OC_TESTS_ML_MODEL_H

#include "support.h"

#define ML_HEADER(opset) "<ir_version: 10, opset_import: [\"\" : 20, \"ai.onnx.ml\" : " #opset "]> "
#define ML_MODEL(opset, ...) ML_HEADER(opset) #__VA_ARGS__

#endif
