# MergeElementwise. Narrower types are not to be rounded another way.

- name: times_reciprocal
  match: y = Mul(a, Reciprocal(b))
  when: type(b, float, double)
  replace: y = Div(a, b)
  changes: last_bits

- name: times_one_over
  match: y = Mul(a, Div(1, b))
  when: type(b, float, double)
  replace: y = Div(a, b)
  changes: last_bits
