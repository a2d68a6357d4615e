sources += files(
  'arithmetic.c',
  'heads.c',
  'layers.c',
  'nodes.c',
  'reshape_target.c',
  'sequences.c',
  'slices.c',
  'steps.c',
  'weights.c',
)
