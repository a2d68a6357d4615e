description: For onnx2torch, at opset 13 to 17
target: onnx2torch
passes:
  - settle:
      - include: fit
      # It returns the results of nodes, so each output needs a node of its own.
      - CopyConstantOutputs
      - CopySharedOutputs
      - try: [CopyComputedOutputs]
  - include: respell
  - CheckImporter
