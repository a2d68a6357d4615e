# onnx-tensorflow's last release, as it runs with TensorFlow 2.13 and onnx 1.14.
version: 1.10
# It has no Squeeze or Unsqueeze of opset 13, and samples a Resize before 11 wrongly.
best_opsets: 11..12

operators:
  ai.onnx:
    [Abs, Acos, Acosh, Add, And, ArgMax, ArgMin, Asin, Asinh, Atan, Atanh, AveragePool,
     BatchNormalization, Bernoulli, BitShift, Cast, CastLike, Ceil, Celu, Clip, Compress, Concat,
     ConcatFromSequence, Constant, ConstantFill, ConstantOfShape, Conv, ConvInteger,
     ConvTranspose, Cos, Cosh, CumSum, DepthToSpace, DequantizeLinear, Det, Div, Dropout,
     DynamicQuantizeLinear, Einsum, Elu, Equal, Erf, Exp, Expand, EyeLike, Flatten, Floor, Gather,
     GatherElements, GatherND, Gemm, GlobalAveragePool, GlobalLpPool, GlobalMaxPool, Greater,
     GreaterOrEqual, GRU, Hardmax, HardSigmoid, HardSwish, Identity, If, ImageScaler,
     InstanceNormalization, IsInf, IsNaN, LeakyRelu, Less, LessOrEqual, Log, LogSoftmax, Loop,
     LpNormalization, LpPool, LRN, LSTM, MatMul, MatMulInteger, Max, MaxPool, MaxUnpool, Mean,
     MeanVarianceNormalization, Min, Mod, Mul, Multinomial, Neg, NonMaxSuppression, NonZero, Not,
     OneHot, Optional, OptionalGetElement, OptionalHasElement, Or, Pad, Pow, PRelu, QLinearConv,
     QLinearMatMul, QuantizeLinear, RandomNormal, RandomNormalLike, RandomUniform,
     RandomUniformLike, Range, Reciprocal, ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp,
     ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum, ReduceSumSquare, Relu, Reshape,
     Resize, ReverseSequence, RNN, RoiAlign, Round, Scan, Scatter, ScatterElements, ScatterND,
     Selu, SequenceAt, SequenceConstruct, SequenceEmpty, SequenceErase, SequenceInsert,
     SequenceLength, Shape, Shrink, Sigmoid, Sign, Sin, Sinh, Size, Slice, Softmax, Softplus,
     Softsign, SpaceToDepth, Split, SplitToSequence, Sqrt, Squeeze, Sub, Sum, Tan, Tanh,
     TfIdfVectorizer, ThresholdedRelu, Tile, TopK, Transpose, Trilu, Unsqueeze, Upsample, Where,
     Xor]

