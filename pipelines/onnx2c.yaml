description: For onnx2c, which writes C. Fix open sizes with --dim or --shape
target: onnx2c
passes:
  # Each output needs an array of its own, and a node that writes it.
  - CopySharedOutputs
  - settle:
      - include: fit
      - CopyConstantOutputs
      - ComputeTinyConstants
  - include: respell
  - CheckImporter
