transform_sources = files(
  'builtin.c',
  'cleanup/merge_duplicates.c',
  'cleanup/remove_identity.c',
  'cleanup/remove_no_ops.c',
  'cleanup/remove_static_graph_inputs.c',
  'cleanup/remove_unused.c',
  'common/match.c',
  'common/seen.c',
  'constants/densify_initializers.c',
  'constants/fold_constants.c',
  'control/inline_branches.c',
  'control/inline_functions.c',
  'importers/resize_roi.c',
  'importers/split_to_slices.c',
  'names/identifier.c',
  'names/rename_idents.c',
  'shapes/infer_shapes.c',
  'shapes/merge_reshapes.c',
  'shapes/reshape_target.c',
  'shapes/set_input_shapes.c',
  'shapes/simplify_shapes.c',
)

subdir('opset')

# Built apart, so that the compiler keeps the passes to the public API.
transforms = static_library(
  'transforms',
  transform_sources,
  include_directories: [public_headers, include_directories('.')],
  gnu_symbol_visibility: 'hidden',
)
