sources += files('activations.c')
