description: Clean a model without fusing weights
passes: []
