suites += files('records_test.c')
suites += files(
  'math/elementary_test.c',
  'ml/maps_test.c',
  'movement/slice_sizes_test.c',
  'movement/walk_test.c',
  'nn/product_test.c',
  'qonnx/qonnx_domains_test.c',
)
