description: For onnx2torch
target: onnx2torch
passes:
  - include: fit
  - CheckImporter
