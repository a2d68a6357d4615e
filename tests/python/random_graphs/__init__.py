"""Random valid models, rich in the patterns that passes rewrite and in their near misses."""

# They register their patterns, in an order on which the meaning of a seed depends.
from . import arithmetic, control, jumps, layers, measures, movement  # noqa: F401
