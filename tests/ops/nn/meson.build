suites += files(
  'nn_norm_test.c',
  'nn_product_test.c',
  'nn_sequence_test.c',
  'nn_window_test.c',
)
