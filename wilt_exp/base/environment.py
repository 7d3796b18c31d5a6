"""The environment variables that a run needs, and that its caller does not keep."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

# Torch's idle threads spin for milliseconds by default, which makes a fit ten times slower when
# another process takes one of their cores. OpenMP reads this once, as torch loads.
_DEFAULTS = {"GOMP_SPINCOUNT": "3000"}
_SET_BY_LIBRARIES = (
    "CUDA_DEVICE_ORDER",
    "KMP_DUPLICATE_LIB_OK",
    "KMP_INIT_AT_FORK",
    "PYTORCH_NVML_BASED_CUDA_CHECK",
    "TORCHINDUCTOR_CACHE_DIR",
)


@contextmanager
def run_environment() -> Iterator[None]:
    """Enter this before anything can import torch, the user's own modules included."""
    absent = [name for name in (*_DEFAULTS, *_SET_BY_LIBRARIES) if name not in os.environ]
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    try:
        yield
    finally:
        for name in absent:
            os.environ.pop(name, None)
