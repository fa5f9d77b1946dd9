"""The rows of the table."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """`unit` is "s" for a time, which is shown in a fitting unit. One that ends in "/s" is a rate: more is better."""

    work: str
    ours: float
    unit: str = "s"
    peer: str = ""
    theirs: float | None = None
    target: str = ""

    @property
    def speedup(self) -> float | None:
        if self.theirs is None:
            return None
        return self.ours / self.theirs if self.unit.endswith("/s") else self.theirs / self.ours


def three_digits(value: float) -> str:
    decimals = 2 - math.floor(math.log10(abs(value))) if value else 0
    return f"{round(value, decimals):,.{max(decimals, 0)}f}"


def show(value: float, unit: str) -> str:
    if unit == "s":
        scale, unit = next(
            (s, u) for s, u in ((1, "s"), (1e3, "ms"), (1e6, "us"), (1e9, "ns")) if value * s >= 1 or s == 1e9
        )
        value *= scale
    return f"{three_digits(value)} {unit}"


WIDTHS = (72, 18, 40, 8, 16)


def print_cells(*cells: str) -> None:
    print("| " + " | ".join(cell.ljust(width) for cell, width in zip(cells, WIDTHS, strict=True)) + " |", flush=True)


def print_header() -> None:
    print_cells("work", "Nadir", "peer", "speed-up", "target")
    print_cells(*("-" * width for width in WIDTHS))


def print_row(row: Row) -> None:
    peer = "" if row.theirs is None else f"{show(row.theirs, row.unit)}, {row.peer}"
    speedup = "" if row.speedup is None else f"{three_digits(row.speedup)}x"
    print_cells(row.work, show(row.ours, row.unit), peer, speedup, row.target)
