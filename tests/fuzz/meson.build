# With -Dfuzz=true each target is a fuzzer. Without, it runs the files that it is given.
is_fuzzing = get_option('fuzz')
fuzz_support = static_library(
  'fuzz_support',
  'fuzz.c',
  is_fuzzing ? [] : 'replay.c',
  dependencies: internals_dep,
)
# For the targets that mutate words too: how many mutations in ten.
word_edits = {'flow': 9, 'rules': 6, 'target': 6}

foreach target : ['model', 'text', 'npy', 'pipeline', 'rules', 'target', 'data', 'flow']
  mutator = target not in word_edits ? [] : static_library(
    target + '_mutator',
    'mutator.c',
    c_args: '-DWORD_EDITS_IN_TEN=@0@'.format(word_edits[target]),
    dependencies: internals_dep,
  )
  executable(
    target + '_fuzzer',
    target + '_fuzzer.c',
    link_with: fuzz_support,
    link_whole: is_fuzzing ? mutator : [],
    link_args: is_fuzzing ? '-fsanitize=fuzzer' : [],
    dependencies: internals_dep,
  )
endforeach
