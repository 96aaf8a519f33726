"""The ops that Paddle's inference passes and fused layers write. Nearly all are recipes of other ops."""
