sources += files(
  'affine.c',
  'elementwise.c',
  'fixed_point.c',
  'nodes.c',
  'quantizer.c',
  'window.c',
)
