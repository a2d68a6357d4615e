sources += files('constants.c', 'cost.c', 'cost_json.c', 'datatypes.c', 'datatypes_quantizers.c')
