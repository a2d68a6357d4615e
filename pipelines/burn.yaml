description: For burn's ONNX importer, from 0.16 to the current release
passes:
  # burn takes every initializer for a weight, so a default could not be overridden anyway.
  - RemoveStaticGraphInputs
  # It ignores 'broadcast' and the old meaning of Softmax, and 0.18 and 0.19 demand opset 16.
  - UpgradeOpset: {at_least: 16}
  - LowerToStandard
  - settle:
      # It reads no local functions, wants many parameters constant, and compiles each node to Rust.
      - include:
          name: simplify
          skip: [FuseAttention, FuseGathers, FuseVectorProducts, TieTables]
      # Operators that it lacks, or lacked in 0.16.
      - LowerOperators:
          operators: [CastLike, CenterCropPad, HardSwish, LinearRegressor, Mish, RMSNormalization,
                      Swish]
      - SplitToSlices
      # Its code for GatherND leaves the rank of the result for Rust to guess.
      - GatherNdToGather
      - FoldConstants
      # It takes no 'axes' on Resize, and finds the nearest pixel in one way whatever the node says.
      - NormalizeResize: {sizes: scales, nearest: asymmetric}
      - ResizeToGathers: {keep_repeats: true}
      # It miscomputes other forms of Resize, and some of LSTM and RNN.
      - Legalize: {importer: burn}
      # Up to 0.17 it takes few forms of Gemm.
      - GemmToMatMul
      - FoldConstants
      # It needs the 'mode' of Resize.
      - WriteDefaultAttributes: {operators: Resize}
      # Up to 0.17 it ignores 'auto_pad', and writes the bounds of a Slice as 32-bit numbers.
      - MakePadsExplicit
      - NormalizeSlices
      # Up to 0.17 it broadcasts only between equal ranks, and cannot divide a scalar by a tensor.
      - AlignRanks: {computed: true}
      # Up to 0.17 the generated code defines an initializer only where it is a layer's parameter.
      - ConstantsToInitializers
      - ConstantsToNodes:
          operators: [Add, Sub, Mul, Div, Pow, Max, Min, Sum, Mean, Concat, Where, Equal, Greater,
                      GreaterOrEqual, Less, LessOrEqual, Gather, GatherElements]
      - RemoveUnused
  - InferShapes
  # Up to 0.17 a name must be a Rust identifier. Later ones respell names and miss the clashes.
  - RenameIdents: {snake_case: true, inner_underscores: true}
  - InferShapes
  - CheckImporter: {importer: burn}
