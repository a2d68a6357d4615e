# Built here so that they are compiled and linted. tests/python/test_axis_maps.py builds and runs them.
foreach name : ['outside_operators', 'try_axis_map']
  shared_module(name, name + '.c', include_directories: public_headers)
endforeach
