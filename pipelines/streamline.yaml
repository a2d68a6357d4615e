description: Integer layers and thresholds, channels last, as FINN's conversion to hardware takes them
passes:
  # One plain graph, with every size known and quantization only as Quant.
  - RemoveStaticGraphInputs
  - RemoveUnused
  - MoveToQonnxDomain
  - UpgradeOpset: {at_least: 13}
  - InlineFunctions
  - repeat:
      - RemoveIdentity
      - FoldConstants: {max_growth: 268435456}
      - InlineBranches
      - SimplifyShapes
  - QCDQToQuant
  - NormalizeResize: {sizes: scales}
  - MakePadsExplicit
  - FusePads
  # Layers without biases, whose weights come straight from their quantizers.
  - GemmToMatMul
  - ExtractBiasFromConv
  - FoldTransposeIntoQuantInit
  - HoistQuantizers
  - InferDataLayouts
  - ExtractActivationScales
  - FoldConstants: {max_growth: 268435456, quantized_operands: true}
  # Integers.
  - RemoveNoOps
  - repeat: [NarrowDataTypes, MoveScales]
  - Change3DTo4DTensors: {keep_interface: true}
  - repeat: [NarrowDataTypes, ConvertToThresholds, HoistQuantizers]
  - AbsorbSigns
  # Channels last, and matrices.
  - WriteDefaultAttributes: {operators: [Conv, MaxPool, Resize]}
  # An average that is still in float has ties, which any other order of its sum would decide anew.
  - ConvertToChannelsLast: {never: [AveragePool, GlobalAveragePool, ReduceMean]}
  - LowerConvsToMatMul
  - MakeMaxPoolNHWC
  - NarrowDataTypes
  # Bipolar layers count bits, and the thresholds on both sides take in what that adds.
  - ConvertBipolarToXnor
  - FoldConstants: {max_growth: 268435456, keep_quantizers: false}
  - HoistQuantizers
  - NarrowDataTypes
  - ConvertToThresholds
  - MergeScales
  - MergeReshapes
  - MergeTransposes
  - include: qonnx
  - NarrowDataTypes
  - InferDataLayouts
  - ListFloatNodes
