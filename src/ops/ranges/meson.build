sources += files(
  'cell.c',
  'conv.c',
  'elementwise.c',
  'layer.c',
  'matmul.c',
  'quantizers.c',
  'range.c',
  'reductions.c',
  'selections.c',
  'shapes.c',
  'site.c',
  'window.c',
)
