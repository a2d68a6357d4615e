description: For the dnn module of OpenCV 4. Fix open sizes with --dim or --shape
target: opencv
passes:
  # Which equations it takes cannot be foreseen.
  - LowerOperators: {operators: [Einsum]}
  - settle:
      - include: fit
      # Simplifying would undo each of these. It returns only what a layer computes,
      - ComputeConstantOutputs
      # lets no input be set that is not read,
      - ReadUnusedInputs
      # misreads constants of narrow types,
      - WidenConstants
      # and keeps a constant in the form that its first reader needed.
      - GiveUniqueParameterTensors
  - include: respell
  - CheckImporter
