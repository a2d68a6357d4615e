sources += files('../walk.c', 'families.c')
