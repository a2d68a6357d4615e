# ConvertBipolarToXnor. Each of the K products is +1 where the bits agree, and else -1.
# FoldConstants then stores the bits of the weights. The data's MultiThreshold joins the one that
# made the data, after HoistQuantizers and ConvertToThresholds.

- name: xnor
  match: y = MatMul(x, w)
  when: type(x, float), datatype(x, BIPOLAR), datatype(w, BIPOLAR), constant(w), shape(w, [K, _])
  replace: |
    zero = Reshape(0, [1, 1])
    bits = if(rank(x, 4),
        qonnx.custom_op.general.MultiThreshold <out_dtype = "BINARY", data_layout = "NHWC"> (x, zero),
        qonnx.custom_op.general.MultiThreshold <out_dtype = "BINARY"> (x, zero))
    y = Sub(Mul(qonnx.custom_op.general.XnorPopcountMatMul(bits, Max(w, 0)), 2), @K)
  changes: sign_of_zero
