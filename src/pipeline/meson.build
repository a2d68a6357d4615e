shipped_pipelines = files(
  '../../pipelines/burn.yaml',
  '../../pipelines/channels-last.yaml',
  '../../pipelines/finn.yaml',
  '../../pipelines/hls4ml.yaml',
  '../../pipelines/onnx-mlir.yaml',
  '../../pipelines/onnx-tf.yaml',
  '../../pipelines/onnx2c.yaml',
  '../../pipelines/onnx2torch.yaml',
  '../../pipelines/opencv.yaml',
  '../../pipelines/qonnx.yaml',
  '../../pipelines/simplify.yaml',
  '../../pipelines/streamline.yaml',
  '../../pipelines/tidy.yaml',
  '../../pipelines/tract.yaml',
)

generated_headers += custom_target(
  input: shipped_pipelines,
  output: 'shipped_pipelines.inc',
  command: [python, files('../../scripts/embed_pipelines.py'), '@OUTPUT@', '@INPUT@'],
)

generated_headers += custom_target(
  input: files('../../data/fit.yaml', '../../data/respell.yaml'),
  output: 'target_pipelines.inc',
  command: [python, files('../../scripts/embed_pipelines.py'), '@OUTPUT@', '@INPUT@'],
)

generated_headers += custom_target(
  input: rule_files,
  output: 'rule_files.inc',
  command: [python, files('../../scripts/embed_pipelines.py'), '@OUTPUT@', '@INPUT@'],
)

sources += files(
  'audit.c',
  'borrowed.c',
  'links.c',
  'merge.c',
  'options.c',
  'pipeline.c',
  'plugin.c',
  'reader.c',
  'registry.c',
  'rehearsal.c',
  'report.c',
  'rule_reader.c',
  'runner.c',
  'source.c',
  'yaml_tree.c',
)
