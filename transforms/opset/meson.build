transform_sources += files(
  'legacy.c',
  'normalization.c',
  'operands.c',
  'sampling.c',
  'scan.c',
  'steps.c',
  'tools.c',
  'upgrade_opset.c',
)
