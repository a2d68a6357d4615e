/* Lists the families of this folder for the registry. */
#include "ops/ml/families.h"

const oc_operator *const oc_ml_families[] = {
    oc_encoder_ops, oc_feature_ops, oc_linear_model_ops, oc_map_ops,  oc_ngram_ops,
    oc_regex_ops,   oc_string_ops,  oc_svm_ops,          oc_tree_ops, NULL,
};
