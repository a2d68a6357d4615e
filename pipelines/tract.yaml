description: For tract, with no named sizes on inner values
target: tract
passes:
  - settle:
      - include: fit
      - try: [CopySharedOutputs]
      # It computes with sizes as symbols, and returns them only once they are plain integers.
      - try: [CopyComputedOutputs: {by: CastLike}]
  - include: respell
  # It holds each value to the names of its sizes, even where the user gives it the inputs' sizes.
  - InferShapes: {keep_interface: true, inner_names: none}
  - CheckImporter
