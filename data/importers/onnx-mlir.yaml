# From onnx-mlir's source and documentation. None of it has been run.
version: 0.5.1
# It has LogSoftmax and Hardmax only as they are from opset 13.
best_opsets: 13..22

operators:
  ai.onnx:
    [Abs, Acos, Acosh, Add, And, ArgMax, ArgMin, Asin, Asinh, Atan, Atanh, AveragePool,
     BatchNormalization, BitShift, BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor, BlackmanWindow,
     Cast, CastLike, Ceil, Celu, Clip, Compress, Concat, Constant, ConstantOfShape, Conv,
     ConvTranspose, Cos, Cosh, CumSum, DepthToSpace, DequantizeLinear, DFT, Div, Dropout,
     DynamicQuantizeLinear, Einsum, Elu, Equal, Erf, Exp, Expand, Flatten, Floor, Gather,
     GatherElements, GatherND, Gelu, Gemm, GlobalAveragePool, GlobalMaxPool, Greater,
     GreaterOrEqual, GridSample, GroupNormalization, GRU, HammingWindow, HannWindow, Hardmax,
     HardSigmoid, HardSwish, Identity, If, InstanceNormalization, IsInf, IsNaN,
     LayerNormalization, LeakyRelu, Less, LessOrEqual, Log, LogSoftmax, Loop, LpNormalization,
     LRN, LSTM, MatMul, MatMulInteger, Max, MaxPool, Mean, MeanVarianceNormalization, Min, Mish,
     Mod, Mul, Neg, NonMaxSuppression, NonZero, Not, OneHot, Or, Pad, Pow, PRelu, QLinearMatMul,
     QuantizeLinear, Range, Reciprocal, ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp,
     ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum, ReduceSumSquare, Relu, Reshape,
     Resize, ReverseSequence, RNN, Round, Scan, ScatterElements, ScatterND, Selu, SequenceInsert,
     Shape, Shrink, Sigmoid, Sign, Sin, Sinh, Size, Slice, Softmax, Softplus, Softsign,
     SpaceToDepth, Split, Sqrt, Squeeze, Sub, Sum, Tan, Tanh, ThresholdedRelu, Tile, TopK,
     Transpose, Trilu, Unique, Unsqueeze, Upsample, Where, Xor]
  ai.onnx.ml: [Binarizer]

rules:
  - node:
      op: [Add, Sub, Mul, Div, Pow, Max, Min, Sum]
      input: {storage: [raw, typed, external, sparse], rank: 0}
      output 0: {rank: 1..}
    refused: it crashes on a constant of rank 0
    until: 0.1
    by_default: true

  # Opsets
  - model: {quirk: no_opset_import}
    wrong: without an opset_import it takes every operator for its newest version
  - model: {opset: [..5, 23..]}
    caution: it is documented for opsets 6 to 22
  - node: {op: [Add, Sub, Mul, Div, Pow], states: axis, attribute broadcast: {has: 1}}
    wrong: it ignores the attributes 'broadcast' and 'axis' of opsets before 7
  - node: {op: [LogSoftmax, Hardmax], version: ..12, attribute axis: {last_axis: false}}
    wrong: it works along one axis, where opsets before 13 flatten the input

  # Shapes and constants
  - node: {op: [Einsum, Loop, Scan, Upsample], input: {kind: tensor, shape: [named, unnamed, unranked]}}
    refused: it needs fixed sizes for this operator
  - node:
      any:
        - {op: [GRU, LSTM, RNN], input 1..3: {foldable: false, given: true}}
        - {op: ConvTranspose, input 1: {foldable: false}}
        - {op: Slice, input 3: {foldable: false, given: true}}
    refused: its weights or axes must be constant
  - node: {op: Slice, input: {blank: true}}
    refused: it cannot look up an omitted input of Slice
  - value: {dtype: [int4, uint4]}
    refused: it has no 4-bit integers

  # Operators
  - node: {op: Pad, input 3: {given: true}}
    refused: it takes no 'axes'
  - node: {op: Shape, any: [{states: end}, {attribute start: {has_other_than: 0}}]}
    refused: it takes neither 'start' nor 'end'
  - node: {op: Reshape, attribute allowzero: {has: 1}}
    refused: it takes no 'allowzero'
  - node: {op: Resize, any: [{states: axes}, {attribute antialias: {has: 1}}]}
    refused: it takes neither 'axes' nor 'antialias'
  - node: {op: [QuantizeLinear, DequantizeLinear], input 1: {elements: 2..}}
    refused: it takes one scale for the whole tensor
  - node: {op: MaxPool, output 1: {given: true}}
    refused: it gives no indices
  - node: {op: [ScatterElements, ScatterND], attribute reduction: {is_other_than: none}}
    wrong: it ignores 'reduction'
  - node: {op: ScatterND, input 1: {has: ..-1}}
    wrong: it does not count negative indices from the end
  - node: {op: Pad, attribute mode: {is: wrap}}
    wrong: it has no wrap mode, and reads out of bounds
  - node: {op: GridSample, attribute padding_mode: {is: reflection}}
    refused: it has no reflection
  - node:
      op: Resize
      any:
        - attribute exclude_outside: {has: 1}
        - attribute coordinate_transformation_mode: {is_other_than: [asymmetric, half_pixel]}
        - attribute coordinate_transformation_mode: {is: asymmetric}
          attribute mode: {is_other_than: nearest}
    refused: it has only half_pixel, asymmetric for the nearest mode, and no 'exclude_outside'
