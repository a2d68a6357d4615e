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
          - InlineSequences
          - RemoveNoOps
          - RemoveExpansions
          - SimplifyShapes
          - MergeDuplicates
      # These go before the passes that would take their patterns apart.
      - FuseDepthToSpace
      - FuseActivations
      - FuseNormalizations
      - FuseAttention
      - MergeReshapes
      - MergeTransposes
      - FuseTransposedReshapes
      - ScatterToConcat
      - MergeSlices
      - FuseGathers
      - MergeElementwise
      - FusePads
      - FuseGemm
      - FuseVectorProducts
      - FuseAffine
      - FuseInputAffine
  # This comes last, as FoldConstants would undo it. A Gemm can read the table either way round.
  - TieTables
  - FuseGemm
  - RemoveUnused
  - MarkDefaults
  # A new name for a size would clash with the number that a user gives tract for it.
  - InferShapes: {keep_interface: true, inner_names: declared}
