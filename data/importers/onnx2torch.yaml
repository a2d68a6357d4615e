version: 1.5.15
best_opsets: 13..17

operators:
  ai.onnx:
    [Abs, Acos, Add, And, ArgMax, ArgMin, Asin, Atan, AveragePool, BatchNormalization, Cast, Ceil,
     Celu, Clip, Concat, Constant, ConstantOfShape, Conv, ConvTranspose, Cos, CumSum, DepthToSpace,
     Div, Dropout, Einsum, Elu, Equal, Erf, Exp, Expand, EyeLike, Flatten, Floor, Gather,
     GatherElements, GatherND, Gemm, GlobalAveragePool, Greater, GreaterOrEqual, HardSigmoid,
     HardSwish, Identity, InstanceNormalization, IsInf, IsNaN, LayerNormalization, LeakyRelu, Less,
     LessOrEqual, Log, LogSoftmax, LRN, MatMul, Max, MaxPool, Mean, Min, Mod, Mul, Neg,
     NonMaxSuppression, NonZero, Not, Or, Pad, Pow, PRelu, Range, Reciprocal, ReduceL1, ReduceL2,
     ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum,
     ReduceSumSquare, Relu, Reshape, Resize, RoiAlign, Round, ScatterND, Selu, Shape, Sigmoid, Sign,
     Sin, Slice, Softmax, Softplus, Softsign, Split, Sqrt, Squeeze, Sub, Sum, Tan, Tanh, Tile, TopK,
     Transpose, Unsqueeze, Where, Xor]

