sources += files(
  'affine.c',
  'elementwise.c',
  'nodes.c',
  'quantizer.c',
  'window.c',
)
