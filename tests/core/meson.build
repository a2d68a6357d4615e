suites += files(
  'annotation_test.c',
  'budget_test.c',
  'dtype_test.c',
  'model_test.c',
  'pool_test.c',
  'rewriter_test.c',
  'sensitivity_test.c',
)
