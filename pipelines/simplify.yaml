description: The smallest graph of standard operators, with the same interface and opset
passes:
  - RemoveStaticGraphInputs: {keep_defaults: true}
  - RemoveUnused
  - DensifyInitializers
  # The oldest opset that runtimes load.
  - UpgradeOpset: {at_least: 7}
  - InlineFunctions
  - repeat:
      # Patterns show only once the clutter is gone.
      - repeat:
          - RemoveIdentity
          - FoldConstants
          - InlineBranches
          - RemoveNoOps
          - SimplifyShapes
          - MergeDuplicates
      # These go before the passes that would take their patterns apart.
      - FuseDepthToSpace
      - FuseActivations
      - FuseNormalizations
      - FuseAttention
      - MergeReshapes
      - MergeTransposes
      - MergeSlices
      - MergeElementwise
      - FusePads
      - FuseGemm
      - FuseAffine
  - RemoveUnused
  - MarkDefaults
  - InferShapes: {keep_interface: true}
