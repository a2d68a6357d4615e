# hls4ml's ONNX front end, given the model directly, with no step of qonnx before it.
version: 1.3

operators:
  ai.onnx:
    [Add, AveragePool, BatchNormalization, Concat, Conv, Div, Dropout, Elu, Flatten,
     GlobalAveragePool, GlobalMaxPool, Identity, LeakyRelu, MatMul, Max, MaxPool, Min, Mul, Pad,
     PRelu, Relu, Reshape, Resize, Selu, Sigmoid, Softmax, Softplus, Softsign, Sub, Sum, Tanh,
     ThresholdedRelu, Transpose]
  qonnx.custom_op.general: [BipolarQuant, IntQuant, Quant]
  qonnx.custom_op.channels_last: [AveragePool, BatchNormalization, Conv, MaxPool]

rules:
  # Names
  - node: {name: '^$'}
    refused: every node needs a name
  - node: {name: '\W|^\d|^(auto|bool|char|const|double|float|int|long|new|short|void)$'}
    refused: it uses the name as a C++ identifier
  - node: {any: [{name_clashes: []}, {namesake: {is_input: true}}]}
    refused: another node or an input has the same name
  - value:
      any: [{source: initializer}, {is_input: true}]
      name: '\W|^\d|^(auto|bool|char|const|double|float|int|long|new|short|void)$'
    refused: it uses the name as a C++ identifier

  # Shapes and constants
  - node: {input: {blank: true}}
    refused: it looks for the shape of an omitted input
  - value: {uses: 1.., declared_shape: unranked}
    refused: every value that a node reads needs a declared shape
  - value: {declared_shape 1..: [named, unnamed]}
    refused: all sizes but the batch must be fixed
  - value: {source: initializer, uses: [0, 2..]}
    refused: an initializer must have exactly one use

  # Layout
  - node:
      op: [AveragePool, BatchNormalization, Conv, MaxPool]
      domain: ""
      input 0: {rank: 3..}
    refused: it needs the operator in channels-last form
  - node: {op: [GlobalAveragePool, GlobalMaxPool]}
    wrong: it mixes up the axes
  - node: {op: [AveragePool, MaxPool], input 0: {rank: 3}}
    refused: it mixes up the axes of a 1-D pool
  - node: {op: Transpose, any: [{lacks: perm}, {attribute perm: {has_other_than 0: 0}}]}
    refused: it needs 'perm', with the batch left in place
  - node: {op: Flatten, attribute axis: {has_other_than: 1}}
    wrong: it ignores 'axis'

  # Resize
  - node: {op: Resize, input 1: {elements: [0, 2..]}}
    refused: with numpy 2.2 or later, 'roi' must have one element
  - node: {op: Resize, any: [{input 3: {given: true}}, {lacks: mode}]}
    refused: it needs 'scales' and a stated 'mode'
  - node: {op: Resize, any: [{attribute mode: {is_other_than: nearest}}, {input 2: {has: fractional}}]}
    wrong: it only repeats each pixel a whole number of times
  - node:
      op: Resize
      attribute mode: {is: nearest}
      not:
        any:
          - attribute coordinate_transformation_mode: {is: asymmetric}
            attribute nearest_mode: {is: floor}
          - attribute coordinate_transformation_mode: {is: [half_pixel, pytorch_half_pixel]}
            attribute nearest_mode: {is: [round_prefer_ceil, round_prefer_floor]}
    wrong: it ignores the modes of coordinates and of rounding
  - node: {op: Resize, input 2: {has_other_than -1: 1}}
    wrong: it takes the input for channels-last
  - node: {op: Resize, model: {not: {node: {domain: qonnx.custom_op.channels_last}}}}
    wrong: it misreads the axes unless some node is in channels-last form
  - node: {op: Resize, input 0: {rank: 4, sizes_differ: [1, 2]}, input 2: {has -1: 1}}
    wrong: it swaps the height and the width

  # Quantizers
  - node:
      op: [IntQuant, Quant]
      any:
        - attribute rounding_mode: {is_other_than: [FLOOR, ROUND]}
        - {attribute signed: {has: 0}, attribute narrow: {has: 1}}
    refused: it rounds only by ROUND or FLOOR, and has no narrow unsigned type
  - node:
      op: [IntQuant, Quant]
      input 0: {source: initializer}
      input 1: {has_other_than: 1}
      output 0: {reader: {op: Add}}
    caution: it fails on a quantized bias unless the scale is one power of two
  # It makes three layers of such a quantizer, and rewires only one first input to each.
  - node:
      op: [BipolarQuant, IntQuant, Quant]
      input 0: {source: [input, computed]}
      any:
        - {op: BipolarQuant, input 1: {has_other_than: 1}}
        - input 1: {has_other_than: power_of_two}
        - input 2: {has_other_than: 0}
      not: {input 0: {uses: 1}, output 0: {uses: 1, not: {reader 1..: {}}}}
    wrong: at a fork or a join it loses a scale that is no power of two
  - node:
      op: Conv
      attribute group: {has: 2..}
      input 0: {producer: {op: [IntQuant, Quant], input 1: {has_other_than: power_of_two}}}
    wrong: a depthwise Conv loses a scale of its input that is no power of two
  - node:
      op: BipolarQuant
      input 0:
        producer:
          any:
            - {op: BatchNormalization, input 1: {has: ..-1e-45}}
            - {op: [Div, Mul], input: {has: ..-1e-45}}
    wrong: it makes a threshold of the scaling before it, and loses the sign of a negative factor

  # Other operators
  - node: {op: MatMul, input 0: {any: [{rank: 3.., size 1: 2..}, {rank: 4.., size 2: 2..}]}}
    wrong: it takes all axes but the batch for one vector
  - node: {op: Softmax, input 0: {any: [{rank: 3.., size 1: 2..}, {rank: 4.., size 2: 2..}]}}
    wrong: with io_parallel it takes all axes but the batch for one vector
  - node:
      op: Selu
      any:
        - attribute alpha: {has_other_than: 1.6732..1.6733}
        - attribute gamma: {has_other_than: 1.0507..1.0508}
    wrong: it ignores 'alpha' and 'gamma'
  - node:
      op: Pad
      any:
        - {input 0: {resized 0: true}}
        - input 0: {resized -1: true}
          model: {node: {domain: qonnx.custom_op.channels_last}}
        - input 0: {resized 1: true}
          model: {not: {node: {domain: qonnx.custom_op.channels_last}}}
    wrong: it ignores the pads of the batch and the channels
  - node: {op: MatMul, input 1: {foldable: false, not: {producer: {input 0: {source: initializer}}}}}
    refused: the second factor must be constant
  - node: {op: Conv, domain: qonnx.custom_op.channels_last, attribute group: {has: 2..}, input 1: {size -1: 2..}}
    refused: its only grouped convolution is the depthwise one
  - node: {op: [AveragePool, MaxPool], attribute dilations: {has: 2..}}
    wrong: it ignores a pool's dilations
  - node: {op: [AveragePool, MaxPool], attribute ceil_mode: {has: 1}}
    wrong: it ignores 'ceil_mode'
  - node: {op: AveragePool, attribute count_include_pad: {has: 1}, attribute pads: {has: 1..}}
    wrong: it ignores 'count_include_pad'
  - model: {outputs: 2..}
    caution: it gives the outputs in the order of their nodes
  - value: {source: input, is_input: true, size 0: 2..}
    caution: it takes the first axis for the batch, and computes one item at a time
  - node:
      any:
        - {op: Conv, lacks: [dilations, group, kernel_shape, pads, strides]}
        - {op: MaxPool, lacks: pads}
        - {op: [IntQuant, Quant], lacks: rounding_mode}
    refused: it needs the attributes written out, even at their defaults
  - node: {op: [Elu, ThresholdedRelu], lacks: alpha}
    wrong: it assumes 0.01 for 'alpha'
  - node: {op: Conv, attribute dilations: {has: 2..}}
    wrong: it ignores dilations
  - node: {op: Conv, input 0: {rank: 5..}}
    refused: it convolves over at most two axes
  - node: {op: [Concat, Sum], inputs: 3..}
    refused: it takes two inputs
  - node: {op: [Max, Min, PRelu], input: {source: initializer}}
    refused: it cannot take a constant here
  - node: {op: Div, input 0: {source: initializer}}
    refused: it cannot divide a constant by a tensor
  - node: {op: Identity, output 0: {is_output: true}}
    refused: the C++ does not compile if an Identity gives an output
  - node:
      op: Pad
      any:
        - attribute mode: {is_other_than: constant}
        - input 2: {has_other_than: 0}
        - input 3: {given: true}
    refused: it pads only with zeros, and takes no 'axes'
