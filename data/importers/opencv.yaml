# cv::dnn::readNetFromONNX, with the default backend on a CPU.
version: 4.14
# From here on a reduction has its axes as an input, which keeps it out of OpenCV's loose patterns.
best_opsets: 18..

operators:
  ai.onnx:
    [Abs, Acos, Acosh, Add, ArgMax, ArgMin, Asin, Asinh, Atan, Atanh, AveragePool,
     BatchNormalization, Cast, Ceil, Celu, Clip, Concat, Constant, ConstantOfShape, Conv,
     ConvTranspose, Cos, Cosh, CumSum, DepthToSpace, DequantizeLinear, Div, Dropout,
     DynamicQuantizeLinear, Einsum, Elu, Equal, Erf, Exp, Expand, Flatten, Floor, Gather,
     GatherElements, Gelu, Gemm, GlobalAveragePool, GlobalMaxPool, Greater, GreaterOrEqual,
     GroupNormalization, GRU, HardSigmoid, HardSwish, Identity, InstanceNormalization,
     LayerNormalization, LeakyRelu, Less, LessOrEqual, Log, LogSoftmax, LRN, LSTM, MatMul, Max,
     MaxPool, Mean, Min, Mish, Mod, Mul, Neg, Not, Pad, Pow, PRelu, QLinearConv, QLinearMatMul,
     QuantizeLinear, RandomNormalLike, Range, Reciprocal, ReduceL1, ReduceL2, ReduceLogSum,
     ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum, ReduceSumSquare,
     Relu, Reshape, Resize, Round, Scatter, ScatterElements, ScatterND, Selu, Shape, Shrink,
     Sigmoid, Sign, Sin, Sinh, Slice, Softmax, Softplus, Softsign, SpaceToDepth, Split, Sqrt,
     Squeeze, Sub, Sum, Swish, Tan, Tanh, ThresholdedRelu, Tile, TopK, Transpose, Unsqueeze,
     Upsample, Where]

