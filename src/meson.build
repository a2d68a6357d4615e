private_headers = include_directories('.')

sources = files(
  'base/account.c',
  'base/arena.c',
  'base/error.c',
  'base/json.c',
  'base/map.c',
  'base/text.c',
  'base/threads.c',
  'base/version.c',
)
# Generated headers, which all that includes them must wait for.
generated_headers = []

subdir('ir')
subdir('io')
subdir('ops')
subdir('infer')
subdir('exec')
subdir('rewrite')
subdir('match')
subdir('emit')
subdir('rules')
subdir('verify')
subdir('analysis')
subdir('pipeline')
subdir('importers')
subdir('show')

libraries = both_libraries(
  'onnxclean',
  sources,
  generated_headers,
  include_directories: [public_headers, private_headers],
  link_args: stays_loaded,
  dependencies: dependencies,
  link_whole: transforms,
  gnu_symbol_visibility: 'hidden',
  soversion: 1,
  install: not is_wheel,
)
library = libraries.get_static_lib()

onnxclean_dep = declare_dependency(
  link_with: library,
  include_directories: public_headers,
  dependencies: dependencies,
)
internals_dep = declare_dependency(
  include_directories: private_headers,
  sources: generated_headers,
  dependencies: onnxclean_dep,
)

if is_wheel
  subdir('python')
endif
subdir('cli')
