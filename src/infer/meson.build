sources += files('infer.c', 'values.c')
