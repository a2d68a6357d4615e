sources += files(
  'build.c',
  'inherit.c',
  'inline.c',
  'naming.c',
  'options.c',
  'record.c',
  'replace.c',
  'rewriter.c',
  'seen.c',
  'sensitivity.c',
  'successor.c',
  'trial.c',
)
