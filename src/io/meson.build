onnx_messages = custom_target(
  'onnx_messages',
  input: 'onnx.proto',
  output: ['onnx.pb-c.c', 'onnx.pb-c.h'],
  command: [
    find_program('protoc-c'),
    '--proto_path=@CURRENT_SOURCE_DIR@',
    '--c_out=@OUTDIR@',
    '@INPUT@',
  ],
)
generated_headers += onnx_messages[1]

sources += onnx_messages[0]
sources += files(
  'access.c',
  'data_file.c',
  'data_read.c',
  'data_write.c',
  'datum_file.c',
  'export_devices.c',
  'export_graph.c',
  'export_labels.c',
  'export_model.c',
  'external.c',
  'file.c',
  'format.c',
  'import_attribute.c',
  'import_constants.c',
  'import_graph.c',
  'import_model.c',
  'import_qonnx.c',
  'inference_reads.c',
  'ir_version.c',
  'load.c',
  'npy.c',
  'save.c',
  'tensors.c',
  'types.c',
  'wire.c',
)
subdir('text')
