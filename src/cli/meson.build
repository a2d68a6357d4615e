cli_sources = files(
  'check.c',
  'check_for.c',
  'clean.c',
  'common.c',
  'cost.c',
  'flags.c',
  'last_resort.c',
  'main.c',
  'passes.c',
  'pipelines.c',
  'progress.c',
  'ranges.c',
  'run.c',
  'sizes.c',
  'table.c',
  'verify.c',
)

# Plug-ins find the whole public API in the program itself.
executable(
  'onnxclean',
  cli_sources,
  dependencies: internals_dep,
  link_whole: library,
  export_dynamic: true,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: is_wheel ? package_folder : get_option('bindir'),
)
