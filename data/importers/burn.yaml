# burn-onnx, which up to 0.20 was burn-import.
version: 0.21

operators:
  ai.onnx:
    [Abs, Acos, Acosh, Add, And, ArgMax, ArgMin, Asin, Asinh, Atan, Atanh, Attention, AveragePool,
     BatchNormalization, Bernoulli, BitShift, BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor, Cast,
     Ceil, Celu, Clip, Col2Im, Concat, Constant, ConstantOfShape, Conv, ConvTranspose, Cos, Cosh,
     CumSum, DeformConv, DepthToSpace, Div, Dropout, Elu, Equal, Erf, Exp, Expand, EyeLike,
     Flatten, Floor, Gather, GatherElements, GatherND, Gelu, Gemm, GlobalAveragePool, Greater,
     GreaterOrEqual, GridSample, GroupNormalization, GRU, Hardmax, HardSigmoid, HardSwish,
     Identity, If, InstanceNormalization, IsInf, IsNaN, LayerNormalization, LeakyRelu, Less,
     LessOrEqual, Log, LogSoftmax, Loop, LSTM, MatMul, MatMulInteger, Max, MaxPool, Mean, Min,
     Mish, Mod, Mul, Neg, NonZero, Not, OneHot, Or, Pad, Pow, PRelu, RandomNormal,
     RandomNormalLike, RandomUniform, RandomUniformLike, Range, Reciprocal, ReduceL1, ReduceL2,
     ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum,
     ReduceSumSquare, Relu, Reshape, Resize, RNN, Round, Scan, ScatterElements, ScatterND, Selu,
     Shape, Sigmoid, Sign, Sin, Sinh, Size, Slice, Softmax, Softplus, Softsign, SpaceToDepth,
     Split, Sqrt, Squeeze, Sub, Sum, Swish, Tan, Tanh, ThresholdedRelu, Tile, TopK, Transpose,
     Trilu, Unsqueeze, Where, Xor]

rules:
  # Older versions
  - value: {name: '[^A-Za-z0-9_]', any: [{source: initializer}, {is_input: true}]}
    refused: it uses the name as a Rust identifier
    until: 0.17
    by_default: true
  - node: {op: [Add, Sub, Mul, Div], input: {source: initializer}}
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
  - node: {op: [Gemm, GRU, LSTM]}
    refused: it lacks the operator
    until: 0.16
  - model: {opset: ..15}
    refused: it needs opset 16 or later
    since: 0.18
    until: 0.19

  # The file
  - model: {opset: 25..}
    refused: it knows opsets up to 24
  - model: {quirk: [no_opset_import, spelled_domain]}
    refused: it needs an opset_import whose domain is ""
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
  - node:
      op: Squeeze
      lacks: axes
      input 1: {given: false}
      input 0: {shape: [named, unnamed, unranked]}
    refused: without axes it needs fixed sizes
  - node:
      op: MatMul
      input 1: {source: [initializer, constant_node]}
      output 0:
        any:
          - reader: {op: Add, input: {source: [initializer, constant_node], not: {rank: 1}}}
          - {uses: 2.., reader: {op: Add, input: {source: [initializer, constant_node]}}}
    wrong: it merges the following Add without regard to its shape or to other readers
  - node:
      op: Resize
      any:
        - {version: 11.., input 1: {elements: 1..}}
        - states: axes
        - attribute antialias: {has: 1}
        - attribute exclude_outside: {has: 1}
    refused: it takes no 'roi', 'axes', 'antialias' or 'exclude_outside'
  - node: {op: Pad, any: [{input 3: {given: true}}, {input 1: {has: ..-1}}]}
    refused: it takes neither 'axes' nor negative pads
  - node: {op: Clip, not: {any: [{states: [min, max]}, {input 1..: {given: true}}]}}
    refused: it needs a bound
  - node: {op: LayerNormalization, attribute axis: {last_axis: false}}
    refused: it normalizes only the last axis
  - node: {op: ConvTranspose, attribute pads: {symmetric: false}}
    refused: the pads must be the same on both sides
  - node: {op: [AveragePool, MaxPool], attribute kernel_shape: {count: 3..}}
    refused: it pools over at most two axes
  - node: {op: TopK, any: [{attribute largest: {has: 0}}, {attribute sorted: {has: 0}}]}
    refused: it finds only the largest, in order
  - node: {op: [GRU, LSTM, RNN], input 4: {given: true}}
    refused: it takes no 'sequence_lens'
  - node: {op: LSTM, input 7: {given: true}}
    refused: it has no peepholes
  - node:
      op: GRU
      any: [{states: clip}, {attribute activations: {is_other_than: [Sigmoid, Tanh]}}]
    refused: it takes neither 'clip' nor other activations
