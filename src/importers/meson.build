generated_headers += custom_target(
  input: files(
    '../../data/importers/burn.yaml',
    '../../data/importers/finn.yaml',
    '../../data/importers/hls4ml.yaml',
    '../../data/importers/onnx-mlir.yaml',
    '../../data/importers/onnx-tf.yaml',
    '../../data/importers/onnx2c.yaml',
    '../../data/importers/onnx2torch.yaml',
    '../../data/importers/opencv.yaml',
    '../../data/importers/tract.yaml',
  ),
  output: 'shipped_profiles.inc',
  command: [python, files('../../scripts/embed_pipelines.py'), '@OUTPUT@', '@INPUT@'],
)

sources += files(
  'attribute_conditions.c',
  'condition.c',
  'cures.c',
  'diagnosis.c',
  'findings.c',
  'fit.c',
  'misfits.c',
  'model_conditions.c',
  'names.c',
  'node_conditions.c',
  'numbers.c',
  'profile.c',
  'ties.c',
  'value_conditions.c',
)
