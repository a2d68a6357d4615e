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

- name: where_not
  match: y = Where(Not(c), a, b)
  replace: y = Where(c, b, a)
  changes: nothing

# Which of 0 and -0 is the larger is the runtime's choice.
- name: max_then_min
  match: y = Min(Max(x, @low), @high)
  when: type(x, float, double, float16, int32, int64), between(@high, @low, inf)
  replace: y = Clip(x, @low, @high)
  changes: sign_of_zero

- name: min_then_max
  match: y = Max(Min(x, @high), @low)
  when: type(x, float, double, float16, int32, int64), between(@high, @low, inf)
  replace: y = Clip(x, @low, @high)
  changes: sign_of_zero

- name: relu_then_min
  match: y = Min(Relu(x), @high)
  when: type(x, float, double, float16, int32, int64), between(@high, 0, inf)
  replace: y = Clip(x, 0, @high)
  changes: sign_of_zero

- name: min_then_relu
  match: y = Relu(Min(x, @high))
  when: type(x, float, double, float16, int32, int64), between(@high, 0, inf)
  replace: y = Clip(x, 0, @high)
  changes: sign_of_zero
