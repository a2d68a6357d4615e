"""Random valid models, rich in the patterns that passes rewrite and in their near misses."""
