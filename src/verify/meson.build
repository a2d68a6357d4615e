sources += files(
  'agree.c',
  'claims.c',
  'guesses.c',
  'inputs.c',
  'interface.c',
  'nudge.c',
  'readers.c',
  'search.c',
  'trace.c',
  'trial.c',
  'variables.c',
  'verify.c',
)
