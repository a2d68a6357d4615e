sources += files('build.c', 'options.c', 'replace.c', 'rewriter.c')
