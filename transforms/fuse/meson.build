transform_sources += files(
  'formulas.c',
  'fuse_affine.c',
  'fuse_gathers.c',
  'fuse_pads.c',
  'fuse_transposed_reshapes.c',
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
  'fuse_vector_products.yaml',
  'merge_elementwise.yaml',
)
