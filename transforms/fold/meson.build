transform_sources += files(
  'fold_constants.c',
  'fold_transpose_into_quant_init.c',
  'inline_branches.c',
  'inline_functions.c',
  'inline_sequences.c',
  'scatter_to_concat.c',
  'simplify_shapes.c',
)