rules:
  # The interface
  - model: {inputs: 0}
    refused: it needs an input
  - value:
      source: input
      is_input: true
      is_output: false
      not: {reader: {not: {op: Shape}}}
      declared_shape: [fixed, named, unnamed, unranked]
    refused: an input that nothing reads cannot be set
  - value:
      source: input
      is_input: true
      dtype: [bool, uint32, string, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2,
              float8e5m2fnuz]
      # It is the declaration that is at fault, and no node.
      declared_shape: [fixed, named, unnamed, unranked]
    refused: its Python module takes no input of this type
    advice: pass the input as float32 numbers
  - value: {is_output: true, foldable: true}
    refused: it cannot return a constant
  - value:
      any: [{is_output: true}, {source: input, is_input: true}]
      declared_shape: unranked
    refused: it needs the rank of each input and output
  - value: {kind: [sequence, map, optional, sparse_tensor]}
    refused: it has only tensors
  - value: {elements: 0, any: [{source: [input, computed]}, {reader: {op: Concat}}]}
    refused: it has no empty tensors

  # Constants
  - value: {storage: [external, sparse]}
    refused: it reads neither external nor sparse data
  - value:
      storage: [raw, typed]
      elements: 1..
      not: {dtype: [float, float16, double, int8, uint8, int32, int64]}
    refused: it cannot read a constant of this type
  - value:
      storage: [raw, typed]
      dtype: uint8
      reader: {not: {op: [DequantizeLinear, QLinearConv, QLinearMatMul, QuantizeLinear]}}
    wrong: it takes 128 from each element of a uint8 constant
  - value:
      storage: [raw, typed]
      uses: 2..
      any:
        - reader: {op: [Concat, GatherElements]}
        - reader 0: {op: MatMul}
    refused: it makes a layer of this constant for each reader, all with one name
  - value:
      storage: [raw, typed]
      all:
        - reader:
            op: [Add, Div, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, Max, Mean, Min, Mod,
                 Mul, Pow, Sub, Sum, Where]
        - reader:
            op: [Conv, CumSum, Gather, Gemm, GroupNormalization, InstanceNormalization,
                 LayerNormalization, MatMul, Pad, PRelu, Reshape, ScatterElements, ScatterND]
    wrong: once arithmetic has read a constant, other nodes get it as a computed row
  - node: {op: Constant, lacks: value}
    refused: it knows only the attribute 'value'
  - node:
      input 0: {foldable: true}
      not:
        any:
          - input: {given: true, foldable: false}
          - op: [Cast, Concat, ConstantOfShape, DequantizeLinear, Expand, Flatten, Gather, Identity,
                 QuantizeLinear, Range, Reshape, Shape, Slice, Squeeze, Tile, Transpose, Unsqueeze]
    refused: it computes few operators on constants alone
  - node:
      any:
        - op: [BatchNormalization, Clip, ConvTranspose, DequantizeLinear, Expand, GRU, Pad, PRelu,
               QLinearConv, QLinearMatMul, QuantizeLinear, Reshape, Resize, Slice, Split, Squeeze,
               Tile, TopK, Unsqueeze]
          input 1..: {given: true, foldable: false}
        - {op: [ConstantOfShape, Range], input: {given: true, foldable: false}}
        - op: LSTM
          any:
            - {input 1..4: {given: true, foldable: false}}
            - {input 7: {given: true, foldable: false}}
    refused: its parameters must be constants
  - node:
      op: [ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin,
           ReduceProd, ReduceSum, ReduceSumSquare]
      input 1: {given: true, foldable: false}
    wrong: it ignores axes that are not constant
  - node:
      op: Upsample
      any: [{input 1: {given: true, foldable: false}}, {not: {input 0: {rank: 4}}}]
    refused: it needs an image and constant scales
  - node:
      any:
        - {op: Conv, input 1: {given: true, foldable: false}, input 2: {foldable: true}}
        - {op: Conv, input 1: {foldable: true}, input 2: {given: true, foldable: false}}
        - {op: Conv, input 0: {foldable: true}}
    wrong: it mixes up the inputs unless weights and bias are both constant or both computed
  - node:
      op: [Conv, ConvTranspose, Gemm, Slice, Split, Squeeze]
      input: {blank: true}
    refused: it counts an empty name as an input
  - node: {states: axes, attribute axes: {count: 0}}
    refused: it cannot read an empty list

  # Whatever it computes is a float.
  - value: {foldable: false, dtype: [double, int32, int64, uint32, uint64], uses: 1..}
    caution: it computes in float, so integers are exact only up to 16777216
  - node:
      op: [Add, Div, Equal, Mod, Mul, Sub]
      input: {dtype: [int8, int16, int32, int64, uint8, uint16, uint32, uint64],
              has: [16777217.., ..-16777217]}
    wrong: it rounds this integer to a float
  - node:
      op: Cast
      input 0: {foldable: false, whole: false}
      output 0: {dtype: [int8, int16, int32, int64, uint8, uint16, uint32, uint64]}
    wrong: it ignores a Cast, so the fraction stays
  - node:
      op: Cast
      output 0: {dtype: bool}
      input 0: {any: [{foldable: false}, {has_other_than: [0, 1]}], not: {dtype: bool}}
    wrong: it ignores a Cast, so the number stays
  - node:
      op: Div
      output 0: {dtype: [int8, int16, int32, int64, uint8, uint16, uint32, uint64], foldable: false}
      not: {input 0: {producer: {op: Sub, input 1: {producer: {op: Mod}}}}}
    wrong: it divides integers as floats
  - node:
      op: [ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMean]
      input 0: {dtype: [int8, int16, int32, int64, uint8, uint16, uint32, uint64]}
    wrong: it keeps the fraction of the result
  - node:
      op: Pow
      output 0: {dtype: [int32, int64]}
      input 1: {any: [{has: ..-1}, {whole: false}]}
    wrong: it keeps the fraction of the result
  - node:
      any:
        - {op: [Add, Mul, Neg, Sub], output 0: {dtype: [int8, uint8]}}
        - {op: Sub, output 0: {dtype: [uint16, uint32, uint64]}}
        - op: Cast
          output 0: {dtype: [int8, uint8], foldable: false}
          input 0:
            dtype: [int8, int16, int32, int64, uint8, uint16, uint32, uint64]
            not: {producer: {any: [{op: [Clip, Mod]}, {op: Sub, input 0: {producer: {op: Mod}}}]}}
    wrong: a result out of range does not wrap around
  - node:
      any:
        - op: [Clip, Gemm, MatMul, PRelu]
          input 1..:
            foldable: true
            dtype: [int8, int16, int32, int64, uint8, uint16, uint32, uint64]
        - op: Pad
          input 2:
            dtype: [int8, int16, int32, int64, uint8, uint16, uint32, uint64]
            has_other_than: 0
        - {op: Pad, input 2: {dtype: [bool, int8, uint8]}}
    wrong: it takes the bits of a constant integer for those of a float

  # It has no rank below 2: a computed vector is a column, and a constant one mostly a row.
  - node:
      op: [Add, Div, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, Max, Mean, Min, Mod, Mul,
           Pow, Sub, Sum, Where]
      input: {foldable: false, rank: 1, not: {elements: 1}}
      any: [{output 0: {rank: 2..}}, {input: {not: {source: input}}}]
    wrong: it broadcasts a computed vector as a column
  - node:
      op: Expand
      input 0: {foldable: false}
      any: [{input 0: {rank: 1}}, {output 0: {rank: 1, not: {elements: 1}}}]
    wrong: it broadcasts a computed vector as a column
  - node:
      input 0: {rank: 1}
      any:
        - op: [ArgMax, ArgMin, Gather, Softmax, TopK]
          attribute axis: {has: -1}
        - {op: CumSum, input 1: {any: [{has: -1}, {given: true, foldable: false}]}}
        - op: [ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin,
               ReduceProd, ReduceSum, ReduceSumSquare]
          any: [{attribute axes: {has: -1}}, {input 1: {has: -1}}]
        - op: PRelu
    wrong: it takes a vector for a column, whose last axis has one element
  - node:
      op: [Abs, Acos, Acosh, ArgMax, ArgMin, Asin, Asinh, Atan, Atanh, Ceil, Celu, Clip, Cos, Cosh,
           CumSum, Elu, Erf, Exp, Flatten, Floor, Gather, Gelu, HardSigmoid, HardSwish, LeakyRelu,
           Log, Mish, Neg, Not, Pad, PRelu, QuantizeLinear, Reciprocal, ReduceL1, ReduceL2,
           ReduceLogSum, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum, ReduceSumSquare,
           Relu, Round, Selu, Shrink, Sigmoid, Sign, Sin, Sinh, Slice, Softmax, Softplus, Softsign,
           Split, Sqrt, Squeeze, Swish, Tan, Tanh, ThresholdedRelu, TopK, Transpose, Unsqueeze]
      input 0: {source: computed, foldable: false, rank: ..1}
      not: {op: ReduceSum, inputs: 1, lacks: axes}
    wrong: what it computes with fewer than two axes has a shape that only some layers take
  - node:
      op: [Concat, GatherElements, Scatter, ScatterElements, Tile]
      output 0: {rank: 1, foldable: false}
    refused: it gives some vectors one axis and others two
  - node:
      op: Gather
      output 0: {foldable: false, reader: {outputs: 1..}}
      any: [{input 0: {rank: 1}}, {input 1: {foldable: false, rank: ..1}}]
    wrong: it adds axes to the result if the data or computed indices have fewer than two
  - node:
      op: [Flatten, Squeeze, Unsqueeze]
      input 0: {source: input, rank: 1}
      output 0: {reader: {outputs: 1..}}
    wrong: it may add an axis to a vector
  - node:
      op: [Flatten, Reshape, Squeeze, Transpose, Unsqueeze]
      any: [{input 0: {rank: 0, foldable: false}}, {output 0: {rank: 0, foldable: false}}]
    refused: it has no shape without axes
  - node: {op: [ArgMax, ArgMin], input 0: {source: computed}, output 0: {rank: ..1}}
    wrong: it may leave a result with fewer than two axes unwritten
  - node: {op: Gather, input 0: {source: computed, foldable: false, rank: 2, size 0: 1}}
    refused: it may take a row for longer than it is
  - node: {op: MatMul, input: {rank: 1}}
    wrong: it takes a vector for a column
  - node:
      op: ScatterND
      input: {rank: ..1}
      not:
        input 0: {rank: 1, source: input}
        input 1: {rank: 2}
        input 2: {source: input, rank: 1}
    refused: it gives some vectors one axis and others two
  - node: {op: Gemm, input 2: {foldable: false, any: [{rank: ..1}, {stretched: true}]}}
    wrong: it does not broadcast a computed bias, and reads past its end

  # Sizes
  - node: {op: Shape, input 0: {shape: [named, unnamed, unranked]}}
    wrong: it takes the sizes when it reads the model, and 1 for an open batch size
    advice: fix the sizes with --dim or --shape
  - node: {op: Shape, any: [{attribute start: {has_other_than: 0}}, {states: end}]}
    wrong: it ignores 'start' and 'end'
  - node:
      op: [Einsum, GRU, LSTM, Squeeze, Unsqueeze]
      input 0: {shape: [named, unnamed, unranked]}
    refused: it builds in the sizes that it finds when it reads the model
    advice: fix the sizes with --dim or --shape
  - node: {op: Reshape, attribute allowzero: {has: 1}, input 1: {has: 0}}
    refused: it ignores 'allowzero'
  - node:
      op: Unsqueeze
      input 0: {foldable: false}
      any: [{input 1: {elements: 2..}}, {attribute axes: {count: 2..}}]
    refused: it adds only one axis

  # It fuses these patterns without looking at all their parts.
  - node: {op: Add, input: {producer: {op: Exp}}, output 0: {reader: {op: Log}}}
    wrong: it takes Log(Exp(x) + y) for Softplus(x), whatever y is
  - node:
      op: Add
      all:
        - input: {foldable: true}
        - input:
            producer: {op: MatMul, input 1: {foldable: true}}
            any: [{broadcasts_in_rank: true}, {stretched: true}, {is_output: true}]
    wrong: it takes the constant for a bias of the MatMul, whose own result is then gone
  - node:
      op: Add
      all:
        - input: {producer: {op: [BatchNormalization, Conv]}}
        - input: {producer: {op: Concat}, uses: 1}
    wrong: it has each part of the Concat written over the whole result of the Conv
  - node:
      op: HardSigmoid
      states: beta
      attribute alpha: {has: 0.16666..0.16667}
      attribute beta: {has: 0.5}
      output 0: {reader: {op: Mul}}
    wrong: it takes y * HardSigmoid(x) for HardSwish(x), whatever y is
  - node:
      op: Add
      input: {producer: {op: [Erf, Tanh]}}
      output 0: {reader: {op: Mul, input: {foldable: true}, output 0: {reader: {op: Mul}}}}
    refused: it takes this for a Gelu with its factors in another order, and crashes
  - node: {op: Div, output 0: {reader: {op: Elu, output 0: {reader: {op: Mul}}}}}
    refused: it takes this for Celu, and crashes
  - node:
      op: Div
      input 1:
        producer:
          inputs: 1
          any: [{op: ReduceL2}, {op: ReduceSum, input 0: {producer: {op: Exp}}}]
          not: {attribute axes: {count: 1}, attribute keepdims: {has: 1}, input 0: {uses: 2..}}
    wrong: it takes this for a normalization along one axis
  - node:
      op: ReduceMax
      inputs: 1
      output 0:
        reader: {op: Sub, output 0: {reader: {op: Exp, output 0: {reader: {op: ReduceSum}}}}}
    wrong: it takes this for the start of a Softmax, whatever axes are summed
  - node:
      op: Concat
      input: {source: input, uses: 1}
      not: {input: {source: computed, foldable: false}}
      model: {inputs: 1}
    wrong: it skips a Concat by having each part written into the result, which no layer does for an
      input

  # Operators
  - node:
      op: [ReduceL1, ReduceL2, ReduceLogSum, ReduceMax, ReduceMean, ReduceMin, ReduceProd,
           ReduceSum, ReduceSumSquare]
      any:
        - unsorted_axes: true
        - input 1: {any: [{elements: 3..}, {elements: 2, one_for_each_axis: true}]}
        - attribute axes: {count: 3..}
        - {attribute axes: {count: 2}, input 0: {rank: 2}}
    wrong: it is right for one or two listed axes in rising order, and only if another axis stays
  - node: {op: [Scatter, ScatterElements], attribute axis: {has: ..-1}}
    wrong: it mishandles a negative axis
  - node: {op: GatherElements, resizes_other_axes: true}
    refused: the indices must be as large as the data on all other axes
  - node: {op: MatMul, input 1: {foldable: true, rank: 3..}, input: {stretched ..-3: true}}
    wrong: it mishandles a constant factor if a batch is broadcast
  - node: {op: Expand, output 0: {size -1: 1, elements: 2.., rank: 2..}}
    refused: it cannot broadcast if the last axis has one element
  - node: {op: Expand, input 1: {elements: 0}}
    refused: it has no shape without axes
  - node: {op: Clip, input 1: {foldable: true}, input 2: {foldable: true}, bounds_cross: true}
    refused: the lower bound must not lie above the upper one
  - node: {op: Celu, attribute alpha: {has: 0}}
    wrong: it drops the NaN of a division by zero
  - node: {op: Shrink, attribute lambd: {has: ..-1e-45}}
    wrong: it tests the two bounds in the other order
  - node: {op: [Add, Div, Equal, Greater, Less, Mul, Pow, Sub], states: axis}
    wrong: it ignores the 'axis' of opsets before 7
  - node: {op: Gelu, attribute approximate: {is: tanh}}
    wrong: it ignores 'approximate'
  - node: {op: Swish, attribute alpha: {has_other_than: 1}}
    wrong: it ignores 'alpha'
  - node: {op: Softplus, not: {input 0: {producer: {op: Neg, input 0: {producer: {op: Abs}}}}}}
    wrong: it overflows above 88
  - node: {op: [LogSoftmax, ReduceLogSumExp]}
    wrong: it takes the logarithm of exponentials that overflow or vanish
  - node:
      op: [ReduceL1, ReduceL2, ReduceLogSum, ReduceSumSquare]
      any: [{not: {input 0: {resized: true}}, attribute keepdims: {has: 1}},
            {input 0: {size: 1}, attribute keepdims: {has: 0}},
            {attribute noop_with_empty_axes: {has: 1}}]
    wrong: it copies its input if each reduced axis has one element
  - node: {op: Softmax, version: ..12, not: {attribute axis: {last_axis: true}}}
    wrong: it normalizes along one axis, and not over all from that one on
  - node: {op: Dropout, input 2: {any: [{has: 1}, {given: true, foldable: false}]}}
    wrong: it drops nothing
  - node: {op: Dropout, any: [{input 1..: {given: true}}, {output 1: {given: true}}]}
    refused: it knows only a Dropout with one input and one output
  - node:
      output 1..: {uses: 1..}
      any:
        - op: [BatchNormalization, Dropout]
        - op: MaxPool
          not: {input 0: {rank: 4, size 0: 1, size 1: 1}, attribute storage_order: {has: 0}}
    wrong: it computes only the first output as ONNX does
  - node: {op: BatchNormalization, attribute training_mode: {has: 1}}
    wrong: it ignores 'training_mode'
  - node: {op: [GroupNormalization, InstanceNormalization, LayerNormalization]}
    wrong: it takes the variance from the mean square, which cancels if the mean is large
  - node:
      op: PRelu
      input 1: {elements: 2..}
      not:
        any:
          - {input 0: {rank: 4}, input 1: {rank: 3..4, long_axes: 1, size -3: 2..}}
          - {input 0: {rank: 2}, input 1: {long_axes: 1, size -1: 2..}}
    wrong: it takes the slopes for those of the channels
  - node: {op: TopK, attribute sorted: {has: 0}}
    refused: it needs 'sorted'
  - node: {op: Split, input 0: {foldable: true}}
    refused: it cannot split a constant
  - node: {op: Split, states: num_outputs, input 1: {given: false}}
    refused: without their sizes it makes only equal parts
  - node: {op: Slice, input 4: {has: ..-1}}
    wrong: it mishandles a negative step
  - node: {op: Pad, input 3: {given: true}}
    wrong: it ignores the pads if there are 'axes'
  - node: {op: Pad, any: [{input 1: {has: ..-1}}, {attribute pads: {has: ..-1}}]}
    refused: it has no negative pads
  - node:
      op: Pad
      attribute mode: {is_other_than: constant}
      any:
        - {attribute mode: {is: wrap}}
        - {not: {input 0: {rank: 4}}}
        - {input 0: {resized ..1: true}}
    refused: it has only 'edge' and 'reflect', on the height and width of an image
  - node: {op: Einsum, any: [{input: {rank: ..1}}, {output 0: {rank: 0}}, {inputs: 3..}]}
    refused: it fails on most equations with a vector, a scalar or three operands

  # Windows
  - node:
      op: [AveragePool, Conv, ConvTranspose, MaxPool, QLinearConv]
      attribute auto_pad: {is: SAME_LOWER}
    wrong: it takes SAME_LOWER for SAME_UPPER
  - node: {op: [AveragePool, MaxPool], attribute dilations: {has: 2..}}
    wrong: it ignores the 'dilations' of a pool
  - node: {op: [AveragePool, Conv, MaxPool], input 0: {rank: 3}, attribute pads: {symmetric: false}}
    wrong: along a single axis it uses the first pad for both ends
  - node:
      op: AveragePool
      all:
        - any: [{attribute pads: {has: 1..}}, {attribute auto_pad: {is: SAME_UPPER}}]
        - any:
            - {attribute count_include_pad: {has: 0}, model: {producer_name: pytorch}}
            - {attribute count_include_pad: {has: 1}, not: {model: {producer_name: pytorch}}}
    wrong: it counts the padding if the model's producer is PyTorch, whatever 'count_include_pad'
      says
  - node: {op: [AveragePool, Conv, GlobalAveragePool, GlobalMaxPool, MaxPool], input 0: {rank: 6..}}
    refused: it has windows over at most three axes
  - node: {op: [GlobalAveragePool, GlobalMaxPool], input 0: {rank: 5}}
    refused: it has no global pool in 3-D
  - node:
      op: [AveragePool, MaxPool]
      attribute ceil_mode: {has: 1}
      any:
        - window_behind_image: true
        - attribute auto_pad: {is_other_than: NOTSET}
        - attribute pads: {has: 1..}
    wrong: it has a rule of its own for the last window of 'ceil_mode'
  - node: {op: Conv, lacks: kernel_shape, input 1: {foldable: false}}
    refused: it needs 'kernel_shape' if the weights are computed
  - node:
      op: Conv
      attribute group: {has: 2..}
      input 1: {size 1: 1, size -1: 3}
      all:
        - any: [{attribute pads: {has: 1..}}, {attribute auto_pad: {is: SAME_UPPER}}]
        - any:
            - input 0: {size 2..: 1}
            - attribute pads: {has: 2.., symmetric: false}
            - {attribute dilations: {has: 2..}, attribute pads: {has: 1}}
    wrong: a depthwise Conv of size 3 is right only if at most one tap of each axis is in the
      padding
  - node:
      op: ConvTranspose
      any: [{not: {input 0: {rank: 4}}}, {attribute pads: {symmetric: false}}]
    refused: it has ConvTranspose only in 2-D, with equal pads at both ends
  - node:
      op: ConvTranspose
      any:
        - {attribute dilations: {has: 2..}}
        - {states: output_shape}
        - {attribute auto_pad: {is: SAME_UPPER}}
    wrong: it mishandles 'dilations', 'output_shape' and 'auto_pad'
  - node: {op: LRN, any: [{attribute size: {has: even}}, {not: {input 0: {rank: 4}}}]}
    refused: it needs an image and an odd size
  - node:
      op: Resize
      any:
        - {not: {input 0: {rank: 4}}}
        - {lacks: mode}
        - {attribute mode: {is: cubic}}
        - {attribute coordinate_transformation_mode: {is: tf_crop_and_resize}}
    refused: it needs an image, and a stated mode that is nearest or linear
  - node:
      op: Resize
      any:
        - input 0: {resized ..1: true}
        - states: axes
        - attribute antialias: {has: 1}
        - attribute keep_aspect_ratio_policy: {is_other_than: stretch}
        - scales_unevenly: true
    wrong: it only stretches the height and width to the whole of the result
  - node:
      op: Resize
      attribute mode: {is: linear}
      not:
        states: coordinate_transformation_mode
        any:
          - attribute coordinate_transformation_mode: {is: [align_corners, asymmetric, half_pixel]}
          - attribute coordinate_transformation_mode: {is: pytorch_half_pixel}
            not: {output 0: {size 2..: 1}}
    wrong: it lacks this coordinate_transformation_mode, or needs it stated
  - node:
      op: Resize
      version: 11..
      attribute mode: {is: nearest}
      any:
        - input 3: {given: true}
        - input 2: {has: fractional}
        - not:
            any:
              - attribute coordinate_transformation_mode: {is: [asymmetric, tf_half_pixel_for_nn]}
                attribute nearest_mode: {is: floor}
              - attribute coordinate_transformation_mode: {is: [half_pixel, pytorch_half_pixel]}
                attribute nearest_mode: {is: [round_prefer_ceil, round_prefer_floor]}
    wrong: it ignores 'nearest_mode', and is certain to be right only where it repeats elements
  - node:
      op: Upsample
      any:
        - {attribute mode: {is_other_than: nearest}}
        - {input 1: {has: fractional}}
        - {attribute scales: {has: fractional}}
        - {input 0: {resized ..1: true}}
    wrong: it is right only where it repeats the pixels of an image

  # Recurrent layers
  - node:
      op: LSTM
      any:
        - {attribute direction: {is: reverse}, output 1: {uses: 1..}}
        - attribute input_forget: {has: 1}
        - attribute layout: {has: 1}
        - states: [activation_alpha, activation_beta, clip]
        - attribute activations: {is_other_than: [Sigmoid, Tanh]}
        - input 4: {given: true}
        - input 7: {given: true}
        - input 5..6: {given: true, foldable: false}
          any:
            - {input 5: {not: {foldable: false}}}
            - {input 6: {not: {foldable: false}}}
            - {input 5: {given: false}}
            - {input 6: {given: false}}
    wrong: it is right only for a plain LSTM, with both or neither of its initial states computed
  - node:
      op: GRU
      any:
        - {not: {inputs: 6}}
        - {input 3: {given: false}}
        - {input 5: {given: false}}
        - {states: activations}
        - {output 1: {uses: 1..}}
    refused: it needs a bias and an initial state, and gives no last state
  - node:
      op: GRU
      any:
        - attribute direction: {is_other_than: forward}
        - attribute linear_before_reset: {has: 0}
        - attribute layout: {has: 1}
        - states: clip
        - input 4: {given: true}
    wrong: it is right only for a plain forward GRU with 'linear_before_reset'

  # Quantized values are int8 to it, apart from all others.
  - node:
      op: [QLinearConv, QLinearMatMul, QuantizeLinear]
      output 0:
        any:
          - {is_output: true, dtype: uint8}
          - reader: {not: {op: [DequantizeLinear, QLinearConv, QLinearMatMul]}}
          - not: {dtype: [int8, uint8]}
    wrong: it keeps quantized values as int8, which only the quantized operators read rightly
  - node:
      op: [DequantizeLinear, QLinearConv, QLinearMatMul]
      input 0:
        foldable: false
        not: {producer: {op: [QLinearConv, QLinearMatMul, QuantizeLinear]}}
    wrong: it takes integers for quantized values only if a quantized operator makes them
  - node:
      any:
        - {op: QuantizeLinear, input 2: {given: false}}
        - {op: DequantizeLinear, input 2: {given: false}, input 0: {dtype: uint8}}
    wrong: without a zero point it takes uint8 for int8
  - node:
      op: [DequantizeLinear, QuantizeLinear]
      any:
        - {attribute block_size: {has: 1..}}
        - {input 0: {foldable: false, rank: 1}, input 1: {elements: 2..}}
    wrong: it has no blocks, and takes a vector for a column
  - node: {op: DequantizeLinear, input 0: {not: {dtype: [int8, uint8]}}}
    wrong: it dequantizes only bytes
  - node:
      op: [QLinearConv, QLinearMatMul]
      input 5: {any: [{dtype: int8, has_other_than: 0}, {dtype: uint8, has_other_than: 128}]}
    wrong: it ignores the zero point of the weights
  - node: {op: DynamicQuantizeLinear}
    wrong: it gives the codes as int8, and the bytes of the scale
  - node: {op: QLinearMatMul, input 3: {not: {rank: 2}}}
    refused: the weights must be a matrix

