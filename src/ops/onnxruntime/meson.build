sources += files(
  'activations.c',
  'attention.c',
  'experimental.c',
  'fused_layers.c',
  'grouped_attention.c',
  'normalizations.c',
  'rotary.c',
  'steps.c',
)

# The quantized operators.
sources += files('blocks.c', 'integer_layers.c', 'qlinear.c', 'quantized.c', 'quantized_embedding.c')
