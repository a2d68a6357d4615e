sources += files('executor.c', 'plan.c', 'traits.c')
