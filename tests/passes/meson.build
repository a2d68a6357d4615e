suites += files(
  'fold_constants_test.c',
  'housekeeping_test.c',
  'infer_shapes_test.c',
  'rename_idents_test.c',
  'resize_roi_test.c',
  'split_to_slices_test.c',
)
