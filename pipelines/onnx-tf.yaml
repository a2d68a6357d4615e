description: For onnx-tensorflow 1.10, at opset 11 or 12
passes:
  # It takes every initializer for a constant, so a default could not be overridden anyway.
  - RemoveStaticGraphInputs
  # Old releases misread a model without opset_import, and it samples a Resize before 11 wrongly.
  - UpgradeOpset: {at_least: 11}
  - LowerToStandard
  - settle:
      # It reads no local functions, and the axes of old operator versions must be constant.
      - include:
          name: simplify
          skip: [FuseAttention, FuseGathers, FuseVectorProducts, TieTables]
      # It refuses PyTorch's form of GRU, and gives every LSTM the cell of the first that it met.
      - UnrollRecurrent
      # It has Gemm only for float, and MatMul for more.
      - GemmToMatMul
      # These do not broadcast there.
      - LowerOperators: {operators: [Sum, Mean]}
      # It needs the axes of a Slice in order.
      - NormalizeSlices
      # Of the ways to find the nearest pixel, it lacks ONNX's default.
      - NormalizeResize: {nearest: asymmetric}
      # It ignores some scales of a Resize, and rounds others.
      - Legalize: {importer: onnx-tf}
      # It refuses SAME_LOWER.
      - MakePadsExplicit
      # It has no Squeeze or Unsqueeze of opset 13, and little from opset 16 on.
      - DowngradeOpset: {to: 12}
      - FoldConstants
      # It goes by the number of inputs, and looks up an omitted one.
      - FillOptionalInputs
      - RemoveUnused
  # TensorFlow refuses many characters in a name. Shapes go first, to replace stale names of sizes.
  - InferShapes
  - RenameIdents
  - InferShapes
  - CheckImporter: {importer: onnx-tf}
