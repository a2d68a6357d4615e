description: The equal of qonnx-cleanup, with its node order and names, for FINN and hls4ml
passes:
  - MoveToQonnxDomain
  - RemoveStaticGraphInputs
  - DensifyInitializers
  - SortGraph: {before_folding: true}
  # Hardware flows need every constant as an initializer, even a large one.
  - FoldConstants: {max_growth: 268435456}
  - SortGraph
  - FoldTransposeIntoQuantInit
  - RemoveUnusedTensors
  - SortGraph
  - SortCommutativeInputsInitializerLast
  - GiveUniqueParameterTensors
  - GiveUniqueNodeNames
  - GiveReadableTensorNames
  - InferShapes: {initializers: true}
