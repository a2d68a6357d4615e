/* The fusions that are text rules alone. Each has a file of its name beside this one. */
#include "onnxclean/pass.h"

const oc_pass oc_fuse_activations = {
    OC_ABI,
    "FuseActivations",
    "Make one node of a spelled-out Sigmoid, Gelu, HardSigmoid, HardSwish, Mish or (Log)Softmax",
    .rule_file = "fuse_activations",
};

const oc_pass oc_fuse_attention = {
    OC_ABI,
    "FuseAttention",
    "Make one node of a spelled-out Attention or RotaryEmbedding, from opset 23",
    .rule_file = "fuse_attention",
};

const oc_pass oc_fuse_depth_to_space = {
    OC_ABI,
    "FuseDepthToSpace",
    "Make one node of a spelled-out DepthToSpace",
    .rule_file = "fuse_depth_to_space",
};

const oc_pass oc_fuse_gemm = {
    OC_ABI,
    "FuseGemm",
    "Take the Add, the Transposes and the Reshapes around a matrix product into it",
    .rule_file = "fuse_gemm",
};

const oc_pass oc_fuse_normalizations = {
    OC_ABI,
    "FuseNormalizations",
    "Make one node of a spelled-out LayerNormalization or RMSNormalization",
    .rule_file = "fuse_normalizations",
};

const oc_pass oc_fuse_vector_products = {
    OC_ABI,
    "FuseVectorProducts",
    "Let a MatMul take a vector, where that is made a matrix only for the product",
    .rule_file = "fuse_vector_products",
};
