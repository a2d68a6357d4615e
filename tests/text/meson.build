suites += files('text_syntax_test.c')
