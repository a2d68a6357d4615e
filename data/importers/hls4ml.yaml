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
  - node:
      op: [Concat, Reshape]
      changes_batch: true
      input 0: {foldable: false, not: {producer: {input 0: {source: initializer}}}}
    wrong: it takes the first axis for the batch, and computes each item by itself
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
      op: [IntQuant, Quant]
      input 0: {source: [input, computed]}
      input 1: {elements: 2..}
    wrong: it fails on a scale for each channel of an activation, or applies it to other channels
  - node:
      op: [IntQuant, Quant]
      input 1: {has: power_of_two}
      input 2: {has_other_than: 0}
    wrong: it ignores the zero point if the scale is a power of two
  - node: {op: [IntQuant, Quant], input 0: {source: initializer}, input 2: {has_other_than: 0}}
    refused: weights cannot have a zero point
  - node:
      op: [IntQuant, Quant]
      input 0: {source: initializer}
      input 1: {elements: 2..}
      output 0: {reader 1: {op: MatMul}}
    refused: the weights of a MatMul must have one scale
  - node:
      op: [Conv, MatMul]
      input 1:
        producer:
          any:
            - {op: BipolarQuant, input 1: {has_other_than: 1}}
            - {op: [IntQuant, Quant], input 1: {has_other_than: power_of_two}}
      not: {output 0: {uses: 1, not: {reader 1..: {}}}}
    wrong: at a fork or a join it loses the scale of the weights
  - node: {op: [IntQuant, Quant], input 3: {has: 1}, attribute signed: {has: 1}}
    wrong: it takes one signed bit for -1 and 0, where Quant gives -1 and +1
  - node:
      op: BipolarQuant
      input 0: {source: [input, computed]}
      any:
        - input 0: {producer: {op: [Add, BatchNormalization, Div, Mul, Sub]}}
        - output 0: {is_output: true}
        - output 0: {reader: {not: {op: MatMul}}}
    wrong: it misplaces the threshold behind a scaling, and few layers read its bit 0 as -1
  - node: {rounds_ties: true}
    wrong: many values lie right between two levels, where floats and fixed point round differently
    advice: export an average with Trunc, or allow one level of difference with '--skip CheckImporter'

  # The narrow type of a quantizer spreads to its neighbours.
  - node:
      op: [IntQuant, Quant]
      input 0: {uses: 2.., foldable: false, producer: {not: {op: [IntQuant, Quant]}}}
    wrong: it rounds the result of the layer before, for its other readers too
  - node: {op: AveragePool, input 0: {fixed_point: true}}
    wrong: it cuts the mean of quantized values down to their own digits
  - node:
      op: MaxPool
      attribute pads: {has: 1..}
      input 0:
        fixed_point: true
        not: {producer: {op: [IntQuant, Quant], attribute signed: {has: 1}}}
    wrong: it pads unsigned values with half their range
  - node:
      op: Concat
      all:
        - input: {producer: {op: [IntQuant, Quant], attribute narrow: {has: 1}}}
        - input: {not: {producer: {op: [IntQuant, Quant], attribute narrow: {has: 1}}}}
    wrong: a narrow part takes the lowest level from the other

  # It moves arithmetic with a constant behind the next layer, and rewires only one first input.
  - node:
      op: [Conv, MatMul]
      input 0: {producer: {op: [Div, Mul], input: {source: initializer}}}
      any:
        - not: {input 0: {uses: 1}, output 0: {uses: 1, not: {reader 1..: {}}}}
        - input 0: {producer: {input: {source: initializer, elements: 2..}}}
        - attribute group: {has: 2..}
    wrong: it loses a factor of the input at a fork or a join, and misplaces one for each channel
  - node:
      op: Add
      input 0: {producer: {op: [Add, Div, Mul, Sub], input: {source: initializer}}}
      input 1: {producer: {op: [Add, Div, Mul, Sub], input: {source: initializer}}}
      not: {input 0: {uses: 1}, input 1: {uses: 1}, output 0: {uses: 1, not: {reader 1..: {}}}}
    wrong: at a fork or a join it loses the scaling that both terms share

  # Other operators
  - node: {op: MatMul, input 0: {any: [{rank: 3.., size 1: 2..}, {rank: 4.., size 2: 2..}]}}
    wrong: it takes all axes but the batch for one vector
  - node: {op: Softmax, input 0: {any: [{rank: 3.., size 1: 2..}, {rank: 4.., size 2: 2..}]}}
    wrong: with io_parallel it takes all axes but the batch for one vector
  - node: {op: Softmax}
    wrong: its tables are far too coarse with the types that it chooses
    advice: cut it off with ExtractSubgraph, or choose those types yourself and use '--skip CheckImporter'
  - node:
      op: [Elu, Selu, Sigmoid, Softplus, Softsign, Tanh]
      model: {node: {op: [IntQuant, Quant]}}
    caution: it looks the function up in a table, whose error can move a quantizer behind it by a level
  - node: {op: Div, input 1: {foldable: false}}
    refused: it has no code for a division by a tensor
  - node:
      op: [Add, Max, Min, Mul, Sub, Sum]
      input:
        foldable: false
        any:
          - {stretched -1: true, any: [{rank: 3.., size 1: 2..}, {rank: 4, size 2: 2..}]}
          - {rank: 4, size 1: 2.., stretched 2: true}
    wrong: it broadcasts a tensor only along the leading axes
  - node:
      op: MatMul
      input 0:
        producer:
          op: [Flatten, Reshape]
          input 0:
            rank: 4
            producer:
              op: Transpose
              any: [{attribute perm: {has_other_than 1: 3}}, {attribute perm: {has_other_than 2: 1}}]
    wrong: with io_parallel it takes any Transpose before a flattening for one to channels-first
  - value: {source: computed, elements: 0}
    refused: it defines no array for a value without elements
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
  - node:
      op: Conv
      domain: qonnx.custom_op.channels_last
      attribute group: {has: 2..}
      any: [{input 1: {size -1: 2..}}, {input 0: {resized -1: true}}]
    refused: its only grouped convolution is the depthwise one, with one filter for each channel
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
