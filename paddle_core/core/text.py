"""Makes text that comes from a model safe to show."""


def plain(text: object) -> str:
    """With control characters spelt out, since a model's names and messages could hold terminal escapes."""
    text = str(text)
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
