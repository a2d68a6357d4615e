description: A plain, fully shaped model with valid names, at opset 13 or later, for importers
passes:
  - RemoveStaticGraphInputs: {keep_defaults: true}
  - RemoveUnused
  - DensifyInitializers
  - UpgradeOpset: {at_least: 13}
  - repeat:
      - RemoveIdentity
      - FoldConstants
      - SplitToSlices
  - FillEmptyRoI
  - RemoveUnused
  # Shapes go first, so that stale names of sizes are replaced and not repaired.
  - InferShapes
  - RenameIdents
  - InferShapes
