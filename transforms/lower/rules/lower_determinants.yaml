- name: det_of_1
  match: y = Det(x)
  when: shape(x, [batch..., 1, 1])
  replace: y = Squeeze <axes = [-2, -1]> (x)
  changes: [sign_of_zero]
- name: det_of_2
  match: y = Det(x)
  when: shape(x, [batch..., 2, 2])
  replace: |
    w = wide(x)
    p = Mul(Gather <axis = -2> (w, 0), Gather <axis = -1> (Gather <axis = -2> (w, 1), [1, 0]))
    y = CastLike(Sub(Gather <axis = -1> (p, 0), Gather <axis = -1> (p, 1)), x)
  changes: [last_bits, tiny_values, sign_of_zero, non_finite]
# The first row times the cross product of the others.
- name: det_of_3
  match: y = Det(x)
  when: shape(x, [batch..., 3, 3])
  replace: |
    w = wide(x)
    b = Gather <axis = -2> (w, 1)
    c = Gather <axis = -2> (w, 2)
    ahead = Mul(Gather <axis = -1> (b, [1, 2, 0]), Gather <axis = -1> (c, [2, 0, 1]))
    behind = Mul(Gather <axis = -1> (b, [2, 0, 1]), Gather <axis = -1> (c, [1, 2, 0]))
    terms = Mul(Gather <axis = -2> (w, 0), Sub(ahead, behind))
    y = CastLike(ReduceSum <axes = [-1], keepdims = 0> (terms), x)
  changes: [last_bits, tiny_values, sign_of_zero, non_finite]
