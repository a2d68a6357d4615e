sources += files('build.c', 'inline.c', 'options.c', 'replace.c', 'rewriter.c')
