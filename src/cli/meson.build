executable(
  'onnxclean',
  'check.c',
  'clean.c',
  'common.c',
  'flags.c',
  'main.c',
  'passes.c',
  'pipelines.c',
  'run.c',
  'verify.c',
  dependencies: internals_dep,
  install: true,
)
