"""Rendered lines of text, and what a PP-OCR recogniser reads in them. Rendering needs Pillow."""

import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any

HEIGHT, LEAST_WIDTH = 48, 320
_WORDS = """
the of and to in is for on that with by from this at are as was be have not an which one all were when there
Invoice Total Amount Date Street Road Monday Friday March October Station Market Office Account Number Price
quality jumping between example window garden yellow museum kitchen village weather program library exactly
OPEN EXIT SALE NOTICE PLATFORM Zurich Quebec Oslo Kyoto Lima
"""


def _word(rng: random.Random) -> str:
    kind = rng.random()
    if kind < 0.1:
        return str(rng.randrange(100_000))
    if kind < 0.15:
        return f"{rng.randrange(1000)}.{rng.randrange(100):02}"
    return rng.choice(_WORDS.split()) + rng.choice(["", "", "", "", "", "", ",", ":"])


def render(count: int, seed: int) -> Iterator[dict[str, Any]]:
    """Feeds of one line each, in varying size, contrast and blur, scaled and padded as PaddleOCR does it."""
    import numpy as np
    from PIL import Image, ImageDraw, ImageFilter, ImageFont

    rng = random.Random(seed)
    for _ in range(count):
        text = " ".join(_word(rng) for _ in range(rng.randint(1, 4)))
        font, margin = ImageFont.load_default(rng.randint(18, 40)), rng.randint(3, 8)
        left, top, right, bottom = map(int, font.getbbox(text))
        paper, ink = (tuple(rng.randint(*span) for _ in range(3)) for span in ((190, 255), (0, 80)))
        picture = Image.new("RGB", (right - left + 2 * margin, bottom - top + 2 * margin), paper)
        ImageDraw.Draw(picture).text((margin - left, margin - top), text, ink, font)
        width = round(picture.width * HEIGHT / picture.height)
        picture = picture.filter(ImageFilter.GaussianBlur(rng.uniform(0, 0.8))).resize((width, HEIGHT))
        x = np.zeros((1, 3, HEIGHT, max(width, LEAST_WIDTH)), np.float32)
        x[0, :, :, :width] = np.asarray(picture).transpose(2, 0, 1) / 127.5 - 1
        yield {"x": x}


def read(run: Callable[[dict[str, Any]], list[Any]], feeds: Iterable[dict[str, Any]]) -> list[list[int]]:
    """Each line's characters, as class numbers: the likeliest at each step, without repeats and blanks."""
    lines = []
    for feed in feeds:
        best = run(feed)[0][0].argmax(-1).tolist()
        lines.append([each for each, before in zip(best, [0, *best], strict=False) if each not in (0, before)])
    return lines
