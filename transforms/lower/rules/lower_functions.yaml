# Activations and other functions of one float. No step overflows unless the result does, or
# unless the infinity leads to the right limit.
- {name: relu_by_max, match: y = Relu(x), replace: "y = Max(x, 0)", changes: sign_of_zero}
- {name: relu_by_clip, match: y = Relu(x), replace: "y = Clip(x, 0, inf)", changes: nothing}
- {name: relu_by_where, match: y = Relu(x), replace: "y = Where(Less(x, 0), 0, x)", changes: nothing}

- name: leaky_relu_by_max
  match: y = LeakyRelu <alpha = @alpha> (x)
  when: between(@alpha, 1e-4, 1)
  replace: y = Max(x, Mul(x, @alpha))
  changes: last_bits
- name: leaky_relu_by_relu
  match: y = LeakyRelu <alpha = @alpha> (x)
  when: between(@alpha, -65504, 65504)
  replace: y = Sub(Relu(x), Mul(Relu(Neg(x)), @alpha))
  changes: [last_bits, sign_of_zero]
- name: prelu_by_leaky_relu
  match: y = PRelu(x, @slope)
  when: type(x, float, float16)
  replace: y = LeakyRelu <alpha = @slope> (x)
  changes: nothing
- name: prelu_by_where
  match: y = PRelu(x, slope)
  replace: y = Where(Less(x, 0), Mul(x, slope), x)
  changes: nothing
- name: prelu_by_relu
  match: y = PRelu(x, slope)
  replace: y = Sub(Relu(x), Mul(Relu(Neg(x)), slope))
  changes: [sign_of_zero, non_finite]

- name: elu
  match: y = Elu <alpha = @alpha> (x)
  replace: y = Add(Relu(x), Mul(Sub(Exp(Min(x, 0)), 1), @alpha))
  changes: [last_bits, tiny_values, sign_of_zero]
- name: selu
  match: y = Selu <alpha = @alpha, gamma = @gamma> (x)
  replace: y = Mul(Elu <alpha = @alpha> (x), @gamma)
  changes: [last_bits, sign_of_zero]
- {name: celu_by_elu, match: y = Celu(x), replace: y = Elu(x), changes: last_bits}
- name: celu
  match: y = Celu <alpha = @alpha> (x)
  when: not is(@alpha, 0)
  replace: y = Add(Relu(x), Mul(Sub(Exp(Div(Min(x, 0), @alpha)), 1), @alpha))
  changes: [last_bits, tiny_values, sign_of_zero]

- name: sigmoid_by_exp
  match: y = Sigmoid(x)
  replace: y = Div(1, Add(Exp(Mul(x, -1)), 1))
  changes: last_bits
- name: sigmoid_by_tanh
  match: y = Sigmoid(x)
  replace: y = Add(Mul(Tanh(Mul(x, 0.5)), 0.5), 0.5)
  changes: [last_bits, tiny_values]
- name: tanh_by_sigmoid
  match: y = Tanh(x)
  replace: y = Sub(Mul(Sigmoid(Mul(x, 2)), 2), 1)
  changes: [last_bits, tiny_values, sign_of_zero]
# The quotient is a fit of tanh(x) / x within 1e-7, up to where a float of the result is 1. It keeps
# the digits of tiny values. The last Clip undoes rounding beyond 1.
- name: tanh_by_quotient
  match: y = Tanh(input)
  when: type(input, float, float16, bfloat16)
  replace: |
    x = Clip(wide(input), -9, 9)
    s = Mul(x, x)
    above = Add(Mul(Add(Mul(Add(Mul(Add(Mul(s, 1.34198742e-08), 2.06613024e-05), s), 0.00349899855), s), 0.133839824), s), 1)
    below = Add(Mul(Add(Mul(Add(Mul(Add(Mul(s, 7.80475146e-07), 0.000329104239), s), 0.0258902158), s), 0.467173038), s), 1)
    y = CastLike(Clip(Div(Mul(x, above), below), -1, 1), input)
  changes: last_bits
- name: softplus
  match: y = Softplus(x)
  replace: y = Add(Relu(x), Log(Add(Exp(Neg(Abs(x))), 1)))
  changes: [last_bits, tiny_values]
# What the sum with 1 rounds away is added again behind the Log.
- name: softplus_with_tiny_values
  match: y = Softplus(x)
  replace: |
    power = Exp(Neg(Abs(x)))
    sum = Add(power, 1)
    y = Add(Relu(x), Add(Log(sum), Div(Sub(power, Sub(sum, 1)), sum)))
  changes: last_bits
- name: exp_by_pow
  match: y = Exp(x)
  when: type(x, float, double)
  replace: y = Pow(2, Mul(x, 1.4426950408889634))
  changes: last_bits
