sources += files(
  'column.c',
  'encoders.c',
  'features.c',
  'forest.c',
  'linear.c',
  'maps.c',
  'ngrams.c',
  'scores.c',
  'strings.c',
  'svm.c',
  'trees.c',
)
