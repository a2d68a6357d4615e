description: For burn's ONNX importer. For an older release, use --for burn@0.17 or the like
target: burn
passes:
  # burn takes every initializer for a weight, so a default could not be overridden anyway.
  - RemoveStaticGraphInputs
  - settle:
      # It compiles each node to Rust, and gains nothing from a table that is read in two ways.
      - include: {name: fit, skip: [TieTables]}
      # Up to 0.17 it ignores 'auto_pad' without a word.
      - MakePadsExplicit
      # Up to 0.17 the generated code defines an initializer only where it is a layer's parameter.
      - ConstantsToNodes:
          operators: [Add, Sub, Mul, Div, Pow, Max, Min, Sum, Mean, Concat, Where, Equal, Greater,
                      GreaterOrEqual, Less, LessOrEqual, Gather, GatherElements]
  # Up to 0.17 a name must be a Rust identifier. Later ones respell names and miss the clashes.
  - InferShapes
  - RenameIdents: {snake_case: true, inner_underscores: true}
  - InferShapes
  - CheckImporter