rules:
  # The file
  - model: {any: [{ir_version: ..2}, {quirk: [no_opset_import, spelled_domain, unsorted]}]}
    refused: it needs sorted nodes, IR version 3, and an opset_import for the domain ""
  - value: {storage: sparse}
    refused: it reads no sparse data
  - node: {version: 18.., not: {op: Squeeze, version: 21}}
    refused: it knows the operators only as they were up to opset 17
  - node:
      any:
        - {op: [GreaterOrEqual, LessOrEqual], version: 16}
        - {op: [IsNaN, NonZero], version: 9}
        - {op: [BatchNormalization, Cast, Dropout, Gemm], version: ..7}
        - {op: [Max, Mean, Min, PRelu, Sum], version: ..6}
        - op: [Abs, ArgMax, ArgMin, AveragePool, Ceil, Clip, Concat, Constant, DepthToSpace, Elu, Equal,
               Exp, Flatten, Floor, Greater, Less, Log, MaxPool, Pad, Relu, Reshape, Selu, Slice, Split,
               Tanh, Tile, TopK]
          version: 1
    refused: it lacks this version of the operator

  # Outputs
  - value: {returned: [input, initializer]}
    refused: it returns only what a node makes
  - value: {returned: twice}
    wrong: it returns an output only once, so the later ones move up
  - value: {returned: with_siblings}
    wrong: it returns all results of a node in place of one
  - node: {op: [Dropout, LayerNormalization, MaxPool], outputs: 2..}
    wrong: it computes only the first result, and takes its rows for the others
  - node: {any: [{op: BatchNormalization, outputs: 2..}, {op: Split, outputs: 1}]}
    refused: it cannot give this number of results

  # Types
  - node:
      op: Cast
      attribute to: {has_other_than: [1, 2, 3, 5, 6, 7, 9, 10, 11]}
    refused: it cannot cast to this type
  - value:
      dtype: [string, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int4, uint4]
    refused: it makes no tensor of this type
  - node:
      op: [Abs, Add, ArgMax, ArgMin, Clip, CumSum, Div, Gemm, Greater, GreaterOrEqual, Less, LessOrEqual,
           MatMul, Max, Min, Mod, Pow, PRelu, ReduceMax, ReduceMin, ReduceProd, Sign, Sub, TopK]
      input: {dtype: [uint16, uint32, uint64]}
    refused: PyTorch computes little with unsigned integers of more than 8 bits
  - node: {op: [PRelu, ReduceL1, ReduceL2, ReduceMean], input 0: {dtype: [int8, int16, int32, int64, uint8]}}
    refused: it takes only floats
  - node:
      input 0: {dtype: [int8, int16, int32, int64, uint8]}
      any:
        - op: [Clip, Erf, Gemm, ReduceLogSum, ReduceLogSumExp]
        - {op: Pow, input 1: {dtype: [float16, float, double]}}
    wrong: it makes floats of the integers
  - node: {op: Range, input 0: {dtype: double}}
    wrong: it rounds the result to float

  # Inputs
  - node: {op: [Clip, Conv, ConvTranspose], input: {blank: true}}
    refused: it takes an empty name for that of a constant
  - node: {op: Clip, input 1..: {source: [input, computed]}}
    refused: its bounds must be stored constants
  - node: {op: [Conv, ConvTranspose], input 1..: {source: [input, computed, constant_node]}}
    refused: its weights must be initializers
  - node: {op: [Squeeze, Unsqueeze, ReduceSum], input 1: {rank: 0}}
    refused: the axes must be a vector

  # It takes ranks from the file or from ONNX's inference, which stops at a computed Reshape.
  - node:
      op: [AveragePool, BatchNormalization, InstanceNormalization, LayerNormalization, MaxPool]
      input 0: {declared_shape: unranked, comes_from: Reshape}
      model: {node: {op: Reshape, input 1: {source: [input, computed]}}}
    refused: the rank of the input must be declared
  - node:
      op: GlobalAveragePool
      input 0: {declared_shape: unranked, comes_from: Reshape}
      model: {node: {op: Reshape, input 1: {source: [input, computed]}}}
    wrong: without a declared rank it takes the mean of all axes

  # Windows
  - node: {attribute auto_pad: {is: [SAME_UPPER, SAME_LOWER]}}
    refused: it needs explicit pads
  - node: {op: [AveragePool, Conv, ConvTranspose, InstanceNormalization, MaxPool], input 0: {rank: 6..}}
    refused: it takes images of up to three axes
  - node: {op: [AveragePool, ConvTranspose], attribute pads: {symmetric: false}}
    refused: the pads must be the same at both ends
  - node: {op: [AveragePool, MaxPool], attribute pads: {symmetric: true}, pads_over_half: true}
    refused: a pad may be at most half of the kernel
  - node:
      op: MaxPool
      attribute pads: {symmetric: false}
      any: [{window_behind_image: true}, {input 0: {dtype: [int8, uint8]}}]
    wrong: it pads with a node of its own, and takes that padding for part of the image
  - node: {op: MaxPool, attribute storage_order: {has: 1}}
    refused: it does not implement 'storage_order'
  - node: {op: ConvTranspose, states: output_shape}
    wrong: it ignores 'output_shape'

  # Axes
  - node:
      op: [Squeeze, Unsqueeze]
      any: [{input 1: {elements: 2.., has: ..-1}}, {attribute axes: {count: 2.., has: ..-1}}]
    wrong: it takes the axes one by one, and negative ones in the wrong order
  - node:
      op: [ReduceMax, ReduceMin, ReduceProd]
      attribute keepdims: {has: 0}
      attribute axes: {count: 2.., has: ..-1}
    wrong: it takes the axes one by one, and miscounts negative ones
  - node:
      any:
        - {states: axes, attribute axes: {count: 0}}
        - op: ReduceSum
          input 1: {elements: 0, foldable: true}
          attribute keepdims: {has: 0}
          attribute noop_with_empty_axes: {has: 0}
    refused: it cannot read an empty list of axes
  - node: {op: Flatten, output 0: {size: 1}, not: {attribute axis: {has: 1}, input 0: {rank: 2..}}}
    refused: it cannot flatten at either end of the axes
  - node: {op: Flatten, attribute axis: {has: 0}}
    refused: it cannot flatten at axis 0

  # Operators
  - node: {op: CumSum, lacks: reverse}
    wrong: it sums backwards unless 'reverse' is stated
  - node: {op: NonZero}
    wrong: its result is transposed
  - node: {op: IsInf, any: [{attribute detect_negative: {has: 0}}, {attribute detect_positive: {has: 0}}]}
    wrong: it always detects both infinities
  - node: {op: Dropout, input 2: {given: true, any: [{has: 1}, {foldable: false}]}, not: {input 1: {has: 0}}}
    wrong: it ignores 'training_mode'
  - node: {op: Dropout, states: seed}
    refused: it takes no seed
  - node:
      op: PRelu
      input 1: {size 0: 2.., long_axes: 1}
      not:
        any:
          - {input 0: {rank: 2}, input 1: {rank: 1}}
          - {input 0: {rank: 3}, input 1: {rank: 2}}
          - {input 0: {rank: 4}, input 1: {rank: 3}}
          - {input 0: {rank: 5}, input 1: {rank: 4}}
    wrong: it applies a slope along axis 1 if it has the size of that axis
  - node:
      op: Selu
      any:
        - attribute alpha: {has_other_than: 1.67325..1.67327}
        - attribute gamma: {has_other_than: 1.05069..1.05071}
    refused: it has only the default 'alpha' and 'gamma'
  - node: {op: LRN, attribute size: {has: even}}
    wrong: it puts the longer half of an even window in front
  - node: {op: InstanceNormalization, not: {input 0: {any: [{size 2..: 2..}, {shape 2..: [named, unnamed, unranked]}]}}}
    refused: it needs more than one element in the image
  - node: {op: LayerNormalization, attribute axis: {last_axis: true}, input 1..2: {any: [{rank: [0, 2..]}, {stretched: true}]}}
    refused: it does not broadcast the scale and the bias
  - node: {op: LayerNormalization, attribute axis: {last_axis: false}, input 1..2: {any: [{rank: ..1}, {stretched: true}]}}
    refused: it does not broadcast the scale and the bias over several axes
  - node: {op: LayerNormalization, input 0: {shape -1: [named, unnamed, unranked]}, input 1: {source: initializer}}
    refused: the normalized sizes must be fixed
  - node: {op: DepthToSpace, attribute mode: {is: DCR}}
    refused: it has only the mode CRD
  - node: {op: EyeLike, attribute k: {has_other_than: -1..1}}
    caution: it fails on a diagonal that lies outside the matrix
  - node: {op: [ReduceMax, ReduceMin], input 0: {elements: 0}, output 0: {elements: 1..}}
    refused: it cannot reduce no elements
  - node: {op: GatherElements, input 1: {has: ..-1}}
    refused: it takes no negative indices
  - node: {op: GatherElements, input 1: {source: input}}
    caution: it fails on a negative index
  - node: {op: BatchNormalization, input 0: {rank: [1, 6..]}}
    refused: it needs two to five axes
  - node: {op: GatherND, attribute batch_dims: {has: 1..}}
    refused: it does not implement 'batch_dims'
  - node: {op: ScatterND, attribute reduction: {is_other_than: none}}
    refused: it has no reductions
  - node: {op: Reshape, attribute allowzero: {has: 1}}
    refused: it does not implement 'allowzero'
  - node: {starts_before_axis: true, input 4: {has: ..-1}}
    wrong: it gives nothing for a backward range that starts before the axis
  - node: {op: Pad, version: 2, attribute value: {has_other_than: 0}}
    wrong: it pads with 0
  - node: {op: Pad, input 2: {rank: 1..}}
    refused: the value must be a scalar
  - node:
      op: Pad
      attribute mode: {is: [edge, reflect]}
      any:
        - input 0: {any: [{rank: [..2, 6..]}, {resized 0..1: true}]}
        - input 2: {has_other_than: 0}
    refused: it copies only along the axes of an image, and takes no value then
  - node: {op: RoiAlign, attribute mode: {is: max}}
    refused: it has only the mode avg
  - node: {op: NonMaxSuppression, input 2: {given: true}, input 4: {given: false}}
    wrong: without a threshold it drops the boxes whose score is not positive
  - node:
      op: NonMaxSuppression
      attribute center_point_box: {has: 0}
      not: {input 0: {producer: {op: Concat, input 0: {producer: {op: Min}}, input 1: {producer: {op: Max}}}}}
    wrong: it takes the first corner of a box for the lower one
  - node: {op: TopK, input 0: {not: {dtype: [float16, float, double]}}, output 1: {uses: 1..}}
    wrong: among equal integers it may pick another index than the first
  - node: {op: TopK, input 0: {dtype: [float16, float, double]}, output 1: {uses: 1..}}
    caution: among equal elements it may pick another index than the first

  # Resize becomes PyTorch's interpolate, whatever it states.
  - node: {op: Resize, input 0: {any: [{rank: [..2, 6..]}, {resized 0..1: true}]}}
    refused: it resizes only the axes of an image
  - node:
      op: Resize
      any:
        - {attribute mode: {is: cubic}, not: {input 0: {rank: 4}}}
        - {attribute coordinate_transformation_mode: {is: tf_crop_and_resize}}
        - {input 0: {dtype: [bool, int8, int16, int32, int64]}}
    refused: PyTorch has no such interpolation
  - node:
      op: Resize
      version: 11..
      attribute mode: {is: nearest}
      not:
        any:
          - attribute coordinate_transformation_mode: {is: asymmetric}
            attribute nearest_mode: {is: floor}
          - attribute coordinate_transformation_mode: {is: [half_pixel, pytorch_half_pixel]}
            attribute nearest_mode: {is: [round_prefer_floor, round_prefer_ceil]}
            input 2: {has: 1.., not: {has: fractional}}
    wrong: it finds the nearest element with 'asymmetric' and 'floor'
  - node:
      op: Resize
      attribute mode: {is: [linear, cubic]}
      any:
        - version: 10
        - attribute coordinate_transformation_mode: {is: [asymmetric, tf_half_pixel_for_nn]}
        - attribute coordinate_transformation_mode: {is: pytorch_half_pixel}
          any:
            - input 3: {source: input}
            - {input 0: {resized 2: true}, output 0: {size 2: 1}}
            - {input 0: {resized 3: true}, output 0: {size 3: 1}}
            - {input 0: {resized 4: true}, output 0: {size 4: 1}}
    wrong: it samples at half pixels
  - node:
      op: Resize
      attribute mode: {is: [linear, cubic]}
      attribute coordinate_transformation_mode: {is: pytorch_half_pixel}
      output 0: {shape 2..: [named, unnamed]}
    caution: for a result of size 1 it samples the middle, as PyTorch does, and not the start
  - node:
      op: Resize
      attribute mode: {is: cubic}
      any: [{attribute cubic_coeff_a: {has_other_than: -0.75}}, {attribute exclude_outside: {has: 1}}]
    wrong: it ignores 'cubic_coeff_a' and 'exclude_outside'
  - node: {op: Resize, version: 10, attribute mode: {is: nearest}, input 1: {has: 0..0.9999999}}
    wrong: it rounds positions down where it shrinks an axis

lowerings:
  - name: power_of_integers
    match: y = Pow(x, e)
    when: integers(x), floats(e)
    replace: y = CastLike(Pow(wide(x), e), x)
    changes: nothing
  - name: any_score
    match: y = NonMaxSuppression <center_point_box = @center> (boxes, scores, most, overlap)
    replace: y = NonMaxSuppression <center_point_box = @center> (boxes, scores, most, overlap, -inf)
    changes: non_finite
  - name: sorted_corners
    match: y = NonMaxSuppression(boxes, scores, most?, overlap?, least?)
    replace: |
      a = Slice(boxes, [0], [2], [2])
      b = Slice(boxes, [2], [4], [2])
      y = NonMaxSuppression(Concat <axis = 2> (Min(a, b), Max(a, b)), scores, most, overlap, least)
    changes: non_finite
