# burn-onnx, which up to 0.20 was burn-import.
version: 0.22
# It misreads some older operators, and 0.18 and 0.19 demand opset 16.
best_opsets: 16..

operators:
  ai.onnx:
    [Abs, Acos, Acosh, Add, And, ArgMax, ArgMin, Asin, Asinh, Atan, Atanh, Attention, AveragePool,
     BatchNormalization, Bernoulli, BitShift, BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor,
     BlackmanWindow, Cast, CastLike, Ceil, Celu, Clip, Col2Im, Concat, Constant, ConstantOfShape,
     Conv, ConvTranspose, Cos, Cosh, CumSum, DeformConv, DepthToSpace, DequantizeLinear, Det, DFT,
     Div, Dropout, Einsum, Elu, Equal, Erf, Exp, Expand, EyeLike, Flatten, Floor, Gather,
     GatherElements, GatherND, Gelu, Gemm, GlobalAveragePool, GlobalLpPool, GlobalMaxPool, Greater,
     GreaterOrEqual, GridSample, GroupNormalization, GRU, HammingWindow, HannWindow, Hardmax,
     HardSigmoid, HardSwish, Identity, If, InstanceNormalization, IsInf, IsNaN, LayerNormalization,
     LeakyRelu, Less, LessOrEqual, Log, LogSoftmax, Loop, LpNormalization, LpPool, LRN, LSTM,
     MatMul, MatMulInteger, Max, MaxPool, Mean, MeanVarianceNormalization, MelWeightMatrix, Min,
     Mish, Mod, Mul, Neg, NonMaxSuppression, NonZero, Not, OneHot, Or, Pad, Pow, PRelu,
     QLinearMatMul, QuantizeLinear, RandomNormal, RandomNormalLike, RandomUniform,
     RandomUniformLike, Range, Reciprocal, ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp,
     ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum, ReduceSumSquare, Relu, Reshape,
     Resize, RNN, Round, Scan, Scatter, ScatterElements, ScatterND, Selu, Shape, Shrink, Sigmoid,
     Sign, Sin, Sinh, Size, Slice, Softmax, Softplus, Softsign, SpaceToDepth, Split, Sqrt, Squeeze,
     STFT, Sub, Sum, Swish, Tan, Tanh, ThresholdedRelu, Tile, TopK, Transpose, Trilu, Unsqueeze,
     Upsample, Where, Xor]
  ai.onnx.ml: [Imputer, OneHotEncoder, Scaler, SVMRegressor]

