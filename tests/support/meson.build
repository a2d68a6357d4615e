support_dep = declare_dependency(include_directories: include_directories('.'), dependencies: [internals_dep, check])
