# FINN's front end, with the qonnx that it pins. It executes any operator, so there is no list.
version: 0.10.1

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

  # Quantizers
  - node: {op: [IntQuant, Quant], input 2: {has_other_than: 0}}
    refused: the zero point must be 0
  - node:
      op: [IntQuant, Quant]
      input 0: {foldable: false}
      attribute rounding_mode: {is: [CEIL, DOWN, FLOOR, UP, ceil, down, floor, up]}
    wrong: its thresholds round to the nearest level, whatever 'rounding_mode' says
  - node: {op: [IntQuant, Quant], input 3: {foldable: false}}
    refused: the bit width must be constant
  - node: {op: [BipolarQuant, IntQuant, Quant], input 0: {source: initializer}, output 0: {uses: 2..}}
    refused: a quantizer of weights must have one reader
  - node:
      op: [IntQuant, Quant]
      input 0: {producer: {op: Relu}}
      any: [{attribute signed: {has: 1}}, {attribute narrow: {has: 1}}]
    refused: a quantizer after Relu must be unsigned and not narrow

  # Hardware
  - node:
      op: Resize
      any:
        - lacks: mode
        - attribute mode: {is_other_than: nearest}
        - input 2: {has: fractional}
        - input 3: {given: true}
    caution: only a stated mode 'nearest' with whole scales becomes hardware
