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
subdir('text')
