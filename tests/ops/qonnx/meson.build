suites += files('qonnx_domains_test.c', 'qonnx_kernels_test.c')
