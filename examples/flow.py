"""Cleans a quantized model, verifies it, and prints the quantized weights of each MatMul.

python flow.py quantized.onnxtxt
"""

import sys

from onnxclean import ModelWrapper, passes

model = ModelWrapper(sys.argv[1]).transform(
    "qonnx",
    passes.GemmToMatMul(),
    passes.InferDataTypes(allow_scaledint_dtypes=True),
    passes.FoldConstants(keep_quantizers=False),
    require_verified=True,
)
for node in model.get_nodes_by_op_type("MatMul"):
    weights = model.get_initializer(node.input[1])
    numbers = [] if weights is None else [f"{number:g}" for number in weights.flat]
    print(model.get_tensor_datatype(node.input[1]), *numbers)
