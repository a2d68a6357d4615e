sources += files('lexer.c', 'parse.c', 'parse_data.c', 'print.c', 'print_data.c', 'syntax.c')
