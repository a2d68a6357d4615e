transform_sources = files('builtin.c')
rule_files = []
subdir('cleanup')
subdir('fold')
subdir('fuse')
subdir('interface')
subdir('layout')
subdir('lower')
subdir('normalize')
subdir('opset')
subdir('precision')
subdir('quantize')
subdir('streamline')

# Built apart, so that the compiler keeps the passes to the public API.
transforms = static_library(
  'transforms',
  transform_sources,
  include_directories: public_headers,
  gnu_symbol_visibility: 'hidden',
)
