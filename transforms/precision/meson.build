transform_sources += files(
  'convert_to_float16.c',
  'double_to_single_float.c',
  'mix_choice.c',
  'mix_interface.c',
  'mix_origins.c',
)
