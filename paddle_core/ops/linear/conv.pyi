"""2-D convolutions, plain and transposed, and the fused forms that rewrites make of them."""

from collections.abc import Sequence

def measure_windows(
    sizes: Sequence[int],
    kernel: Sequence[int],
    strides: Sequence[int],
    paddings: Sequence[int],
    transposed: bool,
    dilations: Sequence[int] | None = None,
    padding_algorithm: str = "EXPLICIT",
    output_size: Sequence[int | None] = (),
    output_padding: Sequence[int] = (),
) -> list[tuple[int, int, int, int, int, int]]: ...
