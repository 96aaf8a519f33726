"""The numbers by which a rewrite tells a fused op its stages. Each stage is a code and two parameters."""

from enum import IntEnum

MOST_OPERANDS = 14  # of one chain of stages


class Stage(IntEnum):
    """A chain is: affine stages, an addend, an activation, affine stages, an addend; any may be absent."""

    SCALE = 0  # factor, bias
    ADD = 1  # these four take an operand, and an elementwise op's axis
    SUBTRACT = 2
    MULTIPLY = 3
    DIVIDE = 4
    BATCH_NORM = 5  # takes scale, bias, mean and variance; epsilon, channel axis (1 or -1)
    ADDEND = 6  # adds a tensor of the result's shape
    # The activations, in the order of pck_activation, with its alpha and beta:
    RELU = 8
    CLAMP = 9
    HARD_SWISH = 10
    HARD_SIGMOID = 11
    LEAKY_RELU = 12
    PRELU = 13  # takes the slopes; unused, channel axis (1 or -1, or 0 for one slope)
    SIGMOID = 14
    SWISH = 15
    TANH = 16
    GELU = 17
    GELU_TANH = 18
