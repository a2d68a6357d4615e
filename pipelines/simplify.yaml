description: The smallest graph of standard operators, with the same interface and opset
passes:
  - RemoveStaticGraphInputs: {keep_defaults: true}
  - RemoveUnused
  - DensifyInitializers
  - InlineFunctions
  # The oldest opset that runtimes load.
  - UpgradeOpset: {at_least: 7}
  - repeat:
      - RemoveIdentity
      - FoldConstants
      - InlineBranches
      - RemoveNoOps
      - SimplifyShapes
      - MergeReshapes
      - MergeDuplicates
  - RemoveUnused
  - InferShapes
