suites += files(
  'bad_file_test.c',
  'datum_file_test.c',
  'external_data_test.c',
  'file_test.c',
  'repair_test.c',
  'round_trip_test.c',
  'stored_tensor_test.c',
)
