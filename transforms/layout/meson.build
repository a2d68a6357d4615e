transform_sources += files(
  'change_3d_to_4d.c',
  'channels_last/dense.c',
  'channels_last/exits.c',
  'channels_last/followers.c',
  'channels_last/interface.c',
  'channels_last/layers.c',
  'channels_last/reshaping.c',
  'channels_last/shuffles.c',
  'channels_last/twins.c',
  'convert_to_channels_last.c',
  'forms.c',
  'infer_data_layouts.c',
)
