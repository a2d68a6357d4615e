sources += files(
  'borrowing.c',
  'channels_last.c',
  'quantizers.c',
  'threshold.c',
  'windows.c',
)
