cli_sources = files(
  'check.c',
  'check_for.c',
  'clean.c',
  'common.c',
  'cost.c',
  'describe.c',
  'diff.c',
  'flags.c',
  'heap.c',
  'inspect.c',
  'last_resort.c',
  'main.c',
  'passes.c',
  'pipelines.c',
  'progress.c',
  'ranges.c',
  'run.c',
  'sizes.c',
  'table.c',
  'verify.c',
)

# Plug-ins find the whole public API in the program itself.
program = executable(
  'onnxclean',
  cli_sources,
  view_sources,
  dependencies: internals_dep,
  link_whole: library,
  export_dynamic: true,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: is_wheel ? package_folder : get_option('bindir'),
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