# For any base and exponent. A negative base has a power only where the exponent is whole.
# a + 1 / a has the sign of a, even of -0.
- name: pow_by_exp
  match: y = Pow(base, exponent)
  when: floats(base), floats(exponent)
  replace: |
    a = wide(base)
    b = CastLike(exponent, a)
    size = Exp(Mul(Where(Equal(Abs(a), 1), 0, b), Log(Where(Equal(b, 0), 1, Abs(a)))))
    half = Mul(b, 0.5)
    flip = Where(Less(Add(a, Div(1, a)), 0), Where(Less(Floor(half), half), CastLike(-1, a), 1), 1)
    y = CastLike(Mul(size, Where(Equal(Floor(b), b), flip, Where(Less(a, 0), CastLike(nan, a), 1))), base)
  changes: [last_bits, sign_of_zero, non_finite]
# The polynomial is a fit of atanh(erf(x)) / x that leaves a relative error of 1e-7 in the result.
# Beyond 4 it only grows, so Tanh stays at 1.
- name: erf_by_tanh
  match: y = Erf(input)
  when: type(input, float, float16, bfloat16)
  replace: |
    x = wide(input)
    s = Mul(x, x)
    high = Add(Mul(Add(Mul(Add(Mul(s, 1.41898069e-7), -5.66909539e-6), s), 8.76402254e-5), s), -6.19790366e-4)
    all = Add(Mul(Add(Mul(Add(Mul(high, s), -1.91826201e-4), s), 0.102769055), s), 1.12837927)
    y = CastLike(Tanh(Mul(x, all)), input)
  changes: last_bits

- {name: tan, match: y = Tan(x), replace: "y = Div(Sin(x), Cos(x))", changes: last_bits}
# Adding pi / 2 would round a large angle.
- name: cos_by_sin
  match: y = Cos(x)
  replace: |
    half = Sin(Mul(x, 0.5))
    y = Sub(1, Mul(Mul(half, half), 2))
  changes: [last_bits, tiny_values]
# The polynomial is a fit of atan(t) / t from 0 to 1, within 1e-7. Beyond that it is given 1 / x.
- name: atan
  match: y = Atan(input)
  when: type(input, float, float16, bfloat16)
  replace: |
    x = wide(input)
    is_far = Less(1, Abs(x))
    t = Where(is_far, Div(-1, x), x)
    s = Mul(t, t)
    high = Add(Mul(Add(Mul(Add(Mul(s, -0.00469304394), 0.0242516352), s), -0.0594853848), s), 0.0991422595)
    most = Add(Mul(Add(Mul(Add(Mul(high, s), -0.140194574), s), 0.199697197), s), -0.333319904)
    near = Mul(t, Add(Mul(most, s), 0.999999901))
    y = CastLike(Where(is_far, Add(near, Mul(Sign(x), 1.5707963267948966)), near), input)
  changes: [last_bits, sign_of_zero]
- name: asin
  match: y = Asin(x)
  replace: y = Atan(Div(x, Sqrt(Mul(Sub(1, x), Add(x, 1)))))
  changes: last_bits
- name: acos
  match: y = Acos(x)
  replace: y = Mul(Atan(Div(Sqrt(Sub(1, x)), Sqrt(Add(x, 1)))), 2)
  changes: last_bits
- name: cosh
  match: y = Cosh(x)
  replace: |
    up = Exp(Mul(x, 0.5))
    down = Exp(Mul(x, -0.5))
    y = Add(Mul(Mul(up, 0.5), up), Mul(Mul(down, 0.5), down))
  changes: last_bits
- {name: sinh, match: y = Sinh(x), replace: "y = Mul(Tanh(x), Cosh(x))", changes: last_bits}
- name: atanh
  match: y = Atanh(x)
  replace: y = Mul(Sub(Log(Add(x, 1)), Log(Sub(1, x))), 0.5)
  changes: [last_bits, tiny_values, sign_of_zero]
- name: asinh
  match: y = Asinh(x)
  replace: |
    size = Abs(x)
    low = Min(size, 1)
    high = Max(size, 1)
    root = Sqrt(Add(Mul(low, low), Div(1, Mul(high, high))))
    y = Mul(Sign(x), Add(Log(high), Log(Add(low, root))))
  changes: [last_bits, tiny_values, sign_of_zero]
- name: acosh
  match: y = Acosh(x)
  replace: y = Mul(Log(Add(Sqrt(Mul(Sub(x, 1), 0.5)), Sqrt(Mul(Add(x, 1), 0.5)))), 2)
  changes: [last_bits, tiny_values]

- name: batch_normalization
  match: y = BatchNormalization <epsilon = @epsilon, momentum = @_> (input, scale, bias, mean, variance)
  when: opset(9)
  replace: |
    x = wide(input)
    factor = Div(CastLike(scale, x), Sqrt(Add(CastLike(variance, x), @epsilon)))
    centred = Sub(x, along(CastLike(mean, x), x, 1))
    y = CastLike(Add(Mul(centred, along(factor, x, 1)), along(CastLike(bias, x), x, 1)), input)
  changes: last_bits
