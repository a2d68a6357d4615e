suites += files('dim_test.c')
