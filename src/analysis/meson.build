sources += files(
  'constants.c',
  'cost.c',
  'cost_json.c',
  'datatypes.c',
  'range_analysis.c',
  'ranges/ranges.c',
  'ranges/sources.c',
  'ranges/summary.c',
)
