sources += files()
subdir('text')
