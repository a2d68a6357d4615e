description: For burn's ONNX importer, from 0.16 to the current release
target: burn
passes:
  # burn takes every initializer for a weight, so a default could not be overridden anyway.
  - RemoveStaticGraphInputs
  - settle:
      # It compiles each node to Rust, and gains nothing from a table that is read in two ways.
      - include: {name: fit, skip: [TieTables]}
      # Up to 0.17 it lacks these, and takes few forms of Gemm.
      - LowerOperators: {operators: [CastLike, Gemm, HardSwish, Mish, Swish]}
      - FoldConstants
      # It also ignores 'auto_pad', writes the bounds of a Slice as 32-bit numbers, and broadcasts
      # only between equal ranks.
      - MakePadsExplicit
      - NormalizeSlices
      - AlignRanks: {computed: true}
      # Up to 0.17 the generated code defines an initializer only where it is a layer's parameter.
      - ConstantsToNodes:
          operators: [Add, Sub, Mul, Div, Pow, Max, Min, Sum, Mean, Concat, Where, Equal, Greater,
                      GreaterOrEqual, Less, LessOrEqual, Gather, GatherElements]
  # Up to 0.17 a name must be a Rust identifier. Later ones respell names and miss the clashes.
  - InferShapes
  - RenameIdents: {snake_case: true, inner_underscores: true}
  - InferShapes
  - CheckImporter
