suites += files('movement_kernels_test.c', 'movement_shapes_test.c', 'walk_test.c')
