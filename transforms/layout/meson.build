transform_sources += files(
  'change_3d_to_4d.c',
  'channels_last/absorb.c',
  'channels_last/dense.c',
  'channels_last/interface.c',
  'channels_last/layers.c',
  'channels_last/reshaping.c',
  'channels_last/shuffles.c',
  'channels_last/values.c',
  'convert_to_channels_last.c',
  'infer_data_layouts.c',
)
