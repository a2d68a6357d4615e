/* The families of ai.onnx.ml, and of the operators on strings. */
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

const oc_operator *const oc_ml_families[] = {
    oc_encoder_ops, oc_feature_ops, oc_linear_model_ops, oc_map_ops,  oc_ngram_ops,
    oc_regex_ops,   oc_string_ops,  oc_svm_ops,          oc_tree_ops, NULL,
};
