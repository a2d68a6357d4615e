# What the text syntax cannot spell. The .onnxtest files need no list.
suites += files('normalize/densify_initializers_test.c', 'normalize/normalize_storage_test.c')
