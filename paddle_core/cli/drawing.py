"""paddle-core draw"""

import shutil
import subprocess
from argparse import Namespace

import paddle_core as pc
from paddle_core.cli.diagram import Diagram
from paddle_core.cli.dot import to_dot
from paddle_core.cli.files import check_target
from paddle_core.cli.terminal import say
from paddle_core.core.errors import NotFoundError, PreconditionError
from paddle_core.formats.atomic import replace_file


def draw(arguments: Namespace) -> None:
    target = arguments.output and check_target(arguments.output, arguments.force, ".dot", ".gv", ".svg", ".png", ".pdf")
    model = pc.load(arguments.model, weights=False)
    source = to_dot(Diagram(model.program.desc, arguments.block, join_runs=not arguments.expand))
    if not target:
        print(source)
        return
    kind = target.suffix[1:].lower()
    picture = source.encode() if kind in ("dot", "gv") else _render(source, kind)
    replace_file(str(target), lambda file: file.write(picture))
    say(f"wrote '{target}'")


def _render(source: str, kind: str) -> bytes:
    program = shutil.which("dot")
    if program is None:
        raise NotFoundError(
            f"a .{kind} file needs Graphviz; install it with: apt-get install graphviz, or brew install graphviz"
        )
    done = subprocess.run([program, f"-T{kind}"], input=source.encode(), capture_output=True, check=False)
    complaint = done.stderr.decode(errors="replace").strip()
    if done.returncode != 0:
        raise PreconditionError(f"Graphviz failed: {complaint[:400]}")
    if "too large" in complaint:
        say("the graph is too large for a bitmap and was scaled down; .svg keeps it sharp, and --block draws a part")
    return done.stdout
