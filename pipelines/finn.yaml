description: For FINN's front end, with fixed shapes, no omitted inputs, and quantizers left in place
passes:
  # FINN feeds only the real inputs, and cannot look into functions or branches.
  - RemoveStaticGraphInputs
  - RemoveUnused
  - MoveToQonnxDomain
  # Its conversions read Pad, Clip and Resize in the form that they have from opset 11 on.
  - UpgradeOpset: {at_least: 11}
  - LowerToStandard: {keep_qonnx: true}
  - InlineFunctions
  - settle:
      # It needs the shape of every value, so no size may hang on a computation.
      - repeat:
          - RemoveIdentity
          - FoldConstants: {max_growth: 268435456}
          - InlineBranches
          - SimplifyShapes
      # It knows quantization only as Quant.
      - QCDQToQuant
      # It makes hardware of a Resize by its scales, and of a Conv by its stated pads.
      - NormalizeResize: {sizes: scales}
      - MakePadsExplicit
      - WriteDefaultAttributes: {operators: [AveragePool, Conv, MaxPool, Resize]}
      # Its qonnx takes an omitted input for a value without a shape, and fails on a Gemm with no
      # bias.
      - FillEmptyRoI
      - FillOptionalInputs: {complete: [Gemm]}
      # The order that its own cleanup would give.
      - include: qonnx
  # And its names and declared shapes.
  - include: qonnx
  - CheckImporter: {importer: finn}
