sources += files(
  'bounds.c',
  'choices.c',
  'compare.c',
  'division.c',
  'parse.c',
  'polynomial.c',
  'table.c',
  'text.c',
)
