project(
  'onnxclean',
  'c',
  version: '0.1.0',
  meson_version: '>=1.0.1',
  default_options: [
    'c_std=c11',
    'warning_level=2',
    'buildtype=release',
    'pkgconfig.relocatable=true',
  ],
)

cc = meson.get_compiler('c')
python = find_program('python3')
is_wheel = get_option('wheel')

# Its helper threads would crash if a host unloaded the library.
stays_loaded = cc.get_supported_link_arguments('-Wl,-z,nodelete')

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
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

dependencies = [
  cc.find_library('dl', required: false),
  cc.find_library('m', required: false),
  dependency('threads'),
  dependency('jansson'),
  dependency('libpcre2-8'),
  dependency('libprotobuf-c'),
  dependency('libutf8proc'),
  dependency('libxxhash'),
  dependency('minizip', include_type: 'system'),
  dependency('yaml-0.1'),
]

public_headers = include_directories('include')

subdir('transforms')
subdir('src')
if is_wheel
  subdir_done()
endif

if get_option('tests')
  subdir('examples')
  subdir('tests')
endif

install_subdir('include/onnxclean', install_dir: get_option('includedir'))
install_data(shipped_pipelines, install_dir: get_option('datadir') / 'onnxclean/pipelines')
import('pkgconfig').generate(libraries, description: 'Cleans, transforms and verifies ONNX models')
