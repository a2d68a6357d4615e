case_files = static_library(
  'case_files',
  files('case_file.c', 'executing.c', 'expectations.c', 'models.c', 'run_case.c'),
  dependencies: support_dep,
)

test(
  'onnxtest',
  executable('onnxtest', 'onnxtest.c', link_with: case_files, dependencies: support_dep),
  args: meson.project_source_root() / 'tests',
  timeout: 1800,
  priority: 1,
)

test(
  'onnxtest_test',
  executable('onnxtest_test', 'onnxtest_test.c', link_with: case_files, dependencies: support_dep),
  timeout: 600,
)
