# FINN's front end, with the qonnx that it pins. It executes any operator, so there is no list.
version: 0.10.1
# It does the work of FINN's own front end, so that most faults of that are never met.
other_pipeline: streamline

rules:
  - node: {input: {blank: true}}
    refused: its qonnx, from before December 2024, takes an omitted input for one without a shape
  - value: {source: input, is_input: true, declared_shape: [named, unnamed, unranked]}
    refused: it reads an open size as 0
  - model: {quirk: no_opset_import}
    refused: its shape inference needs an opset
  - node: {domain: ai.onnx.ml}
    refused: its qonnx runs each node with the default domain alone
  - node: {op: Conv, lacks: [group, kernel_shape, pads, strides]}
    refused: its conversion needs the attributes written out
  - node: {op: Gemm, input 2: {given: false}}
    refused: its conversion needs a bias

  - node: {op: [AveragePool, Conv, MaxPool], domain: "", input 0: {rank: [3, 5..]}}
    refused: it lowers only convolutions and pools over two axes
    advice: try '-p streamline'
  - node:
      op: Conv
      domain: ""
      attribute group: {has: 2..}
      any: [{input 1: {size 1: 2..}}, {input 0: {resized 1: true}}]
    refused: its only grouped convolution is the depthwise one, with one filter for each channel

  # Quantizers
  - node: {op: [DequantizeLinear, QuantizeLinear]}
    refused: it knows quantization only as Quant, and makes no hardware of these layers
  - node: {op: [IntQuant, Quant], input 2: {any: [{has_other_than: 0}, {elements: 2..}]}}
    refused: the zero point must be one 0
    advice: try '-p streamline'
  - node:
      op: [IntQuant, Quant]
      input 0: {foldable: false}
      attribute rounding_mode: {is: [CEIL, DOWN, FLOOR, UP, ceil, down, floor, up]}
    wrong: its thresholds round to the nearest level, whatever 'rounding_mode' says
    advice: try '-p streamline'
  - node:
      op: [IntQuant, Quant]
      input 0: {foldable: false, source: computed}
      input 1: {has: power_of_two}
    caution: its thresholds send a tie up where Quant sends it to the even level, and with a power of two as the scale ties are common
    advice: try '-p streamline'
  - node: {op: [IntQuant, Quant], input 3: {foldable: false}}
    refused: the bit width must be constant
  - node: {op: [BipolarQuant, IntQuant, Quant], input 0: {source: initializer}, output 0: {uses: 2..}}
    refused: a quantizer of weights must have one reader
    advice: try '-p streamline'
  - node:
      op: [IntQuant, Quant]
      input 0: {producer: {op: Relu}}
      input 3: {has: ..8}
      any: [{attribute signed: {has: 1}}, {attribute narrow: {has: 1}}]
    refused: a quantizer after Relu must be unsigned and not narrow
    advice: try '-p streamline'
  - node:
      op: [IntQuant, Quant]
      input 0: {foldable: false, not: {producer: {op: [Relu, Selu]}}}
      input 3: {has: ..8}
      attribute signed: {has: 0}
    refused: a quantizer that follows no Relu must be signed
    advice: try '-p streamline'
  - node:
      op: BipolarQuant
      input 0: {foldable: false, not: {producer: {op: [Relu, Selu]}}}
      input 1: {any: [{has_other_than: 1}, {elements: 2..}]}
    refused: a BipolarQuant that follows no Relu must have the scale 1
    advice: try '-p streamline'
  - node:
      op: [Conv, Gemm, MatMul]
      input 0:
        producer:
          op: BipolarQuant
          input 0:
            any:
              - source: input
              - producer: {op: [Add, BatchNormalization, Div, Mul, Sub], input 0: {source: input}}
      input 1: {producer: {any: [{op: [IntQuant, Quant]}, {input 0: {producer: {op: [IntQuant, Quant]}}}]}}
    refused: it makes hardware of a bipolar input only if the weights are bipolar too
  - node:
      op: MultiThreshold
      attribute out_scale: {has_other_than: 1}
      input 0: {not: {producer: {op: [Conv, MatMul, XnorPopcountMatMul]}}}
      output 0: {not: {reader: {op: MatMul, input 1: {foldable: true, not: {has_other_than: [-1, 1]}}}}}
    refused: thresholds that follow no layer must have an 'out_scale' of 1
  - node: {op: MultiThreshold, lacks: out_dtype}
    refused: it needs 'out_dtype'
  - node:
      op: Trunc
      attribute rounding_mode: {is_other_than: [FLOOR, floor]}
      input 0: {producer: {op: [AveragePool, Mul]}}
    refused: the Trunc of an average must round by FLOOR
    advice: try '-p streamline'
  - node:
      op: AveragePool
      output 0: {reader: {op: Trunc}}
      any:
        - lacks: [pads, strides]
        - attribute pads: {has: 1..}
        - attribute kernel_shape: {symmetric: false}
        - attribute strides: {symmetric: false}
    refused: an average before a Trunc must be square, with stated pads of 0
    advice: try '-p streamline'
  - node:
      op: AveragePool
      output 0: {reader: {not: {op: [Mul, Trunc]}}}
      model: {node: {op: [BipolarQuant, IntQuant, MultiThreshold, Quant]}}
    refused: it makes hardware of an average only with a Trunc behind it
    advice: try '-p streamline'

  # Quantized biases
  - node:
      op: [Conv, ConvTranspose]
      input 2: {elements: 2.., producer: {op: [IntQuant, Quant], input 1..2: {rank: 0}}}
    refused: it cannot split off a quantized bias whose scale or zero point has rank 0
    advice: try '-p streamline'
  - node:
      op: [Add, Conv, Gemm]
      output 0: {is_output: true}
      any:
        - {op: Add, input: {producer: {op: [IntQuant, Quant], input 0: {source: initializer}, input 1: {has: fractional}}}}
        - input 2: {producer: {op: [IntQuant, Quant], input 1: {has: fractional}}}
    refused: it scales the last bias to floats but leaves it annotated as integers, and then cannot run the model
    advice: try '-p streamline'

  # Its streamlining moves a scale only along a chain, and a layer behind a scale stays in software.
  - node:
      op: [IntQuant, Quant]
      input 0: {foldable: false}
      input 1: {has_other_than: 1}
      output 0: {uses: 2..}
    refused: it moves no scale past a fork, and makes no hardware of the layers there
    advice: try '-p streamline'
  - node:
      op: [Conv, Gemm, Im2Col, MatMul]
      input 0: {producer: {op: [IntQuant, Mul, Quant], input 1: {elements: 2.., has: fractional}}}
    refused: it moves no scale for each channel past a layer, and makes no hardware of that
    advice: try '-p streamline'

  # Hardware
  - node:
      domain: ""
      not:
        op:
          [Add, And, AveragePool, BatchNormalization, Concat, Constant, Conv, DequantizeLinear, Div,
           Equal, Flatten, Gather, Gemm, GlobalAveragePool, Greater, GreaterOrEqual, Identity,
           LayerNormalization, Less, LessOrEqual, MatMul, MaxPool, Mul, Or, QuantizeLinear, Relu,
           Reshape, Resize, Sign, Softmax, Split, Squeeze, Sub, TopK, Transpose, Unsqueeze, Upsample,
           Xor]
      output 0: {foldable: false}
    caution: it makes no hardware of this operator, which can then stand only before or after all layers
  - node: {op: [Conv, Gemm, MatMul], input 1: {source: initializer, has: fractional}}
    caution: it makes no hardware of a layer whose weights are not quantized
  - node:
      op: Resize
      any:
        - lacks: mode
        - attribute mode: {is_other_than: nearest}
        - input 2: {has: fractional}
        - input 3: {given: true}
    caution: only a stated mode 'nearest' with whole scales becomes hardware
