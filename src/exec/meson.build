sources += files('executor.c', 'limits.c', 'on_tensors.c', 'plan.c', 'traits.c')
