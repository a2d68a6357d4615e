# onnx2c has no releases, so a version is the year and month of a commit. This is ea045cc.
version: 2026.4

operators:
  ai.onnx:
    [Abs, Acos, Acosh, Add, And, Asin, Asinh, Atan, Atanh, AveragePool, BatchNormalization,
     BitShift, Cast, Ceil, Celu, Clip, Concat, Constant, ConstantOfShape, Conv, ConvInteger,
     ConvTranspose, Cos, Cosh, DequantizeLinear, Div, Dropout, DynamicQuantizeLinear, Elu, Equal,
     Erf, Exp, Expand, Flatten, Floor, Gather, Gemm, GlobalAveragePool, GlobalMaxPool, Greater,
     GreaterOrEqual, HardSigmoid, HardSwish, Identity, InstanceNormalization, LayerNormalization,
     LeakyRelu, Less, LessOrEqual, Log, LogSoftmax, LRN, LSTM, MatMul, MatMulInteger, Max,
     MaxPool, Mean, Min, Mod, Mul, Neg, Not, Or, Pad, Pow, PRelu, QLinearConv, QLinearMatMul,
     QuantizeLinear, RandomUniform, Range, Reciprocal, ReduceL1, ReduceL2, ReduceLogSum,
     ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum, ReduceSumSquare,
     Relu, Reshape, Resize, Round, ScatterND, Selu, Shape, Shrink, Sigmoid, Sign, Sin, Sinh,
     Slice, Softmax, Softplus, Softsign, Split, Sqrt, Squeeze, Sub, Sum, Tan, Tanh,
     ThresholdedRelu, Transpose, Unsqueeze, Upsample, Where, Xor]
  ai.onnx.ml: [TreeEnsembleClassifier]
  com.microsoft: [QLinearAdd, QLinearMul]

