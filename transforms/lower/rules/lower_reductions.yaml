- name: sum_of_sizes
  match: y = ReduceL1 <axes = @axes, keepdims = @keep> (x)
  replace: y = ReduceSum <axes = @axes, keepdims = @keep> (Abs(x))
  changes: order_of_sum
- name: sum_of_squares
  match: y = ReduceSumSquare <axes = @axes, keepdims = @keep> (x)
  replace: y = ReduceSum <axes = @axes, keepdims = @keep> (Mul(x, x))
  changes: order_of_sum
- name: length
  match: y = ReduceL2 <axes = @axes, keepdims = @keep> (x)
  replace: y = CastLike(Sqrt(ReduceSumSquare <axes = @axes, keepdims = @keep> (wide(x))), x)
  changes: order_of_sum
- name: log_of_sum
  match: y = ReduceLogSum <axes = @axes, keepdims = @keep> (x)
  replace: y = CastLike(Log(ReduceSum <axes = @axes, keepdims = @keep> (wide(x))), x)
  changes: order_of_sum
# The shift is the largest element, kept finite. The last ReduceSum only drops axes.
- name: log_of_exponentials
  match: y = ReduceLogSumExp <axes = @axes, keepdims = @keep> (input)
  when: floats(input)
  replace: |
    x = wide(input)
    largest = ReduceMax <axes = @axes> (x)
    shift = if(type(x, double), Clip(largest, -1.7976931348623157e308, 1.7976931348623157e308),
               Clip(largest, -3.4028234663852886e38, 3.4028234663852886e38))
    kept = Add(Log(ReduceSum <axes = @axes> (Exp(Sub(x, shift)))), shift)
    y = CastLike(if(is(@keep, 1), kept, ReduceSum <axes = @axes, keepdims = 0> (kept)), input)
  changes: order_of_sum

- name: least_by_largest
  match: y = ReduceMin <axes = @axes, keepdims = @keep> (x)
  when: floats(x)
  replace: y = Neg(ReduceMax <axes = @axes, keepdims = @keep> (Neg(x)))
  changes: nothing
- name: largest_by_least
  match: y = ReduceMax <axes = @axes, keepdims = @keep> (x)
  when: floats(x)
  replace: y = Neg(ReduceMin <axes = @axes, keepdims = @keep> (Neg(x)))
  changes: nothing
# The lowest integer has no negative, but -1 - x turns the whole range round.
- name: least_integer
  match: y = ReduceMin <axes = @axes, keepdims = @keep> (x)
  when: integers(x)
  replace: y = Sub(-1, ReduceMax <axes = @axes, keepdims = @keep> (Sub(-1, x)))
  changes: nothing
- name: arg_min_by_arg_max
  match: y = ArgMin <axis = @axis, keepdims = @keep, select_last_index = @last> (x)
  replace: |
    opposite = if(floats(x), Neg(x), Sub(-1, x))
    y = ArgMax <axis = @axis, keepdims = @keep, select_last_index = @last> (opposite)
  changes: nothing
- name: arg_max_by_arg_min
  match: y = ArgMax <axis = @axis, keepdims = @keep, select_last_index = @last> (x)
  replace: |
    opposite = if(floats(x), Neg(x), Sub(-1, x))
    y = ArgMin <axis = @axis, keepdims = @keep, select_last_index = @last> (opposite)
  changes: nothing

- name: global_average_by_mean
  match: y = GlobalAveragePool(x)
  replace: y = ReduceMean <axes = [2, ...]> (x)
  changes: order_of_sum
- name: softmax_by_log_softmax
  match: y = Softmax <axis = @axis> (x)
  replace: y = Exp(LogSoftmax <axis = @axis> (x))
  changes: last_bits
