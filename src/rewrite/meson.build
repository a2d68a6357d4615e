sources += files('build.c', 'inherit.c', 'inline.c', 'options.c', 'record.c', 'replace.c', 'rewriter.c', 'sensitivity.c')
