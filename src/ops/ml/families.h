/* The operators of ai.onnx.ml, and those on strings. */
#ifndef OC_OPS_ML_FAMILIES_H
#define OC_OPS_ML_FAMILIES_H

#include "ops/op.h"

extern const oc_operator oc_encoder_ops[];
extern const oc_operator oc_feature_ops[];
extern const oc_operator oc_linear_model_ops[];
extern const oc_operator oc_map_ops[];
extern const oc_operator oc_ngram_ops[];
extern const oc_operator oc_regex_ops[];
extern const oc_operator oc_string_ops[];
extern const oc_operator oc_svm_ops[];
extern const oc_operator oc_tree_ops[];

#endif
