# FuseNormalizations. The new node has a scale of ones: FuseAffine takes in the Mul and Add behind it.

- name: layer_norm
  match: |
    centred = Sub(x, ReduceMean <axes = [@axis, ...]> (x))
    variance = ReduceMean <axes = [@axis, ...]> (Pow(centred, 2))
    y = Div(centred, Sqrt(Add(variance, @epsilon)))
  when: type(x, float, float16)
  replace: y = LayerNormalization <axis = @axis, epsilon = @epsilon> (x, filled(1, x, @axis))
  changes: last_bits

- name: rms_norm
  match: |
    power = ReduceMean <axes = [@axis, ...]> (Pow(x, 2))
    y = Div(x, Sqrt(Add(power, @epsilon)))
  when: type(x, float, float16)
  replace: y = RMSNormalization <axis = @axis, epsilon = @epsilon> (x, filled(1, x, @axis))
  changes: last_bits
