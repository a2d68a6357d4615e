suites += files(
  'agreement_test.c',
  'blame_test.c',
  'changes_test.c',
  'quantized_test.c',
  'trials_test.c',
)
