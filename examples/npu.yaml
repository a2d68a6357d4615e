# A small accelerator, as its manual might describe it. Use it as: onnxclean --for npu.yaml in out
version: 1

operators:
  ai.onnx:
    [Add, AveragePool, Cast, Concat, Constant, Conv, Div, Equal, Exp, Gather, Less, Log, MatMul, MaxPool,
     Mul, ReduceMax, Relu, Reshape, Sigmoid, Slice, Sqrt, Transpose, Where]

rules:
  - model: {opset: [..12, 18..]}
    refused: it reads opsets 13 to 17
  - value: {rank: 5..}
    refused: it has at most four axes
  - value: {dtype: [double, string]}
    refused: it has no such element type
  - node: {op: [AveragePool, MaxPool], input 0: {not: {rank: 4}}}
    refused: it pools only images
  - node: {op: [AveragePool, MaxPool], attribute ceil_mode: {has: 1}}
    refused: its pools round down
  - node: {op: AveragePool, attribute pads: {has: 1..}, attribute count_include_pad: {has: 0}}
    refused: its averages count the padding
  - node: {op: MaxPool, attribute kernel_shape: {has: 4..}}
    refused: its MaxPool has windows of up to 3 by 3
