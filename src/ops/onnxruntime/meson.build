sources += files('activations.c')

# The quantized operators.
sources += files('blocks.c', 'integer_layers.c', 'qlinear.c', 'quantized.c', 'quantized_bert.c')
