sources += files('../validate.c', 'conform.c', 'schema.c')

sources += custom_target(
  input: files(
    '../../../scripts/embed_schemas.py',
    '../../../data/operators.tsv',
    '../../../data/qonnx_operators.tsv',
  ),
  output: 'schema_table.c',
  command: [python, '@INPUT@', '@OUTPUT@'],
)
