installation = import('python').find_installation(pure: false)
site = installation.get_install_dir()
package_folder = site / 'onnxclean'

installation.install_sources('onnxclean_command.py')
install_subdir('onnxclean', install_dir: site, exclude_directories: '__pycache__')
install_subdir('../../include/onnxclean', install_dir: package_folder / 'include')

shared_module(
  'onnxclean',
  link_whole: library,
  link_args: stays_loaded,
  dependencies: dependencies,
  install: true,
  install_dir: package_folder,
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
  install_dir: package_folder,
)
