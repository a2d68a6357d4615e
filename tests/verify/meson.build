suites += files('blame_test.c', 'changes_test.c', 'record_test.c', 'settings_test.c')