rules:
  # Opsets
  - model: {quirk: no_opset_import}
    wrong: without an opset_import it assumes the newest opset, and misreads 'broadcast' and 'axis'
    until: 1.1
    by_default: true
  - model: {ir_version: 10..}
    refused: the checker of onnx 1.14, which it calls, knows IR versions up to 9
  - node: {domain: "", version: 16.., not: {op: Identity, version: 16}}
    refused: it has no handler for this version of the operator
  - node: {op: [Squeeze, Unsqueeze], version: 13..15}
    refused: it has no handler for the version of opset 13

  # Names
  - value: {source: input, is_input: true, name: '^[^A-Za-z]|[^A-Za-z0-9_]'}
    refused: TensorFlow respells the name of such an input, and it then finds no value
    advice: begin the name with a letter
  - node: {name: '[^A-Za-z0-9_.\\/>-]'}
    refused: TensorFlow takes no such character in the name of a node

  # Inputs
  - value: {source: input, is_input: true, kind: tensor, declared_shape: unranked}
    refused: an input needs a rank
  - node: {op: [Conv, Gemm, Pad, Slice], input: {blank: true}}
    refused: it goes by the number of inputs, and looks up the omitted one

  # Operators
  - node: {op: Resize, input -1: {blank: true}}
    refused: it needs three inputs for scales, and four for sizes
  - node: {op: Resize, input 0: {rank: [..3, 5..]}}
    refused: it resizes only tensors of rank 4
  - node:
      op: Resize
      version: 11..
      attribute mode: {is: nearest}
      not:
        any:
          - attribute coordinate_transformation_mode: {is: [asymmetric, tf_half_pixel_for_nn]}
            attribute nearest_mode: {is: floor}
          - attribute coordinate_transformation_mode: {is: align_corners}
            attribute nearest_mode: {is: round_prefer_ceil}
    refused: TensorFlow has no such pair of coordinate and rounding modes
  - node:
      op: Resize
      any:
        - attribute coordinate_transformation_mode: {is: pytorch_half_pixel}
        - {attribute mode: {is: cubic}, attribute exclude_outside: {has: 0}}
        - {attribute mode: {is: cubic}, attribute cubic_coeff_a: {has_other_than: -0.5}}
    refused: TensorFlow has no such way to interpolate
  - node: {any: [{op: Resize, version: 10}, {op: Upsample, attribute mode: {is_other_than: nearest}}]}
    wrong: it samples at half pixels, which opsets before 11 do not
  - node:
      op: Resize
      version: 11..
      scales_unevenly: true
      attribute coordinate_transformation_mode: {is_other_than: align_corners}
    wrong: it is right only where each size times its scale is a whole number
  - node:
      op: Resize
      version: 11..
      any: [{input 2: {has_other_than 0..1: 1}}, {input 0: {resized 0..1: true}}]
    wrong: it ignores the scales and sizes of the batch and the channels
  - node: {op: Slice, input 3: {foldable: true, any: [{ascending: false}, {has: ..-1, elements: 2..}]}}
    refused: it needs the axes in order
  - node: {op: Slice, starts_before_axis: true}
    wrong: it counts a start that lies before the axis from the end twice
  - node: {op: Slice, input 4: {has: ..-1}, input 2: {has: -2147483646..-2}}
    wrong: it takes nothing where a backward range ends just before the first element
    advice: fix the size of that axis
  - node: {op: Pad, input 1: {all: [{has: ..-1}, {has: 1..}]}}
    refused: it cannot both crop and pad in one node
  - node:
      op: Pad
      any:
        - {input 0: {rank: 1}, input 1: {has 0..0: 2..}}
        - {input 0: {rank: 2}, input 1: {has 0..1: 2..}}
        - {input 0: {rank: 3}, input 1: {has 0..2: 2..}}
        - {input 0: {rank: 4}, input 1: {has 0..3: 2..}}
        - {input 0: {rank: 5}, input 1: {has 0..4: 2..}}
    refused: TensorFlow 2.13 rejects its code for a Pad that adds more than 1 before an axis
  - node: {op: [Conv, ConvTranspose], attribute auto_pad: {is: SAME_LOWER}}
    refused: it takes no SAME_LOWER
  - node: {op: Conv, attribute strides: {has: 2..}, attribute dilations: {has: 2..}}
    refused: TensorFlow takes no strides together with dilations
  - node: {op: [Sum, Mean], input: {any: [{broadcasts_in_rank: true}, {stretched: true}]}}
    refused: it does not broadcast these operands
  - node: {op: Gemm, input 0: {not: {dtype: float}}}
    refused: it has Gemm only for float
  - node: {op: [GRU, LSTM, RNN], repeated: true}
    wrong: it gives a layer the cell of the first of its kind
    advice: fix the number of steps, so that the layers can be unrolled
  - node: {op: LSTM}
    caution: all LSTMs in a process share one cell, so any after the first fails or is wrong
  - node: {op: GRU, attribute linear_before_reset: {has: 1}}
    refused: it takes no 'linear_before_reset'
  - node: {op: [GRU, RNN], states: clip}
    refused: it takes no 'clip'
  - node: {op: ConvTranspose, attribute dilations: {has: 2..}}
    refused: it takes no dilations
  - node: {op: BatchNormalization, attribute training_mode: {has: 1}}
    refused: it has no training mode
