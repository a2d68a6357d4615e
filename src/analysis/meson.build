sources += files('constants.c', 'datatypes.c', 'datatypes_quantizers.c')
