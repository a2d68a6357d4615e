sources += files(
  'channels_last.c',
  'families.c',
  'quantizers.c',
  'threshold.c',
  'windows.c',
  'xnor.c',
)
