installation = import('python').find_installation(pure: false)
site = installation.get_install_dir()

install_subdir('onnxclean', install_dir: site, exclude_directories: '__pycache__')
install_subdir('../../include/onnxclean', install_dir: site / 'onnxclean/include')

shared_module(
  'onnxclean',
  link_whole: library,
  dependencies: dependencies,
  install: true,
  install_dir: site / 'onnxclean',
)

custom_target(
  output: 'signatures.json',
  command: [
    python,
    files('../../scripts/list_signatures.py'),
    meson.project_source_root() / 'include/onnxclean',
    '@OUTPUT@',
  ],
  build_always_stale: true,
  install: true,
  install_dir: site / 'onnxclean',
)
