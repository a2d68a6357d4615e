transform_sources += files(
  'fuse_activations.c',
  'fuse_affine.c',
  'fuse_depth_to_space.c',
  'fuse_gemm.c',
  'fuse_normalizations.c',
  'fuse_pads.c',
  'merge_elementwise.c',
  'merge_reshapes.c',
  'merge_slices.c',
  'merge_transposes.c',
  'product.c',
)
