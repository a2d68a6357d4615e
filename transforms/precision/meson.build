transform_sources += files(
  'convert_to_float16.c',
  'double_to_single_float.c',
)
