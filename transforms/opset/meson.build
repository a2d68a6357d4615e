transform_sources += files()
