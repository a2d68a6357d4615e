description: For onnx2c, which writes C. Fix open sizes with --dim or --shape
passes:
  - RemoveStaticGraphInputs: {keep_defaults: true}
  - RemoveUnused
  - DensifyInitializers
  # It has no functions, and neither Add's `broadcast` nor Split's sizes as an attribute.
  - InlineFunctions
  - UpgradeOpset: {at_least: 13}
  - LowerToStandard
  - settle:
      - repeat:
          # It folds nothing, and needs targets, bounds and axes as stored constants.
          - RemoveIdentity
          - FoldConstants
          - SimplifyShapes
          # It has no If, and refuses a Squeeze that removes nothing.
          - InlineBranches
          - RemoveNoOps
          # It lacks these operators, or writes C for them that does not compile.
          - UnrollRecurrent: {operators: [GRU, RNN]}
          - LowerOperators:
              operators:
                [CastLike, CenterCropPad, ConvTranspose, DepthToSpace, Einsum, EyeLike, Gelu,
                 GlobalLpPool, GroupNormalization, LayerNormalization, LinearRegressor,
                 LpNormalization, LpPool, MeanVarianceNormalization, Mish, Resize, RMSNormalization,
                 Scaler, SpaceToDepth, Swish, Tile, Trilu]
          # It refuses a Split without sizes.
          - SplitToSlices
      # It needs a Slice's axes, does not clamp its bounds, and miscomputes a negative step.
      - NormalizeSlices: {negative_steps: gather}
      # It miscomputes auto_pad, and ignores the axes of Pad and Resize.
      - MakePadsExplicit
      # It rounds a nearest Resize's ties the wrong way, and is exact where elements only repeat.
      - NormalizeResize: {nearest: asymmetric}
      - ResizeToGathers: {keep_repeats: true}
      # The many single forms that it miscomputes, from a square Gemm's bias to a reverse LSTM.
      - Legalize: {importer: onnx2c}
      - FoldConstants
      # Folding has brought back the constants that are too small for it to print.
      - Legalize: {importer: onnx2c}
      # Without keepdims it drops every axis of size 1, reduced or not.
      - KeepReducedAxes: {beside_unit_axes: true}
      # It goes by the number of inputs, and a tensor of length zero is no valid C.
      - EmptyFilledRoI
      - TrimOptionalInputs
      # These four broadcast only within one rank.
      - AlignRanks: {operators: [Max, Mean, Min, Sum], computed: true}
      # It refuses attributes that it does not know, even at their defaults.
      - RemoveDefaultAttributes:
          attributes:
            [allowzero, antialias, keep_aspect_ratio_policy, noop_with_empty_axes, storage_order,
             training_mode]
      # It changes the variance of a BatchNormalization in place.
      - GiveUniqueParameterTensors: {operators: [BatchNormalization]}
      # It never writes an output that is an initializer.
      - CopyConstantOutputs
      - RemoveUnused
  - MarkDefaults
  # `a/b` and `a.b` would be one C identifier.
  - InferShapes
  - RenameIdents
  - InferShapes
  # It reads no external data, and takes the first opset_import for the default domain's.
  - NormalizeStorage
  - CheckImporter: {importer: onnx2c}
