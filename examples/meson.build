# Built here so that they are compiled and linted. The tests build them against an installation.
executable('flow', 'flow.c', dependencies: onnxclean_dep)
shared_module('plugin', 'plugin.c', include_directories: public_headers)
shared_module('operator', 'operator.c', include_directories: public_headers)
