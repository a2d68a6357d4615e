# With -Dfuzz=true each target is a fuzzer. Without, it runs the files that it is given.
is_fuzzing = get_option('fuzz')
fuzz_support = static_library(
  'fuzz_support',
  'fuzz.c',
  is_fuzzing ? [] : 'replay.c',
  dependencies: internals_dep,
)
mutator = static_library('mutator', 'mutator.c', dependencies: internals_dep)

foreach target : ['model', 'text', 'npy', 'pipeline', 'flow']
  executable(
    target + '_fuzzer',
    target + '_fuzzer.c',
    link_with: fuzz_support,
    link_whole: is_fuzzing and target == 'flow' ? mutator : [],
    link_args: is_fuzzing ? '-fsanitize=fuzzer' : [],
    dependencies: internals_dep,
  )
endforeach
