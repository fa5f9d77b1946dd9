"""The benchmarks. Each module of bench/sections has a `measure()` that yields rows of the one table."""

import os

# Before NumPy loads: the peers get one BLAS thread each, as our solves do.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
