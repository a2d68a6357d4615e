description: Makes a model fit the target of --for, or that of the pipeline which includes this one
passes:
  - RemoveStaticGraphInputs: {keep_defaults: true}
  - RemoveUnused
  - InlineFunctions
  - try: [ChooseOpset: {only_up: true}]
  - LowerToStandard
  - settle:
      # It makes no node that the target would not take.
      - include: simplify
      # The way down is shorter from here, and may be open only now that parameters are constant.
      - try: [ChooseOpset]
      - SlicesToConv
      - Legalize
  - include: respell
