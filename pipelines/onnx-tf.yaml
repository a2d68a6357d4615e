description: For onnx-tensorflow 1.10, at opset 12
target: onnx-tf
passes:
  # It takes every initializer for a constant, so a default could not be overridden anyway.
  - RemoveStaticGraphInputs
  - settle:
      - include: fit
      # Even a model's only LSTM gets the cell of the first that the process has met.
      - UnrollRecurrent
  - include: respell
  - CheckImporter
