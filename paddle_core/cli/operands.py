"""Lets MODEL and the other operands stand anywhere on the command line, even after an option that takes a list."""

from collections.abc import Sequence

from paddle_core.core.errors import PaddleCoreError


def take_operands(lists: Sequence[list[str]], models: int, others: int) -> list[str]:
    """Remove from the ends of options' lists the operands that they swallowed, and give those.

    The command lacks this many `models` and, after them, up to this many `others`. A list's first word always stays.
    """
    taken: list[str] = []
    for words in reversed(lists):
        starts = range(max(1, len(words) - models - others), len(words)) if models > 0 else ()
        start = next((position for position in starts if _is_model(words[position])), len(words))
        models -= len(words) - start
        taken += words[start:]
        del words[start:]
    # A mistyped model is better reported as not found than as left out.
    unsure = [words for words in lists if len(words) > 1 and _may_be_path(words[-1])]
    if models > 0 and not others and len(unsure) == 1:
        taken.append(unsure[0].pop())
    return taken


def take_after_assignments(lists: Sequence[list[str]]) -> list[str]:
    """The same for options whose every value has the form NAME=VALUE, where no word is in doubt."""
    taken = []
    for words in lists:
        while len(words) > 1 and "=" not in words[-1]:
            taken.append(words.pop())
    return taken


def _may_be_path(word: str) -> bool:
    from paddle_core.cli.files import ARRAY_SUFFIXES, PICTURE_SUFFIXES  # few command lines get here

    is_number = not word.strip("0123456789.,-x")
    return "=" not in word and not is_number and not word.lower().endswith(ARRAY_SUFFIXES + PICTURE_SUFFIXES)


def _is_model(word: str) -> bool:
    from paddle_core.formats.loading import load_files  # few command lines get here

    try:
        load_files(word, None, False)
    except (PaddleCoreError, OSError):
        return False
    return True
