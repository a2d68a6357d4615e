suites += files('conditions_test.c', 'profile_test.c')
