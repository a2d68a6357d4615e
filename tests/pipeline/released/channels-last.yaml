description: The cleanup of qonnx, with convolutions and pools in its channels-last layout
passes:
  - include: qonnx
  - ConvertToChannelsLast
  - include: qonnx
