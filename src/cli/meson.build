cli_sources = files(
  'check.c',
  'check_for.c',
  'clean.c',
  'common.c',
  'cost.c',
  'flags.c',
  'main.c',
  'passes.c',
  'pipelines.c',
  'ranges.c',
  'run.c',
  'sizes.c',
  'table.c',
  'verify.c',
)

executable('onnxclean', cli_sources, dependencies: internals_dep, install: true)
