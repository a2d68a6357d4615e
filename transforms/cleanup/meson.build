transform_sources += files(
  'give_tensor_names.c',
  'give_unique_node_names.c',
  'give_unique_parameter_tensors.c',
  'infer_shapes.c',
  'merge_duplicates.c',
  'remove_expansions.c',
  'remove_identity.c',
  'remove_no_ops.c',
  'remove_unused.c',
  'rename_idents.c',
  'sort_commutative_inputs.c',
  'sort_graph.c',
  'strip_metadata.c',
  'tie_tables.c',
)
rule_files += files('remove_no_ops.yaml')
