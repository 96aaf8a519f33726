"""The demo's model, and the pictures of digits that it reads. examples/train_demo.py made the model."""

from pathlib import Path

import numpy as np

from paddle_core.core.op_values import Array

MODEL = Path(__file__).with_name("reader")
HEIGHT, WIDTH = 9, 8

_FONT = """
.###. ..#.. .###. ####. ...#. ##### ..##. ##### .###. .###.
#...# .##.. #...# ....# ..##. #.... .#... ....# #...# #...#
#...# #.#.. ....# ....# .#.#. ####. #.... ...#. #...# #...#
#...# ..#.. ..##. .###. #..#. ....# ####. ..#.. .###. .####
#...# ..#.. .#... ....# ##### ....# #...# .#... #...# ....#
#...# ..#.. #.... ....# ...#. #...# #...# .#... #...# ...#.
.###. ##### ##### ####. ...#. .###. .###. .#... .###. .##..
"""


def draw(digits: Array, random: np.random.RandomState) -> Array:
    """A noisy picture of each digit, somewhere in its frame: float32 [N, 1, HEIGHT, WIDTH], from 0 to 1."""
    rows = [[[pixel == "#" for pixel in word] for word in line.split()] for line in _FONT.strip().splitlines()]
    glyphs = np.array(rows).transpose(1, 0, 2)
    _, height, width = glyphs.shape
    pictures = random.uniform(0, 0.4, (len(digits), 1, HEIGHT, WIDTH))
    for picture, digit in zip(pictures, digits, strict=True):
        top, left = random.randint(HEIGHT - height + 1), random.randint(WIDTH - width + 1)
        picture[0, top : top + height, left : left + width] += 0.6 * glyphs[digit]
    return pictures.astype(np.float32)
