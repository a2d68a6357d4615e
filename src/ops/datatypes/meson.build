sources += files('operands.c', 'quantizers.c')
