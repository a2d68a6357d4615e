description: For hls4ml with no step of qonnx before it, channels last inside and the same interface
passes:
  # It has no inputs with defaults, and reads Pad and Resize as they are from opset 11 on. From 13
  # on, Softmax works along one axis, as its own does.
  - RemoveStaticGraphInputs
  - MoveToQonnxDomain
  - UpgradeOpset: {at_least: 13}
  - LowerToStandard: {keep_qonnx: true}
  # It knows quantization only as Quant.
  - QCDQToQuant
  - settle:
      # It has no arithmetic on shapes and no control flow, and each node left costs hardware.
      - include:
          name: simplify
          skip: [FuseAttention, FuseGathers, FuseInputAffine, FuseTransposedReshapes,
                 FuseVectorProducts, TieTables]
      # It ignores the attributes of Selu, and has no reductions.
      - rules:
          - name: selu
            match: y = Selu <alpha = @alpha, gamma = @gamma> (x)
            replace: y = Mul(Elu <alpha = @alpha> (x), @gamma)
          - name: mean_of_image
            match: y = ReduceMean <axes = [2, ...], keepdims = @keeps> (x)
            when: rank(x, 3, 4), type(x, float)
            replace: |
              mean = GlobalAveragePool(x)
              y = if(is(@keeps, 1), mean, Flatten(mean))
            changes: nothing
      # The faults of these operators depend on their neighbours, which the steps below arrange.
      - Legalize:
          importer: hls4ml
          later:
            [Add, AveragePool, BatchNormalization, BipolarQuant, Concat, Conv, Div, Elu,
             GlobalAveragePool, GlobalMaxPool, IntQuant, MatMul, MaxPool, Mul, Pad, Quant, Resize,
             Softmax, Squeeze, Sub, ThresholdedRelu, Transpose, Trunc, Unsqueeze]
      # It computes the scale and the zero point of a quantizer wrongly in many places, and keeps a
      # bipolar value as a bit that few layers read rightly.
      - FoldTransposeIntoQuantInit
      - ConvertToFixedPoint
      - FoldConstants: {max_growth: 268435456}
      # It ignores auto_pad. Its MatMul takes one row, and its Conv has no groups or dilations.
      - MakePadsExplicit
      - LowerToPlainConvs
      # It fails on most scaled weights of a Conv, and on a scaled bias. Weights keep their
      # quantizer, and those that have none get their bias back from FuseAffine.
      - ExtractBiasFromConv
      - ExtractWeightScales
      - ExtractInputScales
      - rules:
          # That leaves a power of two on bipolar weights, which it would lose at a fork.
          - name: scaled_bipolar_weights
            match: y = qonnx.custom_op.general.BipolarQuant(w, @scale)
            when: constant(w), type(w, float), between(@scale, 1e-30, 1e30), not is(@scale, 1)
            replace: |
              y = qonnx.custom_op.general.Quant <signed = 1, narrow = 1, rounding_mode = "ROUND"> (
                      Mul(Where(GreaterOrEqual(w, 0), 1.0, -1.0), @scale), @scale, 0, 2)
            changes: nothing
      - FoldConstants: {max_growth: 268435456, quantized_operands: true}
      # It fails to fuse arithmetic into a Conv, but does fuse a BatchNormalization.
      - repeat:
          - FuseAffine
          - AffineToBatchNorm: {after: [Conv]}
      # It resizes only by scales, and needs a roi of exactly one number.
      - NormalizeResize: {sizes: scales, nearest: asymmetric}
      - FillEmptyRoI: {roi: zero}
      - TrimOptionalInputs
      # It does not know ONNX's defaults.
      - WriteDefaultAttributes: {operators: [Elu, Resize, ThresholdedRelu, Transpose]}
      # Its layers are all channels-last, and it mixes up the axes of a 1-D pool.
      - ConvertToChannelsLast:
          keep_pools: true
          widen_pools: true
          always: [GlobalAveragePool, GlobalMaxPool, Pad, Resize]
      # It takes none of these, which that conversion may have made.
      - LowerOperators: {operators: [Concat, Flatten, Squeeze, Unsqueeze]}
      - MergeReshapes
      # It pads only the axes of an image, so the channels become one for that.
      - rules:
          - name: padded_channels_of_row
            match: y = Pad(x, [0, @left, @before, 0, @right, @after], filler?)
            when: shape(x, [_, _, C]), shape(y, [_, _, D]), between(@C, 1, inf), not is(@C, @D)
            replace: |
              turned = Transpose <perm = [0, 2, 1]> (Pad(x, [0, @left, 0, 0, @right, 0], filler))
              y = Transpose <perm = [0, 2, 1]> (Pad(turned, [0, @before, 0, 0, @after, 0], filler))
            changes: nothing
          - name: padded_channels_of_image
            match: y = Pad(x, [0, @top, @left, @before, 0, @bottom, @right, @after], filler?)
            when: shape(x, [_, _, _, C]), shape(y, [_, _, _, D]), between(@C, 1, inf), not is(@C, @D)
            replace: |
              turned = Transpose <perm = [0, 1, 3, 2]> (
                  Pad(x, [0, 0, @left, 0, 0, 0, @right, 0], filler))
              y = Transpose <perm = [0, 1, 3, 2]> (
                  Pad(turned, [0, @top, @before, 0, 0, @bottom, @after, 0], filler))
            changes: nothing
      - RemoveNoOps
      # It moves arithmetic with a constant past a layer or an Add, and then loses it at a fork.
      # It leaves a BatchNormalization where it is.
      - ConvertSubToAdd
      - ConvertDivToMul
      - rules:
          - name: subtracted_from_constant
            match: y = Sub(c, x)
            when: constant(c), not constant(x), type(x, float)
            replace: y = Add(Mul(x, -1), c)
            changes: sign_of_zero
          - name: scale_as_normalization
            match: y = Mul(x, c)
            when: constant(c), not constant(x), type(x, float), fits(c, x), rank(x, 2, 3, 4)
            replace: |
              zeros = filled(0, x, -1)
              ones = filled(1, x, -1)
              scales = Reshape(Mul(c, ones), Shape(ones))
              y = if(rank(x, 2), BatchNormalization <epsilon = 0.0> (x, scales, zeros, zeros, ones),
                     qonnx.custom_op.channels_last.BatchNormalization <epsilon = 0.0> (
                         x, scales, zeros, zeros, ones))
            changes: sign_of_zero
          - name: shift_as_normalization
            match: y = Add(x, c)
            when: constant(c), not constant(x), type(x, float), fits(c, x), rank(x, 2, 3, 4)
            replace: |
              zeros = filled(0, x, -1)
              ones = filled(1, x, -1)
              shifts = Reshape(Mul(c, ones), Shape(ones))
              y = if(rank(x, 2), BatchNormalization <epsilon = 0.0> (x, ones, shifts, zeros, ones),
                     qonnx.custom_op.channels_last.BatchNormalization <epsilon = 0.0> (
                         x, ones, shifts, zeros, ones))
            changes: sign_of_zero
      - IsolateFixedPoint
      # Each constant needs to be an initializer with one use.
      - include: qonnx
  # Each value needs a declared shape, and each name to be a C++ identifier.
  - include: qonnx
  # With io_stream, it looks for the result of a Reshape under the name of the node.
  - GiveReadableTensorNames: {as_nodes: true}
  - CheckImporter: {importer: hls4ml}
