sources += files(
  'body.c',
  'build.c',
  'conform.c',
  'functions.c',
  'literal.c',
  'match.c',
  'parse.c',
  'product.c',
  'provenance.c',
  'text_rule.c',
)
