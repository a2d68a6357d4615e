subdir('dim')
subdir('schema')

sources += files(
  'alike.c',
  'annotation.c',
  'attribute.c',
  'clone.c',
  'cut.c',
  'datatype.c',
  'datum.c',
  'declare.c',
  'dtype.c',
  'graph.c',
  'join.c',
  'join_names.c',
  'join_sizes.c',
  'model.c',
  'node.c',
  'ranking.c',
  'scope.c',
  'size_names.c',
  'tensor.c',
  'tensor_bulk.c',
  'type.c',
  'understudy.c',
  'value.c',
)
