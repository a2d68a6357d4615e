transform_sources = files('builtin.c')

subdir('opset')

# Built apart, so that the compiler keeps the passes to the public API.
transforms = static_library(
  'transforms',
  transform_sources,
  include_directories: public_headers,
  gnu_symbol_visibility: 'hidden',
)
