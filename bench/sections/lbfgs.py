"""`lbfgs` through the library, beside libLBFGS and NLopt."""

import subprocess
from collections.abc import Iterator

from bench.daemon import BUILD
from bench.table import Row


def measure() -> Iterator[Row]:
    output = subprocess.run([BUILD / "bench/lbfgs"], capture_output=True, text=True, check=True).stdout
    for size, ours, liblbfgs, nlopt in map(str.split, output.splitlines()):
        theirs, peer = min((float(liblbfgs), "libLBFGS"), (float(nlopt), "NLopt"))
        yield Row(f"lbfgs, extended Rosenbrock n = {int(size):,}", float(ours), peer=peer, theirs=theirs, target="1.5x")
