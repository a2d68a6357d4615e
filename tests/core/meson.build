suites += files('dtype_test.c', 'model_test.c', 'rewriter_test.c')
