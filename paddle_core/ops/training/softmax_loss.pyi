"""softmax_with_cross_entropy and its gradient."""
