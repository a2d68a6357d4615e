suites += files('agreement_test.c', 'blame_test.c', 'trials_test.c')
