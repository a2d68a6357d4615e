sources += files(
  'arithmetic.c',
  'layers.c',
  'nodes.c',
  'reshape_target.c',
  'slices.c',
  'weights.c',
)