rules:
  # The file
  - model: {quirk: no_opset_import}
    refused: it needs an opset_import
  - model: {not: {first_import: ""}, node: {op: [Softmax, LogSoftmax, Slice]}}
    wrong: it takes the first opset_import for that of the default domain
  - value: {storage: [external, sparse]}
    refused: it reads neither external nor sparse data
  - value: {storage: typed, dtype: [bool, double]}
    refused: it reads bool and double only from raw_data
  - value:
      dtype: [string, complex64, complex128, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz,
              float8e8m0, float4e2m1, int4, uint4, int2, uint2]
    refused: it has no C type for these elements
  - value: {kind: [sequence, map, optional]}
    refused: it has only tensors
  - value: {elements: 0, any: [{source: initializer, uses: 1..}, {source: constant_node}]}
    refused: it defines no array for a constant without elements
  - value: {elements: 0, rank: 1, source: computed, is_output: false}
    refused: it defines no array for a vector without elements
  - node:
      input:
        storage: [raw, typed]
        not: {has_other_than: -1e-17..1e-17}
        has: [1e-307..1e-17, -1e-17..-1e-307]
    wrong: it prints 20 decimals, so a smaller number loses its digits
  - node: {op: Constant, lacks: value}
    refused: it knows only the attribute 'value'

  # Names
  - value: {name_clashes: [['[^A-Za-z0-9]', _]]}
    refused: the names become the same C identifier
  - node: {name_clashes: [['[^A-Za-z0-9]', _]]}
    refused: the names become the same C identifier
  - node: {name: '^graph_(input|output)$|\*/'}
    refused: the name is reserved, or ends a C comment

  # Shapes
  - value:
      source: input
      is_input: true
      any: [{declared_shape: [unnamed, unranked]}, {size_name: '^[^A-Za-z]'}]
    wrong: an open size is taken as 0 unless its name starts with a letter, and nothing is computed
    advice: fix the sizes with --shape
  - value: {source: input, is_input: true, declared_shape: named}
    caution: a named size is taken as 1
    advice: give another with 'onnx2c -d NAME:SIZE'
  - value: {source: input, is_input: true, is_output: true}
    refused: the C does not compile if an input is also an output
  - value: {is_output: true, uses: 2.., not: {reader: {inputs: 1..}}}
    refused: the C does not compile if an output is listed twice
  - value:
      is_output: true
      elements: 1..
      any: [{source: initializer}, {source: constant_node, rank: 0}]
    wrong: it never writes an output that is a stored constant
  - node:
      op: Shape
      output 0:
        is_output: false
        reader:
          not:
            any:
              - {op: [ConstantOfShape, Shape]}
              - {op: [Expand, Reshape, Resize, Slice], input 0: {not: {producer: {op: Shape}}}}
      # Sizes that are computed for one of these stop it before it writes any code.
      model:
        not:
          node:
            op: [ConstantOfShape, Expand, Pad, Range, Reshape, Resize, Slice]
            any:
              - {input 1..: {source: computed, not: {producer: {op: Shape}}}}
              - {op: ConstantOfShape, input 0: {source: computed, not: {producer: {op: Shape}}}}
    wrong: the result of Shape holds zeros for a node that computes with it
    advice: fix the sizes with --dim or --shape
  - node:
      op: [Add, And, Div, Equal, Expand, Greater, GreaterOrEqual, Less, LessOrEqual, Max, Mean, Min,
           Mod, Mul, Or, Pow, PRelu, Sub, Sum, Where, Xor]
      output 0: {elements: 0}
      input: {stretched: true}
    wrong: it broadcasts the sizes 0 and 1 to 1, and writes out of bounds
  - node:
      any:
        - op: [Clip, Expand, Max, Min, ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax,
               ReduceMean, ReduceMin, ReduceProd, ReduceSum, ReduceSumSquare, Transpose]
          input 0: {rank: 0}
        - {op: ScatterND, input 2: {rank: 0}}
    wrong: it takes the address of a scalar for its value
  - node:
      op: [Expand, Pad, ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean,
           ReduceMin, ReduceProd, ReduceSum, ReduceSumSquare, Reshape, Resize, Slice, Split,
           Squeeze, Unsqueeze]
      input 1..: {source: [input, computed], not: {producer: {op: Shape}}}
    refused: its parameters must be stored constants
  - node: {op: ConstantOfShape, input 0: {source: [input, computed], not: {producer: {op: Shape}}}}
    refused: its shape must be a stored constant
  - node: {op: Range, input: {source: [input, computed]}}
    refused: its bounds must be stored constants
  # To onnx2c, the scalar that a reduction makes is a vector, and so are the scalars made from that.
  - value:
      rank: 0
      is_output: false
      producer:
        not:
          any:
            - {op: Constant}
            - {attribute keepdims: {has: 0}}
            - {input: {rank: 0, source: computed, is_output: false}}
    refused: a computed scalar does not compile within its unions
  - node:
      attribute keepdims: {has: 0}
      output 0: {rank: 0, reader: {inputs: 1..}}
      model: {node: {op: [Gather, Shape, Unsqueeze], input: {rank: 0, source: computed}}}
    wrong: it takes the scalar result for a vector
  - node: {op: Reshape, output 0: {rank: 0}}
    refused: it cannot read the empty shape of a scalar
  - node: {op: Squeeze, lacks: axes, input 1: {given: false}, input 0: {shape: fixed, not: {size: 1}}}
    refused: it needs an axis to remove

  # Attributes
  - node: {op: [Add, Sub, Mul, Div, Pow, Gemm], states: broadcast}
    refused: it does not know the attribute 'broadcast' of opsets before 7
  - node:
      states:
        [antialias, keep_aspect_ratio_policy, noop_with_empty_axes, storage_order, training_mode]
    refused: it does not know one of the attributes, even at its default
  - node: {states: axes, attribute axes: {count: 0}}
    refused: it cannot read an empty list of axes
  - node: {op: Shape, states: [start, end]}
    refused: it knows no attribute of Shape
  - node: {op: Resize, states: axes}
    refused: it does not know the attribute 'axes'
  - node:
      op: [Celu, Elu, HardSigmoid, LeakyRelu, Selu]
      attribute alpha: {has: [1e-45..0.005, -0.005..-1e-45]}
    wrong: it prints 6 decimals of 'alpha'
  - node: {op: Selu, attribute gamma: {has: [1e-45..0.005, -0.005..-1e-45]}}
    wrong: it prints 6 decimals of 'gamma'
  - node: {op: Shrink, attribute bias: {has: ..-1e-45}}
    refused: a negative 'bias' becomes a decrement in C
  - node:
      op: [Shrink, ThresholdedRelu]
      any: [{attribute alpha: {has: fractional}}, {attribute lambd: {has: fractional, has_other_than: [0.5, 1.5]}}]
    wrong: it prints 6 decimals of the threshold
  - node: {op: Reshape, attribute allowzero: {has: 1}}
    refused: it does not implement 'allowzero'

  # Operators
  - node: {op: Slice, version: ..9}
    refused: it knows only the Slice of opset 10 on, with inputs
    until: 2021.11
    by_default: true
  - node: {op: Slice, version: 10.., input 3: {given: false}, input 1: {one_for_each_axis: false}}
    refused: without 'axes' it needs a start for every axis
  - node: {op: Slice, input 4: {has: ..-1}}
    wrong: it mishandles a negative step
  - node: {starts_before_axis: true}
    wrong: it does not clamp a start, and reads out of bounds
  - node: {op: Slice, output 0: {elements: 0}}
    refused: the result is empty
  - node: {op: Split, any: [{states: [split, num_outputs]}, {input 1: {given: false}}]}
    refused: it needs the sizes as a second input
  - node: {op: [Max, Min, Sum, Mean], input: {broadcasts_in_rank: true}}
    refused: the operands must have the same rank
  - node:
      op: [Conv, ConvInteger, ConvTranspose, QLinearConv]
      attribute auto_pad: {is: [SAME_UPPER, SAME_LOWER]}
      any:
        - op: ConvTranspose
        - lacks: kernel_shape
        - attribute kernel_shape: {has: even}
        - attribute strides: {has: 2..}
        - attribute dilations: {has: 2..}
    wrong: it computes the wrong pads for 'auto_pad'
  - node: {op: [AveragePool, MaxPool], window_behind_image: true}
    wrong: with 'ceil_mode' it keeps a last window that starts in the padding, and writes out of bounds
  - node:
      op: AveragePool
      attribute ceil_mode: {has: 1}
      attribute count_include_pad: {has: 1}
      attribute strides: {has: 2..}
    wrong: it counts what 'ceil_mode' adds beyond the padding
  - node: {op: GlobalMaxPool}
    wrong: it gives 0 where all elements are negative
  - node: {op: LRN, attribute size: {has: even}}
    wrong: it leaves the last channel out of a window of even size
  - node:
      op: InstanceNormalization
      not: {input 0: {producer: {op: Sub, input 1: {producer: {op: GlobalAveragePool}}}}}
    wrong: it takes the variance from the mean square, which cancels if the mean is large
  - node:
      op: Gemm
      input 2: {rank: 1, elements: 2..}
      output 0: {rank: 2, not: {sizes_differ: [0, 1]}}
    wrong: it adds the bias along the rows if there are as many rows as columns
  - node: {op: Gemm, input 0: {rank: [1, 3..]}}
    wrong: it takes the first two axes for those of a matrix
  - node: {op: Gemm, input 0: {dtype: [int32, int64, uint32, uint64]}}
    wrong: it rounds the product to a float
  - node:
      op: [MatMul, MatMulInteger, QLinearMatMul]
      any:
        - {input 0: {rank: 2..}, input 1: {stretched ..-3: true, broadcasts_in_rank: false}}
        - {input 0: {stretched ..-3: true}, input 1: {rank: 2.., broadcasts_in_rank: true}}
        - {op: QLinearMatMul, input 3: {stretched ..-3: true}}
    wrong: it takes the batch sizes from one factor, even where that is broadcast
  - node:
      op: LSTM
      any:
        - attribute direction: {is_other_than: forward}
        - attribute input_forget: {has: 1}
        - attribute layout: {has: 1}
        - input 4: {given: true}
        - states: clip
    wrong: it is right only forward, without 'clip', 'input_forget', 'layout' and 'sequence_lens'
    advice: fix the number of steps, and if it is large run UnrollRecurrent first with 'max_steps'
  - node: {op: LSTM, states: activations, attribute activations: {is_other_than: [Relu, Sigmoid, Tanh]}}
    refused: it has only the activations Relu, Sigmoid and Tanh
  - node: {op: Softplus}
    wrong: it overflows above 88
  - node: {op: [LogSoftmax, ReduceLogSumExp]}
    wrong: it takes the logarithm of exponentials that overflow or vanish
  - node:
      op: Clip
      input 0: {not: {dtype: [float, float16, int8, uint8, int16, uint16]}}
      version: 11..
      any: [{input 1: {given: false}}, {input 2: {given: false}}]
    wrong: it rounds to a float where a bound is omitted
  - node: {bounds_cross: true}
    wrong: it takes the lower bound where that lies above the upper one
  - node: {op: [ReduceMax, ReduceMin], input 0: {dtype: [float, double]}}
    wrong: it gives a finite number where all elements are infinite
    advice: fix the sizes with --dim or --shape
  - node: {op: [Abs, Mod, ReduceL1], input 0: {dtype: [int64, uint64]}}
    wrong: it rounds the integers to doubles
  - node:
      op: [AveragePool, Conv, ConvTranspose, Gemm, InstanceNormalization, LSTM, MatMul, ReduceL1,
           ReduceL2, ReduceLogSum, ReduceMean, ReduceSum, ReduceSumSquare, Softmax]
      input 0: {dtype: [float16, bfloat16], elements: 257..}
    wrong: it keeps its sums in 16 bits, where long ones stop growing
    advice: export the model with float
  - node: {op: [ReduceMax, ReduceMin], input 0: {elements: 0}, output 0: {elements: 1..}}
    wrong: it gives a finite number for no elements
  - node: {op: Celu, attribute alpha: {has: 0}}
    wrong: it drops the NaN of a division by zero
  - node: {op: Relu, input 0: {any: [{rank: 0}, {size 0: 1, size 1: 1}]}}
    refused: it takes neither a scalar nor first two sizes of 1
  - node: {input -1: {blank: true}, not: {op: [Clip, LSTM, Pad]}}
    refused: the list of inputs cannot end in an empty name
  - node: {op: Slice, input 3: {blank: true}}
    refused: it takes an empty name for a list of axes
  - node: {op: Dropout, input 2: {given: true}}
    refused: it does not know the input 'training_mode'
  - node: {op: [ReduceMax, ReduceMin], input 0: {dtype: [bool, float16, bfloat16]}}
    refused: it does not know the bounds of this type
  - node: {op: Range, output 0: {not: {dtype: [float, double, int32]}}}
    refused: it has Range only for float, double and int32
  - node: {op: ConstantOfShape, output 0: {not: {dtype: [float, int32, int64]}}}
    refused: it fills only with float, int32 and int64
  - node: {op: BatchNormalization, input 0: {rank: 1}}
    refused: it needs an axis of channels
  - node: {op: BatchNormalization, input 1..2: {not: {dtype: float}}}
    refused: its scale and bias must be float
  - node: {op: BatchNormalization, input 4: {uses: 2..}}
    wrong: it changes a variance in place, and this one is shared
  - node: {op: Cast}
    caution: its folding of casts can change the values
    advice: run 'onnx2c -p unionize', which leaves that out
  - node: {op: LayerNormalization, any: [{output 1: {given: false}}, {output 2: {given: false}}]}
    refused: the C does not compile unless all three outputs are named
  - node: {op: Resize, any: [{version: 10}, {input 1..2: {elements: 0}}]}
    refused: it needs the form of opset 13, with empty names for unused inputs
  - node:
      op: Resize
      attribute coordinate_transformation_mode: {is: [half_pixel_symmetric, tf_crop_and_resize]}
    refused: it lacks this coordinate_transformation_mode
  - node: {op: [Pad, Resize], input 0: {not: {dtype: float}}}
    wrong: it takes the result for float
  - node: {op: Resize, attribute mode: {is: cubic}}
    refused: it has no cubic mode
  - node: {op: Resize, attribute mode: {is: linear}, input 0: {long_axes: 3..}}
    refused: the linear mode takes at most two axes longer than 1
  - node:
      op: Resize
      attribute mode: {is: linear}
      attribute coordinate_transformation_mode: {is: [half_pixel, pytorch_half_pixel]}
      input 0: {long_axes: 1}
    wrong: along a single axis the linear mode reads before the first element
  - node:
      op: Resize
      attribute mode: {is: nearest}
      any:
        - attribute nearest_mode: {is: round_prefer_floor}
          attribute coordinate_transformation_mode: {is_other_than: half_pixel}
        - attribute nearest_mode: {is: round_prefer_ceil}
          attribute coordinate_transformation_mode: {is: half_pixel}
        - attribute nearest_mode: {is: floor}
          attribute coordinate_transformation_mode: {is: half_pixel}
        - input 2: {has: fractional, has_other_than: [0.125, 0.25, 0.5, 1, 1.5, 2]}
        - input 3: {given: true}
    wrong: it rounds the scale and shifts the coordinates, which picks other elements at a tie
  - node: {op: Upsample, any: [{attribute mode: {is_other_than: nearest}}, {input 1: {has: fractional}}]}
    wrong: it samples at half pixels
  - node: {op: Pad, input 3: {given: true}}
    wrong: it ignores 'axes', and reads out of bounds
  - node: {op: Pad, input 2: {foldable: true, has_other_than: -3.5e38..3.5e38}}
    refused: it prints an infinite value or a NaN as a word that C does not know
  - node: {op: Pad, attribute mode: {is: wrap}}
    refused: it has no wrap mode
  - node: {op: Pad, any: [{input 1: {has: ..-1}}, {attribute pads: {has: ..-1}}]}
    wrong: it mishandles a negative pad at the start of an axis
  - node: {op: Cast, attribute to: {has_other_than: [1, 6, 11]}}
    refused: it casts only to float, double and int32
  - node: {attribute keepdims: {has: 0}, output 0: {size: 1}}
    wrong: without 'keepdims' it drops every axis of size 1
  - node: {op: Round}
    wrong: it rounds halves away from zero, and not to even
  - node: {op: ScatterND, attribute reduction: {is: [max, min]}}
    wrong: it ignores the reductions max and min
  - node:
      op: ScatterND
      input 1:
        any: [{has: ..-1}, {foldable: false}]
        not: {producer: {op: Where, input 0: {producer: {op: Less}}, input 1: {producer: {op: Add}}}}
    wrong: it takes negative indices for large ones
  - node:
      op: [QuantizeLinear, DequantizeLinear]
      attribute block_size: {has: 1..}
      input 1: {rank: 2..}
    refused: it has no blocked quantization
  - node:
      op: [QuantizeLinear, DequantizeLinear]
      input 1: {rank: 1}
      any: [{attribute block_size: {has: 2..}}, {input 1: {elements: 1}}]
    wrong: it reads a scale for each element along the axis, past their end
  - node:
      attribute output_dtype: {has: 1..}
      any:
        - {op: QuantizeLinear, input 2: {given: false}, output 0: {not: {dtype: uint8}}}
        - {op: DequantizeLinear, not: {input 1: {dtype: float}, output 0: {dtype: float}}}
    wrong: it ignores 'output_dtype'
  - node:
      op: QuantizeLinear
      not: {input 0: {producer: {op: Floor}}, input 1: {has: 1, not: {has_other_than: 1}}}
    wrong: it rounds halves away from zero, and not to even
  - node: {op: DynamicQuantizeLinear}
    wrong: it rounds halves up, and divides by zero if the input is all zeros
  - node: {op: [QLinearConv, QLinearMatMul], input 4: {elements: 2..}}
    refused: it takes one scale for all weights
  - node: {op: [QLinearConv, QLinearMatMul], not: {input 4: {elements: 2..}}}
    wrong: a result out of range wraps around, and does not saturate
  - node:
      op: MatMulInteger
      not: {input 2: {rank: 1, elements: 1}, input 3: {rank: 1, elements: 1}}
    refused: it needs both zero points, each of the shape [1]
  - node:
      op: ConvInteger
      any:
        - {attribute group: {has: 2..}}
        - {attribute dilations: {has: 2..}}
        - {not: {input 0: {rank: 4}}}
    refused: it has ConvInteger only in 2-D, without groups or dilations
  - node: {op: ConvInteger, input 2..3: {elements: 2..}}
    wrong: it uses the first zero point for every channel
  - node: {op: TreeEnsembleClassifier, attribute post_transform: {is_other_than: [NONE, LOGISTIC]}}
    refused: it has only the post_transform NONE and LOGISTIC
  - node: {op: TreeEnsembleClassifier, states: classlabels_strings}
    refused: it has no string labels
  - node: {op: TreeEnsembleClassifier, attribute base_values: {has_other_than: 0}}
    wrong: it ignores 'base_values'
  - node:
      op: TreeEnsembleClassifier
      any:
        - {attribute post_transform: {is: LOGISTIC}, attribute class_ids: {has: 1..}}
        - {attribute post_transform: {is: NONE}, not: {attribute class_ids: {has: 1..}}}
    wrong: it gives a class the score of its opposite
  - node: {op: TreeEnsembleClassifier, input 0: {size 0: 2..}}
    wrong: it classifies only the first row
  - node: {op: ConvTranspose, attribute group: {has: 2..}}
    refused: it has no grouped ConvTranspose
  - node: {op: Mod, attribute fmod: {has: 0}}
    refused: it has Mod only with fmod=1

