"""Where the names of Paddle's static-graph API come from. `importer` explains the notation."""

from paddle_core.standin.importer import Table

STATIC_NAMES: Table = {
    "paddle": ["framework.variable: Tensor=Variable", "framework.builders"],
    "paddle.static": ["framework"],
}
