sources += files('../validate.c', 'conform.c', 'kernels.c', 'schema.c')

sources += custom_target(
  input: files(
    '../../../scripts/embed_schemas.py',
    '../../../data/operators.tsv',
    '../../../data/onnxruntime_operators.tsv',
    '../../../data/qonnx_operators.tsv',
    '../../../data/onnxruntime_kernels.tsv',
  ),
  output: 'schema_table.c',
  command: [python, '@INPUT@', '@OUTPUT@'],
)