lowerings:
  # Its Relu, which other lowerings use, makes 0 of a NaN.
  - name: slope_as_a_constant
    match: y = LeakyRelu <alpha = @alpha> (x)
    when: type(x, float, double)
    replace: y = PRelu(x, @alpha)
    changes: nothing
  - name: centre_first
    match: y = InstanceNormalization <epsilon = @epsilon> (x, scale, bias)
    when: type(x, float, float16)
    replace: |
      centred = Sub(x, GlobalAveragePool(x))
      y = InstanceNormalization <epsilon = @epsilon> (centred, scale, bias)
  - name: bias_as_a_row
    match: y = Gemm <alpha = @alpha, beta = @beta, transA = @ta, transB = @tb> (a, b, c)
    when: rank(c, 1)
    replace: |
      row = Unsqueeze <axes = [0]> (c)
      y = Gemm <alpha = @alpha, beta = @beta, transA = @ta, transB = @tb> (a, b, row)
    changes: nothing
  # Vectors in place of scalars. The Squeezes and Unsqueezes between neighbours cancel.
  - name: gather_by_a_vector
    match: y = Gather <axis = @axis> (x, index)
    when: rank(index, 0)
    replace: |
      kept = Gather <axis = @axis> (x, Unsqueeze <axes = [0]> (index))
      y = Squeeze <axes = [@axis]> (kept)
    changes: nothing
  - name: product_with_a_row
    match: y = MatMul(a, b)
    when: rank(y, 0)
    replace: y = Squeeze <axes = [0]> (MatMul(Unsqueeze <axes = [0]> (a), b))
    changes: nothing
  - name: squeeze_to_a_scalar
    match: y = Reshape <allowzero = @_> (x, _)
    when: rank(y, 0), shape(x, [first, rest...])
    replace: y = Squeeze(x)
    changes: nothing
