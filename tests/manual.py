"""Reads the code blocks of the manual's pages.

Blocks marked `py` or `shell`, and not `python` or `sh`, need other people's packages or start other programs.
"""

import re
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]


def blocks_of(page):
    """Each block's language and code. `page` is relative to the project."""
    return re.findall(r"^```(\w+)\n(.*?)^```", (PROJECT / page).read_text("utf-8"), re.S | re.M)


def code_of(page, language="python"):
    return "\n".join(code for found, code in blocks_of(page) if found == language)
