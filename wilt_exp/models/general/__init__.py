"""Training any `nn.Module` with any loss under Lightning."""

import os

# Torch's idle threads spin for milliseconds by default, which makes a fit ten times slower when
# another process takes one of their cores. OpenMP reads this once, as torch loads.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
