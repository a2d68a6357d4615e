transform_sources += files(
  'absorb_signs.c',
  'averages.c',
  'chain.c',
  'convert_to_thresholds.c',
  'extract_activation_scales.c',
  'formulas.c',
  'hoist_quantizers.c',
  'layers.c',
  'list_float_nodes.c',
  'merge_scales.c',
  'move_scales.c',
  'scaled.c',
  'ties.c',
)
rule_files += files('convert_bipolar_to_xnor.yaml', 'make_max_pool_nhwc.yaml')
