cli_sources = files(
  'clean.c',
  'commands.c',
  'common.c',
  'describe.c',
  'flags.c',
  'heap.c',
  'last_resort.c',
  'main.c',
  'progress.c',
  'run.c',
)

# It sees the public headers alone. Plug-ins find the whole public API in the program itself.
program = executable(
  'onnxclean',
  cli_sources,
  dependencies: onnxclean_dep,
  link_whole: library,
  export_dynamic: true,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: is_wheel ? package_folder : get_option('bindir'),
)

# This fails to link if the program needs more than the library exports.
executable(
  'onnxclean_shared',
  objects: program.extract_objects(cli_sources),
  link_with: libraries.get_shared_lib(),
  dependencies: dependency('threads'),
)

if is_wheel or not meson.can_run_host_binaries()
  subdir_done()
endif

foreach format, place : {
  'man': ['onnxclean.1', get_option('mandir') / 'man1'],
  'bash': ['onnxclean.bash', get_option('datadir') / 'bash-completion/completions'],
}
  custom_target(
    output: place[0],
    command: [program, 'describe', format],
    capture: true,
    install: true,
    install_dir: place[1],
  )
endforeach
