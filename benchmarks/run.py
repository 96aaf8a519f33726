"""Times paddle_core beside its peers, which it installs on first use.

A suite is a module in this folder with a function `main(report)`. It imports paddle_core and the
peers only inside functions, because workers load it in each peer's environment.
"""

import argparse
import importlib
import json
import os
import platform
from pathlib import Path

from harness.report import Report

SUITES = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if path.stem != "run")


def processor() -> str:
    info = Path("/proc/cpuinfo")
    names = [line for line in info.read_text().splitlines() if line.startswith("model name")] if info.exists() else []
    return names[0].partition(": ")[2] if names else platform.processor()


def main() -> None:
    parser = argparse.ArgumentParser(description="Time paddle_core beside its peers.")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"by default, all of: {', '.join(SUITES)}")
    parser.add_argument("--only", default="", help="only the work whose name contains this text")
    parser.add_argument("--quick", action="store_true", help="fewer rounds, for tuning")
    parser.add_argument("--json", type=Path, help="also write the results to this file")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite {', '.join(sorted(unknown))}; there are {', '.join(SUITES)}")

    import paddle_core as pc

    print(f"{processor()}, {os.cpu_count()} cores, {pc.get_isa()}, Python {platform.python_version()}")
    report = Report(arguments.quick, arguments.only)
    for suite in arguments.suites or SUITES:
        print(suite)
        importlib.import_module(suite).main(report)
    short = [row["work"] for row in report.rows if not row["met"]]
    print(f"short of the target: {'; '.join(short)}" if short else "every target was met")
    if arguments.json:
        arguments.json.write_text(json.dumps(report.rows, indent=1))


if __name__ == "__main__":
    main()
