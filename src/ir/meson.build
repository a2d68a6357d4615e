subdir('dim')
subdir('schema')

sources += files(
  'datum.c',
  'dtype.c',
  'tensor.c',
)
