# RemoveNoOps, beside the rules in remove_no_ops.c.

# Adding 0 turns -0 into +0, and adding -0 changes nothing.
- {name: plus_minus_zero, match: "y = Add(x, -0.0)", replace: y = x, changes: nothing}
- {name: plus_zero, match: "y = Add(x, 0)", replace: y = x, changes: sign_of_zero}
- {name: minus_zero, match: "y = Sub(x, 0)", replace: y = x, changes: nothing}
- {name: minus_minus_zero, match: "y = Sub(x, -0.0)", replace: y = x, changes: sign_of_zero}

- {name: times_one, match: "y = Mul(x, 1)", replace: y = x, changes: nothing}
- {name: over_one, match: "y = Div(x, 1)", replace: y = x, changes: nothing}
- {name: first_power, match: "y = Pow(x, 1)", replace: y = x, changes: nothing}
- {name: and_true, match: "y = And(x, 1)", replace: y = x, changes: nothing}
- {name: or_false, match: "y = Or(x, 0)", replace: y = x, changes: nothing}
- {name: no_lower_bound, match: "y = Max(x, -inf)", replace: y = x, changes: nothing}
- {name: no_upper_bound, match: "y = Min(x, inf)", replace: y = x, changes: nothing}
- {name: where_true, match: "y = Where(1, x, other)", when: "fits(other, x)", replace: y = x, changes: nothing}
- {name: where_false, match: "y = Where(0, other, x)", when: "fits(other, x)", replace: y = x, changes: nothing}

- {name: neg_twice, match: "y = Neg(Neg(x))", replace: y = x, changes: nothing}
- {name: not_twice, match: "y = Not(Not(x))", replace: y = x, changes: nothing}
- {name: abs_twice, match: "once = Abs(x)  y = Abs(once)", replace: y = once, changes: nothing}
- {name: relu_twice, match: "once = Relu(x)  y = Relu(once)", replace: y = once, changes: nothing}

- {name: concat_of_one, match: "y = Concat <axis = @_> (x)", replace: y = x, changes: nothing}
- {name: max_of_one, match: "y = Max(x)", replace: y = x, changes: nothing}
- {name: mean_of_one, match: "y = Mean(x)", replace: y = x, changes: nothing}
- {name: min_of_one, match: "y = Min(x)", replace: y = x, changes: nothing}
- {name: sum_of_one, match: "y = Sum(x)", replace: y = x, changes: nothing}

- name: expand_to_same
  match: y = Expand(x, _)
  when: same_shape(x, y)
  replace: y = x
  changes: nothing
- name: flatten_to_same
  match: y = Flatten <axis = @_> (x)
  when: same_shape(x, y)
  replace: y = x
  changes: nothing
- name: reshape_to_same
  match: y = Reshape <allowzero = @_> (x, _)
  when: same_shape(x, y)
  replace: y = x
  changes: nothing
- name: squeeze_to_same
  match: y = Squeeze <axes = @_> (x)
  when: same_shape(x, y)
  replace: y = x
  changes: nothing
- name: tile_to_same
  match: y = Tile(x, _)
  when: same_shape(x, y)
  replace: y = x
  changes: nothing
