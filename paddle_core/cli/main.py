"""Parses the command line, runs one subcommand, and turns what goes wrong into a message."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from paddle_core.cli.parser import build_parser
from paddle_core.cli.terminal import Exit, say
from paddle_core.core.errors import PaddleCoreError


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments = parser.parse_args(argv)
    if arguments.command is None:
        parser.print_help(sys.stderr)
        return Exit.USAGE
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")  # a name may not fit the terminal's encoding
    module, _, function = arguments.handler.partition(":")
    try:
        status = getattr(import_module(f"paddle_core.cli.{module}"), function)(arguments)
        sys.stdout.flush()
    except (PaddleCoreError, OSError, MemoryError) as error:
        if import_module("paddle_core.platform.processes").is_broken_pipe(error):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return Exit.BROKEN_PIPE
        say(f"paddle-core {arguments.command}: {str(error) or 'out of memory'}")
        return Exit.FAILED
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    return int(status or Exit.OK)
