"""The `paddle-core` command."""

import gc


def entry() -> int:
    """`main`, for a process of its own. Imports make many objects and no garbage, so collections can wait."""
    gc.set_threshold(100_000)
    from paddle_core.cli.main import main

    try:
        return main()
    finally:
        gc.freeze()  # spares the interpreter its last collection
