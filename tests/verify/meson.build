suites += files('blame_test.c', 'chain_test.c', 'changes_test.c', 'record_test.c', 'settings_test.c')
