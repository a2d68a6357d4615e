sources += files('executor.c', 'limits.c', 'plan.c', 'traits.c')
