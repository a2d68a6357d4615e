suites += files('control_flow_test.c')
