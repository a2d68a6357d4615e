description: For onnx-mlir, by the rules in its source and documentation
target: onnx-mlir
passes:
  # Weights must be constant, and PromoteScalars leaves the default of an input alone.
  - RemoveStaticGraphInputs
  - include: fit
  # Early versions crash on a constant of rank 0.
  - PromoteScalars
  - MergeDuplicates
  # It trusts the stored shapes, so none may be stale.
  - InferShapes
  - CheckImporter
