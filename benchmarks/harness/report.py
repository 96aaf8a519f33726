"""Prints each measurement beside its peer's, with the ratio and its target."""

from typing import Any


def seconds(value: float) -> str:
    scale, unit = next(
        ((scale, unit) for scale, unit in ((1, "s"), (1e3, "ms"), (1e6, "us")) if value * scale >= 1), (1e9, "ns")
    )
    return f"{value * scale:.3g} {unit}"


def megabytes(value: float) -> str:
    return f"{value / 1e6:.3g} MB"


class Report:
    def __init__(self, quick: bool = False, only: str = "") -> None:
        self.quick = quick  # fewer rounds: for tuning, not for quoting
        self.only = only  # a suite may skip work whose name does not contain this
        self.rows: list[dict[str, Any]] = []

    def compare(
        self, work: str, ours: float, peer_name: str, peer: float, target: float | None = None, unit: Any = seconds
    ) -> float:
        """Report a cost, where less is better. The ratio is the peer's over ours, and should reach `target`."""
        self.ratio(work, peer / ours, target, f"{unit(ours):>9}  {peer_name} {unit(peer)}")
        self.rows[-1].update(ours=ours, peer=peer, peer_name=peer_name)
        return peer / ours

    def ratio(
        self, work: str, ratio: float, at_least: float | None = None, detail: str = "", at_most: float | None = None
    ) -> None:
        met = (at_least is None or ratio >= at_least) and (at_most is None or ratio <= at_most)
        bound = f">= {at_least:g}" if at_least is not None else f"<= {at_most:g}" if at_most is not None else ""
        verdict = f"(target {bound}: {'met' if met else 'SHORT'})" if bound else ""
        print(f"  {work:<46}{ratio:7.2f}x {verdict:<24}{detail}", flush=True)
        self.rows.append({"work": work, "ratio": ratio, "target": bound, "met": met})

    def note(self, text: str) -> None:
        print(f"  {text}", flush=True)
