"""The planner's quick form of quantising a layer's activations by one known scale. quantization.py has the ops."""
