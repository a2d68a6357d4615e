transform_sources += files(
  'convert_to_float16.c',
  'mix_choice.c',
  'mix_interface.c',
  'mix_needs.c',
  'mix_origins.c',
  'convert_types.c',
  'type_plan.c',
)
