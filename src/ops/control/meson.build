sources += files('body.c', 'if.c', 'loop.c', 'scan.c', 'sequence_map.c')
