suites += files('public_test.c', 'ranges_test.c')
