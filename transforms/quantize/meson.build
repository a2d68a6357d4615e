transform_sources += files(
  'extract_quant_scale_zero_pt.c',
  'extract_weight_scales.c',
  'infer_data_types.c',
  'move_to_qonnx_domain.c',
  'narrow_data_types.c',
  'qcdq_to_quant.c',
  'quant_to_qcdq.c',
)
