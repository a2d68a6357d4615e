- {name: sub_by_add, match: "y = Sub(a, b)", replace: "y = Add(a, Neg(b))", changes: nothing}
- {name: add_by_sum, match: "y = Add(a, b)", replace: "y = Sum(a, b)", changes: nothing}
- {name: add_by_sub, match: "y = Add(a, b)", replace: "y = Sub(a, Neg(b))", changes: nothing}
- name: neg_by_sub
  match: y = Neg(x)
  replace: y = if(floats(x), Sub(-0.0, x), Sub(0, x))
  changes: nothing
- name: square_by_pow
  match: y = Mul(x, x)
  when: floats(x)
  replace: y = Pow(x, 2)
  changes: last_bits

- {name: reciprocal_by_div, match: y = Reciprocal(x), replace: "y = Div(1, x)", changes: nothing}
- {name: reciprocal_by_pow, match: y = Reciprocal(x), replace: "y = Pow(x, -1)", changes: last_bits}
# Only the reciprocal of a subnormal number overflows.
- name: div_by_reciprocal
  match: y = Div(a, b)
  when: floats(a)
  replace: y = CastLike(Mul(wide(a), Reciprocal(wide(b))), a)
  changes: [last_bits, non_finite]
- name: sqrt_by_pow
  match: y = Sqrt(x)
  replace: y = Pow(x, 0.5)
  changes: [last_bits, sign_of_zero, non_finite]

- name: abs_of_unsigned
  match: y = Abs(x)
  when: type(x, uint8, uint16, uint32, uint64)
  replace: y = x
  changes: nothing
- name: abs_by_relu
  match: y = Abs(x)
  # The lowest integer is its own negative, and its own Abs.
  replace: y = if(floats(x), Add(Relu(x), Relu(Neg(x))), Sub(Relu(x), Sub(x, Relu(x))))
  changes: nothing
- {name: abs_by_max, match: y = Abs(x), replace: "y = Max(x, Neg(x))", changes: sign_of_zero}
- name: sign_by_where
  match: y = Sign(x)
  replace: y = Where(Less(0, x), 1, Where(Less(x, 0), -1, x))
  changes: sign_of_zero
- name: sign_of_integers
  match: y = Sign(x)
  when: integers(x)
  replace: y = Sub(CastLike(Less(0, x), x), CastLike(Less(x, 0), x))
  changes: nothing
# Two factors take the smallest float beyond 1.
- name: sign_by_clip
  match: y = Sign(x)
  when: type(x, float)
  replace: y = Clip(Mul(Clip(Mul(x, 1e30), -1, 1), 1e30), -1, 1)
  changes: sign_of_zero

- name: max_by_clip
  match: y = Max(x, @low)
  when: floats(x), between(@low, -inf, inf)
  replace: y = Clip(x, @low, inf)
  changes: nothing
- name: min_by_clip
  match: y = Min(x, @high)
  when: floats(x), between(@high, -inf, inf)
  replace: y = Clip(x, -inf, @high)
  changes: nothing
- name: max_with_number
  match: y = Max(a, b)
  when: finite(b)
  replace: y = Where(Less(a, b), b, a)
  changes: nothing
- name: min_with_number
  match: y = Min(a, b)
  when: finite(b)
  replace: y = Where(Less(b, a), b, a)
  changes: nothing
- name: max_by_min
  match: y = Max(a, b)
  when: floats(a)
  replace: y = Neg(Min(Neg(a), Neg(b)))
  changes: nothing
- name: min_by_max
  match: y = Min(a, b)
  when: floats(a)
  replace: y = Neg(Max(Neg(a), Neg(b)))
  changes: nothing
# The Equal lets a NaN in b through.
- name: max_by_where
  match: y = Max(a, b)
  replace: y = Where(Less(a, b), b, Where(Equal(b, b), a, b))
  changes: nothing
- name: min_by_where
  match: y = Min(a, b)
  replace: y = Where(Less(b, a), b, Where(Equal(b, b), a, b))
  changes: nothing
- name: max_by_reduction
  match: y = Max(a, b)
  when: same_shape(a, b)
  replace: |
    both = Concat <axis = 0> (Unsqueeze <axes = [0]> (a), Unsqueeze <axes = [0]> (b))
    y = ReduceMax <axes = [0], keepdims = 0> (both)
  changes: nothing

- {name: floor_by_ceil, match: y = Floor(x), replace: y = Neg(Ceil(Neg(x))), changes: nothing}
- {name: ceil_by_floor, match: y = Ceil(x), replace: y = Neg(Floor(Neg(x))), changes: nothing}
# A half goes down from an odd ceiling. A -0 comes through Where's last input, since onnxruntime
# makes 0 of it in the other.
- name: round_by_floor
  match: y = Round(x)
  replace: |
    up = Ceil(x)
    middle = Sub(up, 0.5)
    half = Mul(up, 0.5)
    tie_goes_down = And(Equal(x, middle), Less(Floor(half), half))
    y = Where(Or(Less(x, middle), tie_goes_down), Floor(x), up)
  changes: nothing
- name: floor_by_round
  match: y = Floor(x)
  replace: |
    nearest = Round(x)
    y = Sub(nearest, CastLike(Less(x, nearest), x))
  changes: nothing
# Larger numbers are whole. They, NaN and -0 pass by the Cast, to int64 (7) or int32 (6).
- name: floor_by_cast
  match: y = Floor(input)
  replace: |
    x = wide(input)
    size = Abs(x)
    small = Where(if(type(x, double), Less(size, 4503599627370496), Less(size, 8388608)), x, 0)
    cut = CastLike(if(type(x, double), Cast <to = 7> (small), Cast <to = 6> (small)), x)
    below = Sub(cut, CastLike(Less(small, cut), x))
    y = CastLike(Where(Less(0, Abs(Sub(small, cut))), below, x), input)
  changes: nothing

# For floats, the quotient may round to the next whole number.
- name: truncated_remainder
  match: y = Mod <fmod = 1> (a, b)
  when: integers(a)
  replace: y = Sub(a, Mul(Div(a, b), b))
  changes: nothing
- name: remainder_of_unsigned
  match: y = Mod(a, b)
  when: type(a, uint8, uint16, uint32, uint64)
  replace: y = Sub(a, Mul(Div(a, b), b))
  changes: nothing
- name: floored_remainder
  match: y = Mod(a, b)
  when: type(a, int8, int16, int32, int64)
  replace: |
    rest = Sub(a, Mul(Div(a, b), b))
    y = Add(rest, Mul(b, CastLike(Less(Mul(Sign(rest), Sign(b)), 0), b)))
  changes: nothing
- {name: bitwise_not, match: y = BitwiseNot(x), replace: "y = Sub(-1, x)", changes: nothing}

# An Identity is left only where it gives an output its name.
- {name: identity_by_mul, match: y = Identity(x), replace: "y = Mul(x, 1)", changes: nothing}
- {name: identity_by_concat, match: y = Identity(x), replace: y = Concat <axis = 0> (x), changes: nothing}
