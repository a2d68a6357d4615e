version: 0.23.9
# CastLike is its only way from sizes to plain integers.
best_opsets: 15..

operators:
  ai.onnx:
    [Abs, Acos, Acosh, Add, And, ArgMax, ArgMin, Asin, Asinh, Atan, Atanh, Attention, AveragePool,
     BatchNormalization, BitShift, BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor, BlackmanWindow,
     Cast, CastLike, Ceil, Celu, Clip, Concat, Constant, ConstantOfShape, Conv, ConvInteger,
     ConvTranspose, Cos, Cosh, CumSum, DepthToSpace, DequantizeLinear, DFT, Div, Dropout,
     DynamicQuantizeLinear, Einsum, Elu, Equal, Erf, Exp, Expand, EyeLike, Flatten, Floor, Gather,
     GatherElements, GatherND, Gelu, Gemm, GlobalAveragePool, GlobalLpPool, GlobalMaxPool, Greater,
     GreaterOrEqual, GridSample, GroupNormalization, GRU, HammingWindow, HannWindow, Hardmax,
     HardSigmoid, HardSwish, Identity, If, InstanceNormalization, IsInf, IsNaN, LayerNormalization,
     LeakyRelu, Less, LessOrEqual, Log, LogSoftmax, LpNormalization, LRN, LSTM, MatMul,
     MatMulInteger, Max, MaxPool, Mean, MeanVarianceNormalization, MelWeightMatrix, Min, Mish, Mod,
     Mul, Multinomial, Neg, NonMaxSuppression, NonZero, Not, OneHot, Or, Pad, Pow, PRelu,
     QLinearConv, QLinearMatMul, QuantizeLinear, RandomNormal, RandomNormalLike, RandomUniform,
     RandomUniformLike, Range, Reciprocal, ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp,
     ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum, ReduceSumSquare, Relu, Reshape, Resize,
     RMSNormalization, RNN, RotaryEmbedding, Round, Scan, Scatter, ScatterElements, ScatterND, Selu,
     Shape, Shrink, Sigmoid, Sign, SimplifiedLayerNormalization, Sin, Sinh, Size, Slice, Softmax,
     Softplus, Softsign, SpaceToDepth, Split, Sqrt, Squeeze, STFT, Sub, Sum, Swish, Tan, Tanh,
     ThresholdedRelu, Tile, TopK, Transpose, Trilu, Unsqueeze, Where, Xor]
  ai.onnx.ml:
    [ArrayFeatureExtractor, CategoryMapper, LinearClassifier, LinearRegressor, Normalizer,
     TreeEnsembleClassifier]
  com.microsoft:
    [BiasGelu, FastGelu, GatherBlockQuantized, Gelu, GroupQueryAttention, MatMulNBits,
     MultiHeadAttention, QuickGelu, RotaryEmbedding, SkipLayerNormalization,
     SkipSimplifiedLayerNormalization]

