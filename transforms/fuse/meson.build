transform_sources += files(
  'formulas.c',
  'fuse_affine.c',
  'fuse_pads.c',
  'merge_elementwise.c',
  'merge_reshapes.c',
  'merge_slices.c',
  'merge_transposes.c',
)
rule_files += files(
  'fuse_activations.yaml',
  'fuse_attention.yaml',
  'fuse_depth_to_space.yaml',
  'fuse_gemm.yaml',
  'fuse_normalizations.yaml',
  'merge_elementwise.yaml',
)
