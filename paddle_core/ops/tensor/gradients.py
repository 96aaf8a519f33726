"""What the gradients of these ops share, and those that, as in Paddle, are forward ops."""

from collections.abc import Callable

from paddle_core.core.registry import NUMBERS, GradientBuilder

SUMMABLE = f"{NUMBERS} complex64 complex128"


def assign(builder: GradientBuilder) -> None:
    builder.emit("assign", {"X": builder.output_grad("Out")}, {"Out": builder.input_grad("X")})


def split(builder: GradientBuilder) -> None:
    inputs = {"X": builder.output_grad("Out"), "AxisTensor": builder.input("AxisTensor")}
    builder.emit("concat", inputs, {"Out": builder.input_grad("X")}, {"axis": builder.attrs.get("axis", 0)})


def unbind(builder: GradientBuilder) -> None:
    attrs = {"axis": builder.attrs.get("axis", 0)}
    builder.emit("stack", {"X": builder.output_grad("Out")}, {"Y": builder.input_grad("X")}, attrs)


def own_inverse(type: str) -> Callable[[GradientBuilder], None]:
    """For an op that only reorders, and that undoes itself."""

    def gradient(builder: GradientBuilder) -> None:
        builder.emit(type, {"X": builder.output_grad("Out")}, {"Out": builder.input_grad("X")}, builder.attrs)

    return gradient
