"""paddle-core exec"""

import os
import shutil
import sysconfig
from argparse import Namespace

import paddle_core
from paddle_core.cli.terminal import Exit, say
from paddle_core.platform.processes import become


def exec(arguments: Namespace) -> int:
    words = arguments.words[arguments.words[:1] == ["--"] :]
    if not words:
        say("paddle-core exec: give a command, as in: paddle-core exec python script.py")
        return Exit.USAGE
    # Unlike a sitecustomize, a module on the path hides nothing but Paddle, and costs only those who import it.
    folder = os.path.join(os.path.dirname(os.path.abspath(paddle_core.__file__)), "inference", "python_path")
    others = os.environ.get("PYTHONPATH")
    environment = {**os.environ, "PYTHONPATH": folder + os.pathsep + others if others else folder}
    # Our own environment's commands are found even if it was not activated.
    program = shutil.which(words[0]) or shutil.which(words[0], path=sysconfig.get_path("scripts"))
    try:
        return become([program or words[0], *words[1:]], environment)
    except (OSError, ValueError) as error:
        is_script = words[0].endswith(".py") and os.path.isfile(words[0])
        hint = f". Try: paddle-core exec python {words[0]}" if is_script else ""
        say(f"paddle-core exec: cannot run {words[0]!r}: {getattr(error, 'strerror', error)}{hint}")
        return Exit.COMMAND_NOT_FOUND if isinstance(error, FileNotFoundError | ValueError) else Exit.COMMAND_CANNOT_RUN
