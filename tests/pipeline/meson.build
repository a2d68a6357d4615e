suites += files('pipeline_file_test.c', 'runner_test.c', 'threads_test.c')
