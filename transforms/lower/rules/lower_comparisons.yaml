# Not(Less(a, b)) would be true of NaN.
- name: greater_or_equal
  match: y = GreaterOrEqual(a, b)
  replace: y = Or(Greater(a, b), Equal(a, b))
  changes: nothing
- name: less_or_equal
  match: y = LessOrEqual(a, b)
  replace: y = Or(Less(a, b), Equal(a, b))
  changes: nothing
