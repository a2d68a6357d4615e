description: For onnx-mlir, by the rules in its source and documentation
passes:
  # Weights must be constant, and PromoteScalars leaves the default of an input alone.
  - RemoveStaticGraphInputs
  # It ignores 'broadcast', and has LogSoftmax and Hardmax only as they are from opset 13.
  - UpgradeOpset: {at_least: 13}
  - LowerToStandard
  - settle:
      # Recurrent weights and the axes of Slice must be constant.
      - include:
          name: simplify
          skip: [FuseAttention, FuseGathers, FuseVectorProducts, TieTables]
      # It is documented up to opset 22.
      - DowngradeOpset: {to: 22}
      # It takes no 'axes' on Pad or Resize, and no 'allowzero'.
      - MakePadsExplicit
      - NormalizeResize
      - RemoveDefaultAttributes: {operators: [Reshape, Resize, Shape]}
      # It cannot look up an omitted input of Slice.
      - NormalizeSlices
      - TrimOptionalInputs
      # Early versions crash on a constant of rank 0.
      - PromoteScalars
      - RemoveUnused
  # It trusts the stored shapes, so none may be stale.
  - InferShapes
  - CheckImporter: {importer: onnx-mlir}
