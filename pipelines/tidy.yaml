description: A plain, fully shaped model with valid names, at opset 13 or later, for importers
passes:
  - RemoveStaticGraphInputs: {keep_defaults: true}
  - RemoveUnused
  - DensifyInitializers
  - UpgradeOpset: {at_least: 13}
  - repeat:
      - RemoveIdentity
      - FoldConstants
      - InlineBranches: {only_invalid: true}
      - SplitToSlices
  - FillEmptyRoI
  - RemoveUnused
  - MarkDefaults
  # Shapes go first, so that stale names of sizes are replaced and not repaired. A new name
  # would clash with the number that a user gives tract for that size.
  - InferShapes: {inner_names: declared}
  - RenameIdents
  - InferShapes: {inner_names: declared}
