# Truth values, as one another and as the floats 0 and 1. The type 1 is float, and 9 is bool.
- {name: not_by_equal, match: y = Not(x), replace: "y = Equal(x, 0)", changes: nothing}
- {name: not_by_xor, match: y = Not(x), replace: "y = Xor(x, 1)", changes: nothing}
- {name: not_by_less, match: y = Not(x), replace: "y = Less(Cast <to = 1> (x), 0.5)", changes: nothing}
- name: not_by_sub
  match: y = Not(x)
  replace: y = Cast <to = 9> (Sub(1, Cast <to = 1> (x)))
  changes: nothing

- name: and_by_mul
  match: y = And(a, b)
  replace: y = Cast <to = 9> (Mul(Cast <to = 1> (a), Cast <to = 1> (b)))
  changes: nothing
- {name: and_by_or, match: "y = And(a, b)", replace: "y = Not(Or(Not(a), Not(b)))", changes: nothing}
- name: or_by_add
  match: y = Or(a, b)
  replace: y = Cast <to = 9> (Add(Cast <to = 1> (a), Cast <to = 1> (b)))
  changes: nothing
- {name: or_by_and, match: "y = Or(a, b)", replace: "y = Not(And(Not(a), Not(b)))", changes: nothing}
- {name: xor_by_equal, match: "y = Xor(a, b)", replace: "y = Not(Equal(a, b))", changes: nothing}
- name: xor_by_sub
  match: y = Xor(a, b)
  replace: y = Cast <to = 9> (Sub(Cast <to = 1> (a), Cast <to = 1> (b)))
  changes: nothing
- name: xor_by_and
  match: y = Xor(a, b)
  replace: y = And(Or(a, b), Not(And(a, b)))
  changes: nothing
- name: equal_by_xor
  match: y = Equal(a, b)
  when: type(a, bool)
  replace: y = Not(Xor(a, b))
  changes: nothing

- name: cast_from_bool
  match: y = Cast <to = @to> (x)
  when: type(x, bool), not is(@to, 9)
  replace: y = Where(x, 1, 0)
  changes: nothing
- name: cast_integers_to_bool
  match: y = Cast <to = 9> (x)
  when: integers(x)
  replace: y = Not(Equal(x, 0))
  changes: nothing
- name: cast_floats_to_bool
  match: y = Cast <to = 9> (x)
  when: floats(x)
  replace: y = Not(Equal(x, 0))
  changes: nothing

- name: where_of_bools
  match: y = Where(c, a, b)
  when: type(a, bool)
  replace: y = Or(And(c, a), And(Not(c), b))
  changes: nothing
# A Where is often there to drop a NaN or an infinity, which a product with 0 would let through.
- name: where_by_products
  match: y = Where(c, a, b)
  when: finite(a), finite(b)
  replace: |
    chosen = CastLike(c, a)
    y = Add(Mul(a, chosen), Mul(b, Sub(1, chosen)))
  changes: sign_of_zero
