# FuseActivations. Runtimes have these operators for float and float16, and few for other types.

- name: gelu
  match: y = Mul(Mul(x, 0.5), Add(1, Erf(Div(x, 1.4142135623730951))))
  when: type(x, float, float16)
  replace: y = Gelu(x)
  changes: last_bits

- name: gelu_by_tanh
  match: |
    cubic = Add(x, Mul(0.044715, Pow(x, 3)))
    y = Mul(Mul(x, 0.5), Add(1, Tanh(Mul(0.7978845608028654, cubic))))
  when: type(x, float, float16)
  replace: y = Gelu <approximate = "tanh"> (x)
  changes: last_bits

- name: hard_swish
  match: y = Div(Mul(x, Clip(Add(x, 3), 0, 6)), 6)
  when: type(x, float, float16)
  replace: y = HardSwish(x)
  changes: last_bits

- name: hard_swish_before_opset_14
  match: y = Div(Mul(x, Clip(Add(x, 3), 0, 6)), 6)
  when: type(x, float, float16)
  replace: y = Mul(x, HardSigmoid <alpha = 0.16666667> (x))
  changes: last_bits

- name: hard_swish_from_its_gate
  match: y = Mul(x, HardSigmoid <alpha = 0.16666667> (x))
  when: type(x, float, float16)
  replace: y = HardSwish(x)
  changes: last_bits

- name: hard_sigmoid
  match: y = Div(Clip(Add(x, 3), 0, 6), 6)
  when: type(x, float, float16)
  replace: y = HardSigmoid <alpha = 0.16666667> (x)
  changes: last_bits

- name: mish
  match: y = Mul(x, Tanh(Log(Add(1, Exp(x)))))
  when: type(x, float, float16)
  replace: y = Mish(x)
  changes: [last_bits, tiny_values]

- name: mish_by_softplus
  match: y = Mul(x, Tanh(Softplus(x)))
  when: type(x, float, float16)
  replace: y = Mish(x)
  changes: last_bits

# Runtimes give Sigmoid with an absolute error, which a factor would magnify. That is harmless if
# the factor is small, or is large only where the result is 0 or the factor itself, as in Swish.
- name: sigmoid
  match: y = Div(@factor, Add(1, Exp(Neg(x))))
  when: type(x, float, float16), between(@factor, -16, 16)
  replace: y = Mul(@factor, Sigmoid(x))
  changes: [last_bits, tiny_values]

- name: swish
  match: y = Div(x, Add(1, Exp(Neg(x))))
  when: type(x, float, float16)
  replace: y = Mul(x, Sigmoid(x))
  changes: [last_bits, tiny_values]

- name: scaled_swish
  match: |
    scaled = Mul(x, @slope)
    y = Div(x, Add(1, Exp(Neg(scaled))))
  when: type(x, float, float16), not between(@slope, -0.25, 0.25)
  replace: y = Mul(x, Sigmoid(scaled))
  changes: [last_bits, tiny_values]

- name: softmax
  match: |
    powers = Exp(Sub(x, ReduceMax <axes = [@axis]> (x)))
    y = Div(powers, ReduceSum <axes = [@axis]> (powers))
  when: type(x, float, float16)
  replace: y = Softmax <axis = @axis> (x)
  changes: last_bits

- name: softmax_with_unsqueezed_maximum
  match: |
    largest = Unsqueeze(ReduceMax <axes = [@axis], keepdims = 0> (x), [@axis])
    powers = Exp(Sub(x, largest))
    y = Div(powers, ReduceSum <axes = [@axis]> (powers))
  when: type(x, float, float16)
  replace: y = Softmax <axis = @axis> (x)
  changes: last_bits

# Without the shift, a row can overflow or vanish and give NaN, which Softmax never does. In
# float16, everyday numbers would.
- name: unshifted_softmax
  match: |
    powers = Exp(x)
    y = Div(powers, ReduceSum <axes = [@axis]> (powers))
  when: type(x, float)
  replace: y = Softmax <axis = @axis> (x)
  changes: [last_bits, non_finite]

# Where a probability underflows, the formula gives -inf, and LogSoftmax the true number. In float16
# that happens to everyday numbers, and in double onnxruntime's LogSoftmax loses a NaN.
- name: log_softmax
  match: y = Log(Softmax <axis = @axis> (x))
  when: type(x, float)
  replace: y = LogSoftmax <axis = @axis> (x)
  changes: [last_bits, tiny_values, non_finite]
