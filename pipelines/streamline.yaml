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
  # FINN takes thresholds that give -1 and +1 only behind a layer. Two equal ones do the same.
  - rules:
      - name: ternary_thresholds
        match: |
          y = qonnx.custom_op.general.MultiThreshold <out_dtype = "BIPOLAR", out_scale = 2,
              out_bias = -1, data_layout = @layout> (x, t)
        when: not made_by(x, MatMul), not made_by(x, XnorPopcountMatMul)
        replace: |
          y = qonnx.custom_op.general.MultiThreshold <out_dtype = "TERNARY", out_bias = -1,
              data_layout = @layout> (x, Concat <axis = 1> (t, t))
        changes: nothing
  - MergeScales
  - repeat: [MergeReshapes, MergeTransposes]
  - include: qonnx
  - NarrowDataTypes
  - InferDataLayouts
  - ListFloatNodes