lowerings:
  # Most of the patterns that it fuses wrongly have an Add.
  - {name: add_as_sum, match: "y = Add(a, b)", replace: "y = Sum(a, b)", changes: nothing}
  # An Identity is a layer, which can write into the result of the Concat.
  - name: copy_first_part
    match: y = Concat <axis = @axis> (a, b)
    when: constant(b)
    replace: y = Concat <axis = @axis> (Identity(a), b)
    changes: nothing
  - name: copy_second_part
    match: y = Concat <axis = @axis> (a, b)
    when: constant(a)
    replace: y = Concat <axis = @axis> (a, Identity(b))
    changes: nothing
  - name: whole_part
    match: y = Cast <to = @to> (x)
    when: type(x, float, float16, double), integers(y)
    replace: y = Cast <to = @to> (Mul(Sign(x), Floor(Abs(x))))
    changes: nothing
  - name: exact_division
    match: y = Div(a, b)
    when: type(a, int8, int16, int32, int64, uint8, uint16, uint32, uint64)
    replace: y = Div(Sub(a, Mod <fmod = 1> (a, b)), b)
    changes: nothing
  - name: wrap_to_uint8
    match: y = Cast <to = 2> (x)
    when: type(x, int8, int16, int32, uint8, uint16)
    replace: y = Cast <to = 2> (Mod(Cast <to = 6> (x), 256))
    changes: nothing
  - name: wrap_to_int8
    match: y = Cast <to = 3> (x)
    when: type(x, int8, int16, int32, uint8, uint16)
    replace: y = Cast <to = 3> (Sub(Mod(Add(Cast <to = 6> (x), 128), 256), 128))
    changes: nothing
