subdir('dim')
subdir('schema')

sources += files(
  'attribute.c',
  'clone.c',
  'datum.c',
  'declare.c',
  'dtype.c',
  'graph.c',
  'model.c',
  'node.c',
  'scope.c',
  'tensor.c',
  'type.c',
  'value.c',
)
