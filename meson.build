project(
  'onnxclean',
  'c',
  version: '0.1.0',
  meson_version: '>=1.0.1',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release'],
)

cc = meson.get_compiler('c')
python = find_program('python3')

add_project_arguments(
  '-D_DEFAULT_SOURCE',
  '-D_XOPEN_SOURCE=700',
  '-DOC_VERSION="@0@"'.format(meson.project_version()),
  # Fused multiply-adds would make results depend on the machine.
  '-ffp-contract=off',
  # Nothing reads errno or the floating-point flags, and honouring them stops vectorisation.
  '-fno-math-errno',
  '-fno-trapping-math',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  '-Wno-missing-field-initializers',
  language: 'c',
)

dependencies = [
  cc.find_library('m', required: false),
  dependency('jansson'),
  dependency('libpcre2-8'),
  dependency('libprotobuf-c'),
  dependency('libutf8proc'),
  dependency('libxxhash'),
  dependency('openblas', 'blas'),
  dependency('yaml-0.1'),
]

public_headers = include_directories('include')

subdir('transforms')
subdir('src')
subdir('tests')
