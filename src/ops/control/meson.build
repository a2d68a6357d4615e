sources += files('body.c', 'families.c', 'if.c', 'loop.c', 'scan.c', 'sequence_map.c')
