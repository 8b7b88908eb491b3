"""How much processor there is to choose and run a model for."""

import os


def usable_cores() -> int:
    """Physical cores, less those that this process may not use. Hyperthreads add little to inference."""
    import psutil

    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(psutil.cpu_count(logical=False) or allowed, allowed)
