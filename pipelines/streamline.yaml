description: Integer layers and thresholds, channels last, as FINN's conversion to hardware takes them
passes:
  - RemoveStaticGraphInputs
  - RemoveUnused
  - MoveToQonnxDomain
  - UpgradeOpset: {at_least: 13}
  - InlineFunctions
  # An input's layout is plain to see only before the layers are lowered.
  - InferDataLayouts
  - settle:
      # One plain graph, with every size known and quantization only as Quant.
      - repeat:
          - RemoveIdentity
          - FoldConstants: {max_growth: 268435456}
          - InlineBranches
          - SimplifyShapes
      - QCDQToQuant: {round_first: true}
      - NormalizeResize: {sizes: scales}
      - MakePadsExplicit
      - FusePads
      # Layers without biases, whose weights come straight from their quantizers.
      - GemmToMatMul
      - ExtractBiasFromConv
      - FoldTransposeIntoQuantInit
      - HoistQuantizers
      - ExtractActivationScales
      - FoldConstants: {max_growth: 268435456, quantized_operands: true}
      - RemoveNoOps
      # Integers and thresholds.
      - repeat: [NarrowDataTypes, MoveScales]
      - Change3DTo4DTensors: {keep_interface: true}
      - repeat: [NarrowDataTypes, ConvertToThresholds, HoistQuantizers]
      - AbsorbSigns
      # Channels last. An average that is still in float has ties, which another
      # order of its sum would decide anew.
      - WriteDefaultAttributes: {operators: [Conv, MaxPool, Resize]}
      - ConvertToChannelsLast: {never: [AveragePool, GlobalAveragePool, ReduceMean]}
      - MakeMaxPoolNHWC
  # Matrices come last, as those of depthwise layers are large.
  - LowerConvsToMatMul: {float_groups: false}
  # Bipolar layers count bits, and the thresholds on both sides take in what that adds.
  - ConvertBipolarToXnor
  - FoldConstants: {max_growth: 268435456, keep_quantizers: false}
  - HoistQuantizers
  - repeat: [NarrowDataTypes, ConvertToThresholds]
  - MergeScales
  - MergeReshapes
  - MergeTransposes
  - include: qonnx
  - NarrowDataTypes
  - InferDataLayouts
  - ListFloatNodes
