support = static_library(
  'support',
  files('describe.c', 'parsing.c', 'passes.c', 'suite.c'),
  dependencies: [internals_dep, check],
)
support_dep = declare_dependency(
  link_with: support,
  include_directories: include_directories('.'),
  dependencies: [internals_dep, check],
)
