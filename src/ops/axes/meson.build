sources += files('general.c', 'images.c', 'map.c', 'movement.c', 'rearrange.c')