rules:
  # The file
  - value: {storage: sparse}
    refused: it reads no sparse data
  - value: {kind: [sequence, map, optional]}
    refused: it has only tensors
  - value:
      dtype: [bfloat16, complex64, complex128, float4e2m1, float8e4m3fn, float8e4m3fnuz, float8e5m2,
              float8e5m2fnuz, float8e8m0, int2, int4, uint2, uint4]
    refused: it lacks this element type
  - node: {attribute broadcast: {has: 1}, states: axis}
    wrong: it ignores the 'axis' of opsets before 7
  - node:
      any:
        - {op: [Clip, Pad, Reshape, Tile, TopK], version: 1}
        - {op: Scan, version: 8}
        - {op: Slice, version: 1, lacks: axes, input 0: {rank: 2..}}
        - {op: Squeeze, version: ..11, lacks: axes}
    refused: it lacks this old form of the operator
  - node:
      op: [Conv, ConvTranspose, DequantizeLinear, LayerNormalization, QLinearConv, QuantizeLinear,
           ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin,
           ReduceProd, ReduceSum, ReduceSumSquare, Split, Trilu]
      input -1: {blank: true}
    refused: the list of inputs cannot end in an empty name

  # Sizes
  - value: {source: input, is_input: true, declared_shape: [unnamed, unranked]}
    refused: an input's size must be a number or a name
    advice: fix the sizes with --shape, or give them to tract with 'set_input_fact'
  - value: {source: computed, is_output: false, declared_shape: named}
    caution: it holds a value to the names of its sizes, which clash with those of 'set_input_fact'
  - value: {returned: input}
    refused: it forgets the type of an input that is also an output
  - value: {returned: [alone, twice, with_siblings], dtype: int64, comes_from: [Shape, Size, Cast]}
    refused: what comes from Shape or a Cast to int64 has a symbolic type, which it cannot return
  - node: {op: Mod, attribute fmod: {has: 0}, input: {dtype: int64, foldable: false, comes_from: Cast}}
    wrong: behind a Cast to int64 it gives the remainder the sign of the dividend
  - node: {op: [ArgMax, ArgMin, CumSum, NonZero, Sign, TopK], input 0: {dtype: int64, comes_from: [Shape, Size, Cast]}}
    refused: it cannot compute this of what comes from Shape or a Cast to int64

  # Parameters
  - node:
      any:
        - op: [BatchNormalization, CumSum, DequantizeLinear, DFT, OneHot, Pad, QuantizeLinear,
               ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin,
               ReduceProd, ReduceSum, ReduceSumSquare, Split, Squeeze, STFT, Unsqueeze]
          input 1..: {given: true, foldable: false, not: {elements: 0}}
        - {op: [BlackmanWindow, HammingWindow, HannWindow, MelWeightMatrix], input: {given: true, foldable: false}}
        - {op: Slice, input 3..4: {given: true, foldable: false}}
    refused: its parameters must be constants
  - node:
      any:
        - {op: [Expand, Reshape, Tile], input 1: {given: true, foldable: false, not: {comes_from: [Shape, Size, Cast]}}}
        - {op: ConstantOfShape, input 0: {given: true, foldable: false, not: {comes_from: [Shape, Size, Cast]}}}
        - {op: Resize, input 2..3: {given: true, foldable: false, not: {comes_from: [Shape, Size, Cast]}}}
    refused: the sizes of its result must follow from those of the inputs
  - node:
      any:
        - {op: Pad, input 2: {rank: 1..}}
        - {op: [CumSum, Trilu], input 1: {rank: 1..}}
    refused: its parameter must be a scalar

  # Types
  - node: {op: [IsInf, IsNaN, LeakyRelu, Round, Sigmoid], input 0: {dtype: double}}
    refused: it lacks the operator for double
  - node:
      any:
        - {op: [MatMul, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceSumSquare], input 0: {dtype: int64}}
        - op: Pow
          input 0: {dtype: int64, not: {comes_from: [Shape, Size, Cast]}}
          input 1: {has: 2, dtype: [int32, int64]}
    refused: it lacks the operator for int64
  - node: {op: [Equal, ReduceMax, ReduceMin], input 0: {dtype: bool}}
    refused: it lacks the operator for bool
  - node:
      op: Gemm
      input 0: {dtype: float16}
      any: [{input 2: {given: true}}, {attribute alpha: {has_other_than: 1}}]
    refused: it takes 'alpha' and 'beta' for floats

  # Arithmetic
  - node: {op: Softplus, not: {input 0: {producer: {op: Neg, input 0: {producer: {op: Abs}}}}}}
    wrong: it overflows above 88
  - node:
      op: [LogSoftmax, ReduceLogSumExp]
      input 0: {dtype: [float16, float, double], not: {elements: 0}}
      not: {attribute noop_with_empty_axes: {has: 1}, input 1: {any: [{given: false}, {elements: 0}]}}
    wrong: it takes the logarithm of exponentials that overflow or vanish
  - node: {op: [Celu, Swish], attribute alpha: {has_other_than: 1}}
    wrong: it leaves out a factor 'alpha'
  - node:
      op: Mod
      input 0: {any: [{stretched: true}, {broadcasts_in_rank: true}]}
      input 1: {not: {elements: 1}}
    wrong: it swaps the operands if the first is the smaller tensor
  - node: {op: Mean, input 0: {broadcasts_in_rank: true}}
    refused: the first operand must have the rank of the result
  - node: {op: MatMul, input 0: {rank: 1}, input 1: {rank: 1}}
    refused: it cannot multiply two vectors
  - node: {op: Einsum, attribute equation: {matches: '^(?!.*->).*\.|-> *$'}}
    wrong: it misreads an equation with an empty result, or with '...' and no result
  - node: {op: Einsum, inputs: 2.., attribute equation: {matches: '([A-Za-z])[A-Za-z. ]*\1'}}
    wrong: it misreads a diagonal in a product
  - node: {op: GlobalLpPool}
    wrong: it takes the mean in place of the sum
  - node: {states: axes, attribute axes: {count: 0}}
    wrong: it takes an empty list for no axes, and not for all
  - node:
      op: [ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMean, ReduceSum, ReduceSumSquare]
      input 0: {size -1: 0}
      output 0: {elements: 1..}
    refused: it cannot reduce no elements
  - node: {op: [ReduceMax, ReduceMin], input 0: {dtype: [float16, float, double]}}
    caution: where all elements are infinite, it may give the largest finite number
  - node: {op: [ReduceMax, ReduceMin], input 0: {elements: 0}, output 0: {elements: 1..}}
    wrong: it gives a finite number for no elements
  - node: {op: NonZero, input 0: {rank: 0}}
    wrong: it finds nothing in a scalar
  - node: {op: Dropout, input 2: {has: 1}, not: {input 1: {has: 0}}}
    refused: it has no training mode
  - node: {op: BatchNormalization, any: [{outputs: 2..}, {attribute spatial: {has: 0}}, {input 0: {rank: 1}}]}
    refused: it has only the plain form for inference

  # Movement
  - node: {op: Pad, attribute mode: {is: [edge, reflect]}, input 2: {given: true}}
    wrong: it ignores the mode if there is a value
  - node: {op: Pad, any: [{attribute mode: {is: wrap}}, {input 1: {has: ..-1}}, {attribute pads: {has: ..-1}}]}
    refused: it has neither the wrap mode nor negative pads
  - node: {op: Slice, input 1..2: {given: true, foldable: false, not: {comes_from: [Shape, Size, Cast]}}, input 4: {has_other_than: 1}}
    wrong: it mishandles steps between bounds that are computed
  - node: {op: Slice, input 1..2: {given: true, foldable: false, not: {comes_from: [Shape, Size, Cast]}}}
    caution: it fails at run time on computed bounds that cross or lie outside the axis
  - node: {starts_before_axis: true, input 4: {has: ..-1}}
    wrong: it gives nothing for a backward range that starts before the axis
  - node: {op: Slice, output 0: {elements: 0}, input 0: {elements: 1..}}
    caution: it fails on bounds that cross
  - node: {op: Squeeze, any: [{input 1: {elements: 2.., has: ..-1}}, {attribute axes: {count: 2.., has: ..-1}}]}
    refused: it removes negative axes in the wrong order
  - node: {op: [GatherND, ScatterND], input 1: {has: ..-1}}
    refused: it takes no negative indices
  - node: {op: [GatherND, ScatterND], input 1: {source: input}}
    caution: it fails on a negative index
  - node: {op: STFT, input 0: {rank: 2}}
    refused: it needs a last axis for the parts of a number, which PyTorch leaves out
  - node: {op: OneHot, input 0: {source: input}}
    caution: it fails on an index outside the depth

  # Images
  - node: {op: [AveragePool, MaxPool], attribute auto_pad: {is: VALID}, attribute ceil_mode: {has: 1}}
    wrong: it ignores 'ceil_mode' beside 'auto_pad'
  - node: {op: ConvTranspose, states: output_shape}
    wrong: it takes no padding from 'output_shape'
  - node: {op: ConvTranspose, attribute auto_pad: {is: [SAME_UPPER, SAME_LOWER]}, attribute strides: {has: 2..}}
    refused: it finds no pads for most strides
  - node:
      op: Resize
      any:
        - {attribute coordinate_transformation_mode: {is: align_corners}, scales_unevenly: true}
        - {version: 10, attribute mode: {is: nearest}, input 1: {has: fractional}}
        - attribute mode: {is: cubic}
          attribute coordinate_transformation_mode: {is: pytorch_half_pixel}
          output 0: {size 2..: 1}
    wrong: it samples at other positions than onnxruntime
  - node: {op: GridSample, attribute mode: {is: [bicubic, cubic]}, attribute padding_mode: {is: border}}
    wrong: it treats the border in another way than onnxruntime

  # Steps and branches
  - node:
      op: [GRU, LSTM, RNN]
      any:
        - attribute direction: {is: reverse}
        - attribute input_forget: {has: 1}
        - {attribute direction: {is: bidirectional}, attribute layout: {has: 1}}
        - states: clip
        - {op: RNN, attribute activations: {is_other_than: Tanh}}
        - op: GRU
          attribute activations: {any: [{is 0: Tanh}, {is 1: Sigmoid}, {is 2: Tanh}, {is 3: Sigmoid}]}
        - op: LSTM
          attribute activations: {any: [{is 0: Tanh}, {is 1..2: Sigmoid}, {is 3: Tanh}, {is 4..: Sigmoid}]}
        - attribute activations: {is_other_than: [Sigmoid, Tanh]}
    wrong: it ignores 'activations', 'clip', 'input_forget' and the direction 'reverse'
    advice: fix the number of steps, and if it is large run UnrollRecurrent first with 'max_steps'
  - node: {op: If, repeated: true}
    refused: it gives every If the same name
  - node: {op: [GRU, LSTM, RNN], input 4: {given: true}}
    refused: it takes 'sequence_lens' only if that changes nothing
  - node: {op: [GRU, LSTM, RNN], input 0: {shape 1: [named, unnamed]}, input 5: {given: false}}
    refused: without an initial state the size of the batch must be fixed
  - node:
      op: LSTM
      input 0: {not: {any: [{size 0: 1}, {size 1: 1}]}}
      output 2: {uses: 1..}
      any:
        - input 5: {any: [{given: false}, {foldable: true, not: {has_other_than: 0}}]}
          input 6: {any: [{given: false}, {foldable: true, not: {has_other_than: 0}}]}
        - {input 5: {uses: 2..}, input 6: {uses: 2..}}
    refused: it cannot give the last cell state if both states start alike
  - node: {op: DFT, version: 20.., input 2: {given: false}, input 0: {rank: 4..}}
    wrong: it takes axis 1 for the default
  - node: {op: DFT, input 1: {given: true}, input 0: {resized ..-2: true}, attribute onesided: {has: 0}}
    refused: it cannot change the length of the signal
  - node:
      op: Attention
      any:
        - attribute softcap: {has_other_than: 0}
        - attribute qk_matmul_output_mode: {has: 1..}
        - input 3: {given: true, not: {dtype: [float16, float, double]}}
        - input 6: {given: true}
        - output 3: {given: true}
    refused: it has Attention only with a mask of floats, and without 'softcap', lengths or the scores
  - node: {op: Attention, attribute is_causal: {has: 1}, input 4: {given: true}}
    wrong: its causal mask takes no account of the past

  # Quantization
  - node:
      op: [DequantizeLinear, QuantizeLinear]
      any:
        - attribute block_size: {has: 1..}
        - input 1: {not: {dtype: float}}
        - input 2: {dtype: [int16, uint16]}
    refused: it takes neither blocks, 16 bits, nor scales of another type than float
  - node: {op: QuantizeLinear, input 2: {given: false}, output 0: {not: {dtype: uint8}}}
    wrong: it ignores 'output_dtype'
  - node: {op: QLinearMatMul, input 1: {not: {dtype: float}}}
    refused: its scales must be floats
  - node: {op: QLinearConv, input 4: {elements: 2..}}
    wrong: with a scale for each channel some results are off by one
  - node:
      any:
        - {op: MatMulInteger, input 0..1: {rank: 1}}
        - {op: QLinearMatMul, any: [{input 0: {rank: 1}}, {input 3: {rank: 1}}]}
    refused: it multiplies only matrices

  # Classical models
  - node: {op: Normalizer, attribute norm: {is: MAX}}
    wrong: it divides by the largest magnitude, and not by the largest element
  - node:
      op: TreeEnsembleClassifier
      any: [{attribute classlabels_int64s: {count: 2}}, {attribute classlabels_strings: {count: 2}}]
    wrong: with two classes it finds other labels than onnxruntime
  - node: {op: LinearClassifier, attribute intercepts: {count: 1}, attribute post_transform: {is_other_than: LOGISTIC}}
    wrong: it gives the first of two classes another score than onnxruntime

lowerings:
  # It would see through an Expand.
  - name: dividend_of_full_size
    match: y = Mod <fmod = @fmod> (a, b)
    when: not fits(b, a)
    replace: y = Mod <fmod = @fmod> (Where(Equal(b, b), a, a), b)
    changes: nothing
  - name: sum_of_plain_integers
    match: y = CumSum <exclusive = @exclusive, reverse = @reverse> (x, axis)
    when: type(x, int64)
    replace: y = CumSum <exclusive = @exclusive, reverse = @reverse> (CastLike(x, 0), axis)
    changes: nothing
  - name: edge_without_value
    match: y = Pad <mode = @mode> (x, pads, value)
    when: is(@mode, "edge", "reflect")
    replace: y = Pad <mode = @mode> (x, pads)
    changes: nothing
  - name: last_axis_but_one
    match: y = DFT <inverse = @inverse, onesided = @onesided> (x, length?)
    when: opset(20)
    replace: y = DFT <inverse = @inverse, onesided = @onesided> (x, length, -2)
    changes: nothing
