"""How many threads to use when the user names no number."""

import os


def available_cores() -> int:
    """The cores that this process may use, which a scheduler, `taskset` or joblib can limit."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    share = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(allowed or 1, int(share)) if share.isdigit() else allowed or 1)
