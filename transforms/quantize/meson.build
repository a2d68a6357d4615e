transform_sources += files(
  'convert_to_fixed_point.c',
  'extract_input_scales.c',
  'extract_quant_scale_zero_pt.c',
  'extract_weight_scales.c',
  'infer_data_types.c',
  'isolate_fixed_point.c',
  'move_to_qonnx_domain.c',
  'narrow_data_types.c',
  'qcdq_to_quant.c',
  'quant_to_qcdq.c',
)
