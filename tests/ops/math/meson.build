suites += files(
  'cast_ops_test.c',
  'elementary_test.c',
  'elementwise_ops_test.c',
  'fourier_ops_test.c',
  'optimizer_ops_test.c',
  'quantize_ops_test.c',
  'random_ops_test.c',
  'reduce_ops_test.c',
  'symbolic_ops_test.c',
)
