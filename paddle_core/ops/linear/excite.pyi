"""A pointwise convolution and the squeeze-and-excite block after it, as one pass over the result."""
