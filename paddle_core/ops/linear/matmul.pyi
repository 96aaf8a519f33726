"""Matrix products under each of Paddle's names, their gradients, and the fused forms."""
