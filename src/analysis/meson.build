sources += files('datatypes.c', 'datatypes_quantizers.c')
