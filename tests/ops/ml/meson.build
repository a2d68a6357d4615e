suites += files(
  'features_test.c',
  'maps_test.c',
  'predictors_test.c',
  'strings_test.c',
  'trees_test.c',
)
