# MakeMaxPoolNHWC. FINN reads the strides and the pads, and knows no default for the first.

- name: max_pool_nhwc
  match: |
    y = qonnx.custom_op.channels_last.MaxPool <kernel_shape = @kernel, strides = @strides,
        pads = @pads, dilations = @dilations, ceil_mode = @ceil> (x)
  when: rank(x, 4)
  replace: |
    y = qonnx.custom_op.general.MaxPoolNHWC <kernel_shape = @kernel, strides = @strides,
        pads = @pads, dilations = @dilations, ceil_mode = @ceil> (x)
  changes: nothing