rules:
  # Older versions
  - value: {name: '[^A-Za-z0-9_]', source: initializer}
    refused: it uses the name as a Rust identifier
    until: 0.17
    by_default: true
  - node:
      op: [Add, Sub, Mul, Div]
      input: {source: initializer, storage: [raw, typed, external, sparse]}
    refused: the generated code never defines an initializer that arithmetic reads
    until: 0.17
    by_default: true
  - node: {op: Div, input 0: {rank: 0}, input 1: {rank: 1..}}
    refused: it cannot divide a scalar by a tensor
    until: 0.17
    by_default: true
  - node: {op: Split}
    refused: Split is missing, or its code does not compile
    until: 0.17
    by_default: true
  - node:
      op: [Add, Sub, Mul, Div]
      input: {rank: 1.., broadcasts_in_rank: true}
    refused: it broadcasts only between equal ranks
    until: 0.17
  - node:
      op: MatMul
      input 1: {source: initializer, rank: 2}
      output 0:
        reader: {op: Add, input: {source: initializer}}
        any: [{uses: 2..}, {is_output: true}]
    refused: it merges the following Add, and leaves the product's other readers without it
    until: 0.17
  - node: {op: Slice, input 2: {has: 2147483648..}}
    refused: it writes the bounds as 32-bit numbers
    until: 0.17
  - node: {op: Clip, version: 11.., inputs: ..2}
    refused: it needs a place for both bounds
    until: 0.17
  - node:
      op: Gather
      input 1: {source: [initializer, constant_node], rank: 1..}
      model:
        not:
          node:
            any:
              - input: {is_input: true, dtype: [int32, int64]}
              - output: {is_output: true, dtype: [int32, int64]}
    refused: the generated code uses the type Int for the indices without importing it
    until: 0.17
  - node: {op: Slice, input 4: {has_other_than: 1}}
    refused: it slices only in steps of 1
    until: 0.17
  - node: {op: [AveragePool, Conv, MaxPool], attribute auto_pad: {is: [SAME_UPPER, SAME_LOWER]}}
    wrong: it ignores 'auto_pad'
    until: 0.17
  - node: {op: [AveragePool, Conv, MaxPool], attribute pads: {symmetric: false}}
    refused: the pads must be the same on both sides
    until: 0.17
  - node: {op: Resize, attribute mode: {is_other_than: nearest},
           attribute coordinate_transformation_mode: {is_other_than: align_corners}}
    wrong: it always aligns the corners
    until: 0.17
  - node:
      op: [Cosh, Floor, OneHot, Sinh, Tan, TopK]
    refused: it lacks the operator
    until: 0.16
  - node:
      op: [Abs, Acos, Acosh, And, ArgMin, Asin, Asinh, Atan, Atanh, Attention, Bernoulli, BitShift,
           BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor, Ceil, Celu, Col2Im, CumSum, DeformConv,
           DepthToSpace, Elu, EyeLike, GatherND, GridSample, GroupNormalization, GRU, Hardmax,
           HardSwish, If, InstanceNormalization, IsInf, IsNaN, Loop, LSTM, MatMulInteger, Mish, Mod,
           NonZero, Or, ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceSumSquare, RNN,
           Round, Scan, ScatterElements, ScatterND, Selu, Size, Softplus, Softsign, SpaceToDepth,
           Swish, ThresholdedRelu, Xor]
    refused: it lacks the operator
    until: 0.17
  - node:
      op: [BlackmanWindow, CastLike, DequantizeLinear, Det, DFT, Einsum, GlobalLpPool,
           GlobalMaxPool, HammingWindow, HannWindow, LpNormalization, LpPool, LRN,
           MeanVarianceNormalization, MelWeightMatrix, NonMaxSuppression, QLinearMatMul,
           QuantizeLinear, Scatter, Shrink, STFT, Upsample]
    refused: it lacks the operator
    until: 0.21
  - node: {op: Gemm, not: {all: [{states: alpha}, {states: beta}, {attribute transB: {has: 1}}]}}
    refused: it takes only a Gemm that states alpha, beta and transB as 1
    until: 0.17
  - model: {opset: ..15}
    refused: it needs opset 16 or later
    since: 0.18
    until: 0.19

  # The file
  - model: {opset: 25..}
    refused: it knows opsets up to 24
    until: 0.21
  - model: {quirk: no_opset_import}
    refused: it needs an opset_import
    since: 0.18
  - model: {quirk: spelled_domain}
    refused: it needs an opset_import whose domain is ""
    since: 0.18
    until: 0.21
  - model: {functions: 1..}
    refused: it reads no local functions
  - model: {quirk: unsorted}
    refused: it needs the nodes in order
  - value: {source: input, is_input: true, kind: tensor, declared_shape: unranked}
    wrong: an input without a shape is taken for a scalar
  - value: {dtype: string}
    refused: it has no strings

  # Names
  - value:
      name_clashes:
        - ['([a-z])([A-Z])', '${1}_$2']
        - ['[A-Z]+', '\L$0']
        - ['[^a-z0-9]+', _]
        - ['^_|_$', '']
    wrong: it respells these names alike, and then takes one tensor for the other
    since: 0.20
  - value:
      source: input
      is_input: true
      name: '(?ix) ^[\W_]* (as|async|await|box|break|const|continue|crate|do|dyn|else|enum|extern
        |false|final|fn|for|if|impl|in|let|loop|macro|match|mod|move|mut|override|priv|pub|ref
        |return|self|static|struct|super|trait|true|try|type|unsafe|use|where|while|yield) [\W_]*$'
    refused: the name becomes a Rust keyword
    since: 0.20

  # Old meanings
  - node: {op: [Add, Sub, Mul, Div, Pow], states: axis, attribute broadcast: {has: 1}}
    wrong: it ignores the attributes 'broadcast' and 'axis' of opsets before 7
  - node: {op: [Softmax, LogSoftmax, Hardmax], version: ..12, attribute axis: {last_axis: false}}
    wrong: it works along one axis, where opsets before 13 flatten the input

  # Operators
  - node:
      any:
        - {op: [Split, Squeeze, Pad, Tile], input 1: {source: [input, computed]}}
        - {op: [Clip, OneHot], input 1..: {source: [input, computed]}}
        - {op: Slice, input 4: {source: [input, computed]}}
    refused: its parameters must be stored constants
    until: 0.21
  - node:
      op: Squeeze
      lacks: axes
      input 1: {given: false}
      input 0: {shape: [named, unnamed, unranked]}
    refused: without axes it needs fixed sizes
  - node:
      op: MatMul
      input 1: {source: [initializer, constant_node], rank: 2}
      output 0:
        reader: {op: Add, input: {source: [initializer, constant_node], rank: 1}}
        any: [{uses: 2..}, {is_output: true}]
    refused: it merges the following Add, and leaves the product's other readers without it
    since: 0.18
  - node:
      op: Resize
      any:
        - {version: 11.., input 1: {elements: 1..}}
        - states: axes
        - attribute antialias: {has: 1}
        - attribute exclude_outside: {has: 1}
    refused: it takes no 'roi', 'axes', 'antialias' or 'exclude_outside'
  - node: {op: GatherND, output 0: {reader: {op: Reshape}, uses: 1, is_output: false}}
    refused: Rust cannot infer the rank of a result that is only reshaped
    since: 0.22
  - node: {op: Resize, lacks: mode}
    refused: it needs the attribute 'mode'
  - node:
      op: Resize
      any:
        - {version: 11.., input 2: {has_other_than 0..1: 1}}
        - {version: 10, input 1: {has_other_than 0..1: 1}}
        - input 0: {resized 0..1: true}
    wrong: it ignores the scales and sizes of the first two axes
  - node:
      op: Resize
      version: 11..
      attribute mode: {is: nearest}
      not:
        not: {input 2: {has: fractional}}
        any:
          - attribute coordinate_transformation_mode: {is: asymmetric}
            attribute nearest_mode: {is: floor}
          - attribute coordinate_transformation_mode: {is: [half_pixel, pytorch_half_pixel]}
            attribute nearest_mode: {is: [round_prefer_floor, round_prefer_ceil]}
            input 2: {has: 1..}
    wrong: it picks pixels by asymmetric coordinates and floor, from the ratio of the sizes
  - node:
      op: Resize
      attribute mode: {is_other_than: nearest}
      any:
        - version: 10
        - attribute coordinate_transformation_mode:
            is_other_than: [align_corners, half_pixel, pytorch_half_pixel]
    wrong: it interpolates only with aligned corners or half pixels
  - node:
      op: Resize
      attribute mode: {is_other_than: nearest}
      any:
        - scales_unevenly: true
          attribute coordinate_transformation_mode: {is_other_than: align_corners}
        - output 0: {size 2..: 1}
          input 0: {resized: true}
          attribute coordinate_transformation_mode: {is: pytorch_half_pixel}
    wrong: it finds half pixels from the ratio of the sizes alone
  - node: {op: Resize, attribute mode: {is: cubic}, attribute cubic_coeff_a: {has_other_than: -0.75}}
    wrong: it ignores 'cubic_coeff_a'
  - node: {op: Pad, input 1: {has: ..-1}}
    refused: it takes no negative pads
  - node: {op: Pad, input 3: {given: true}}
    refused: it takes no 'axes'
    until: 0.21
  - node: {op: Clip, not: {any: [{states: [min, max]}, {input 1..: {given: true}}]}}
    refused: it needs a bound
    until: 0.21
  - node: {op: LayerNormalization, attribute axis: {last_axis: false}}
    refused: it normalizes only the last axis
    until: 0.21
  - node: {op: AveragePool, attribute ceil_mode: {has: 1}, version: ..18}
    refused: it takes 'ceil_mode' only from opset 19
    advice: fix the size of the image, or run UpgradeOpset:at_least=19 first
  - node: {op: ConvTranspose, attribute pads: {symmetric: false}}
    refused: the pads must be the same on both sides
  - node: {op: [AveragePool, MaxPool], attribute kernel_shape: {count: 3..}}
    refused: it pools over at most two axes
  - node: {op: TopK, any: [{attribute largest: {has: 0}}, {attribute sorted: {has: 0}}]}
    refused: it finds only the largest, in order
    until: 0.21
  - node: {op: [GRU, LSTM, RNN], input 4: {given: true}}
    refused: it takes no 'sequence_lens'
    advice: fix the number of steps, so that the layer can be unrolled
  - node: {op: [LSTM, RNN], states: clip}
    wrong: it clips the state, and not the inputs of the activations
    since: 0.18
  - node:
      op: LSTM
      all: [{input 5..6: {given: true}}, {any: [{input 5: {given: false}}, {input 6: {given: false}}]}]
    wrong: it ignores an initial state unless both are given
    since: 0.18
  - node: {op: [LSTM, RNN], attribute activations: {is_other_than: [Sigmoid, Tanh]}}
    refused: its code for other activations does not compile
    advice: fix the number of steps, so that the layer can be unrolled
    since: 0.22
  - node: {op: LSTM, input 7: {given: true}}
    refused: it has no peepholes
    advice: fix the number of steps, so that the layer can be unrolled
  - node:
      op: GRU
      any: [{states: clip}, {attribute activations: {is_other_than: [Sigmoid, Tanh]}}]
    refused: it takes neither 'clip' nor other activations
    advice: fix the number of steps, so that the layer can be unrolled
