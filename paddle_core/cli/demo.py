"""paddle-core demo"""

from argparse import Namespace

import numpy as np

import paddle_core as pc
from paddle_core.cli import digits
from paddle_core.cli.terminal import Exit, show
from paddle_core.core.errors import InvalidArgumentError

_SHADES = np.array(list("   ..####"))
_PER_LINE = 8


def demo(arguments: Namespace) -> Exit:
    if not (arguments.digits.isascii() and arguments.digits.isdigit()):
        raise InvalidArgumentError(f"the demo reads the digits 0 to 9, not {arguments.digits!r}")
    drawn = np.array([int(digit) for digit in arguments.digits])
    pictures = digits.draw(drawn, np.random.RandomState(0))
    (chances,) = pc.load(digits.MODEL).run({"picture": pictures})

    show("A small convolutional network reads these noisy pictures:")
    for start in range(0, len(drawn), _PER_LINE):
        shades = _SHADES[(pictures[start : start + _PER_LINE, 0] * (len(_SHADES) - 1)).round().astype(int)]
        show()
        for row in range(digits.HEIGHT):
            show("|" + "|".join("".join(picture[row]) for picture in shades) + "|")
        readings = [f"{each.argmax()} {each.max():.0%}" for each in chances[start : start + _PER_LINE]]
        show(" " + " ".join(reading.center(digits.WIDTH) for reading in readings))
    read = "".join(map(str, chances.argmax(axis=1)))
    show()
    show(f"Drawn {arguments.digits}, read {read}: {'correct' if read == arguments.digits else 'WRONG'}")
    return Exit.OK if read == arguments.digits else Exit.FOUND
