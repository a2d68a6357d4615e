transform_sources += files(
  'change_batch_size.c',
  'extract_subgraph.c',
  'fix_inputs.c',
  'insert_top_k.c',
  'make_dim_dynamic.c',
  'rebatch.c',
  'remove_static_graph_inputs.c',
  'rename_interface.c',
  'set_input_shapes.c',
)
