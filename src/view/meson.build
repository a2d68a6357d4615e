# Only the program shows models to people, so these are not part of the library.
view_sources = files(
  'census.c',
  'diff.c',
  'drawing.c',
  'graphviz.c',
  'html.c',
  'listing.c',
  'pairing.c',
  'page.c',
)
