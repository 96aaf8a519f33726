"""Python operators on graph variables."""


class VariableOperators:
    """The base class that gives `framework.Variable` its arithmetic."""

    __slots__ = ()
