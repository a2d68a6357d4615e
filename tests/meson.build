subdir('axes')
subdir('fuzz')

check = dependency('check')
subdir('support')
subdir('onnxtest')

# Each folder adds its files, and each file is a suite of its own.
suites = []
foreach folder : [
  'core', 'dim', 'io', 'text', 'ops', 'passes', 'opset', 'verify', 'analysis', 'pipeline',
  'profiles',
]
  subdir(folder)
endforeach

fs = import('fs')
foreach suite : suites
  name = fs.stem(suite)
  test(name, executable(name, suite, dependencies: support_dep), timeout: 600)
endforeach
