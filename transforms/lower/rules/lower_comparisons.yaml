# Not(Less(a, b)) would be true of NaN.
- name: greater_or_equal
  match: y = GreaterOrEqual(a, b)
  replace: y = Or(Greater(a, b), Equal(a, b))
  changes: nothing
- name: less_or_equal
  match: y = LessOrEqual(a, b)
  replace: y = Or(Less(a, b), Equal(a, b))
  changes: nothing

- {name: greater_by_less, match: "y = Greater(a, b)", replace: "y = Less(b, a)", changes: nothing}
- {name: less_by_greater, match: "y = Less(a, b)", replace: "y = Greater(b, a)", changes: nothing}
- name: at_least_by_at_most
  match: y = GreaterOrEqual(a, b)
  replace: y = LessOrEqual(b, a)
  changes: nothing
- name: at_most_by_at_least
  match: y = LessOrEqual(a, b)
  replace: y = GreaterOrEqual(b, a)
  changes: nothing
- name: integers_at_least
  match: y = GreaterOrEqual(a, b)
  when: integers(a)
  replace: y = Not(Less(a, b))
  changes: nothing
- name: less_by_bounds
  match: y = Less(a, b)
  replace: y = And(LessOrEqual(a, b), Not(GreaterOrEqual(a, b)))
  changes: nothing
# Only NaN is neither below inf nor above -inf.
- name: equal_by_order
  match: y = Equal(a, b)
  replace: |
    level = Not(Or(Less(a, b), Less(b, a)))
    with_a = if(finite(a), level, And(level, Or(Less(a, inf), Less(-inf, a))))
    y = if(finite(b), with_a, And(with_a, Or(Less(b, inf), Less(-inf, b))))
  changes: nothing
# A difference that wraps round is still not 0. The type 9 is bool.
- name: equal_by_difference
  match: y = Equal(a, b)
  when: integers(a)
  replace: y = Not(Cast <to = 9> (Sub(a, b)))
  changes: nothing
- name: equal_by_bounds
  match: y = Equal(a, b)
  replace: y = And(LessOrEqual(a, b), GreaterOrEqual(a, b))
  changes: nothing

- {name: is_nan, match: y = IsNaN(x), replace: "y = Not(Equal(x, x))", changes: nothing}
- {name: is_inf, match: y = IsInf(x), replace: "y = Equal(Abs(x), inf)", changes: nothing}
- name: is_positive_inf
  match: y = IsInf <detect_negative = 0> (x)
  replace: y = Equal(x, inf)
  changes: nothing
- name: is_negative_inf
  match: y = IsInf <detect_positive = 0> (x)
  replace: y = Equal(x, -inf)
  changes: nothing
- name: is_neither_inf
  match: y = IsInf <detect_negative = 0, detect_positive = 0> (x)
  replace: y = Less(x, x)
  changes: nothing
