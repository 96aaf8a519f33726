"""2-D convolutions, plain and transposed, and the fused forms that rewrites make of them."""
