suites += files('ranges_test.c')
