description: For hls4ml with no step of qonnx before it, channels last inside and the same interface
passes:
  # It has no inputs with defaults, and reads Pad and Resize as they are from opset 11 on. From 13
  # on, Softmax works along one axis, as its own does.
  - RemoveStaticGraphInputs
  - MoveToQonnxDomain
  - UpgradeOpset: {at_least: 13}
  # It knows quantization only as Quant.
  - QCDQToQuant
  # It has no arithmetic on shapes and no control flow, and each node left costs hardware.
  - include: simplify
  # It has no Gemm, and fails on the others or gets them wrong.
  - GemmToMatMul
  - LowerOperators:
      operators:
        [Clip, Concat, Conv, Flatten, HardSigmoid, HardSwish, Max, Mean, Min, Mish, Neg, PRelu, Sum,
         Swish, Tile]
  # It fails on most scaled weights of a Conv, and on a scaled bias. Weights keep their quantizer,
  # and those that have none get their bias back from FuseAffine.
  - ExtractBiasFromConv
  - ExtractWeightScales
  - FoldConstants: {max_growth: 268435456, quantized_operands: true}
  # It fails to fuse arithmetic into a Conv, but does fuse a BatchNormalization.
  - repeat:
      - FuseAffine
      - AffineToBatchNorm: {after: [Conv]}
  # It resizes only by scales, and needs a roi of exactly one number.
  - NormalizeResize: {sizes: scales, nearest: asymmetric}
  - FillEmptyRoI: {roi: zero}
  - TrimOptionalInputs
  # It does not know ONNX's defaults, and ignores auto_pad.
  - MakePadsExplicit
  - WriteDefaultAttributes: {operators: [Elu, Resize, ThresholdedRelu, Transpose]}
  # Its layers are all channels-last, and it mixes up the axes of a 1-D pool.
  - ConvertToChannelsLast:
      keep_pools: true
      widen_pools: true
      always: [GlobalAveragePool, GlobalMaxPool, Pad, Resize]
  # It takes none of these, which that conversion may have made.
  - LowerOperators: {operators: [Concat, Squeeze, Unsqueeze]}
  - MergeReshapes
  # Each constant needs to be an initializer with one use, each value a declared shape, and each
  # name to be a C++ identifier.
  - include: qonnx
  # With io_stream, it looks for the result of a Reshape under the name of the node.
  - GiveReadableTensorNames: {as_nodes: true}
  - CheckImporter: {importer: hls4ml}
