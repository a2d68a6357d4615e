suites += files(
  'conversions_test.c',
  'schema_test.c',
  'validate_test.c',
)

test(
  'operators_page',
  executable('operators_page', 'operators_page.c', dependencies: internals_dep),
  args: files('../../docs/operators.md'),
)
