suites += files(
  'agreement_test.c',
  'blame_test.c',
  'changes_test.c',
  'local_test.c',
  'quantized_test.c',
  'record_test.c',
  'trials_test.c',
)
