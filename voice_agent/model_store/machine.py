"""What this computer can run: its cores, its memory, and its measured speed."""

import json
import math
import os
import platform
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from voice_agent.files import write_atomically
from voice_agent.model_store import tether

# More threads than this wait for memory and for each other.
MAX_THREADS = 8
# At this speed, the 25 or so tokens that are read after the user stops take 0.8 s.
LARGE_MODEL_TOKENS_PER_SECOND = 30
# A large model takes up to 2.5 GiB with its caches. A computer sold with 6 GB reports a little less.
LARGE_MODEL_MEMORY = 5.5 * 2**30
# A slow result may come from heat or a battery saver, so it is believed only after this many days have agreed.
SLOW_TRIALS = 3
DAY_SECONDS = 86_400
TRIAL_SECONDS = 30
# Kokoro gets half the cores, since the language model writes while it speaks. At this speed its first sound takes about
# a tenth of a second. It holds about 500 MB, and a computer sold with 8 GB reports a little less.
KOKORO_REAL_TIME_FACTOR = 0.2
KOKORO_CORES, KOKORO_MEMORY = 4, 7 * 2**30
CGROUP = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class MachineSpeed:
    tokens_per_second: float  # of prompt, for a model of 1.7 billion weights at 4 bits
    gpus: list[str]  # those that llama.cpp uses


def usable_cores() -> int:
    """Physical cores, less those that this process may not use. Hyperthreads add little to inference."""
    import psutil

    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # there is no container, or its quota is "max"
        quota, period = map(int, (CGROUP / "cpu.max").read_bytes().split())
        allowed = min(allowed, math.ceil(quota / period))
    return min(psutil.cpu_count(logical=False) or allowed, allowed)


def usable_memory() -> int:
    """Bytes in all. What is free just now would change the choice of model from start to start."""
    import psutil

    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        return min(total, int((CGROUP / "memory.max").read_bytes()))
    return total


def model_threads() -> int:
    return min(usable_cores(), MAX_THREADS)


def measure() -> MachineSpeed | None:
    """Takes about two seconds. None if llama.cpp does not run here."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        orders = {"folder": folder, "threads": model_threads()}
        env = {**os.environ, "OMP_WAIT_POLICY": "PASSIVE"}  # a spinning thread would count as work
        with tether.spawn("voice_agent.model_store.speed_trial", orders, stderr=subprocess.DEVNULL, env=env) as child:
            assert child.stdout is not None
            try:
                child.wait(TRIAL_SECONDS)
                return MachineSpeed(**json.loads(child.stdout.read().splitlines()[-1]))
            except (subprocess.TimeoutExpired, ValueError, IndexError):
                return None
            finally:
                tether.kill(child)


def suits_large_model(record: Path) -> bool:
    """The answer is kept in `record`. On one computer it can change only once, from no to yes."""
    if usable_memory() < LARGE_MODEL_MEMORY:
        return False
    identity, trials = _identity(), 0
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept = json.loads(record.read_bytes())
        if kept["machine"] == identity:
            if kept["tokens_per_second"] >= LARGE_MODEL_TOKENS_PER_SECOND:
                return True
            if kept["trials"] >= SLOW_TRIALS or abs(time.time() - kept["time"]) < DAY_SECONDS:
                return False
            trials = kept["trials"]
    speed = found.tokens_per_second if (found := measure()) else 0
    with suppress(OSError):  # the folder of models may be read-only
        record.parent.mkdir(parents=True, exist_ok=True)
        result = {"machine": identity, "tokens_per_second": speed, "trials": trials + 1, "time": time.time()}
        write_atomically(record, json.dumps(result).encode(), durable=False)
    return speed >= LARGE_MODEL_TOKENS_PER_SECOND


def suits_kokoro(record: Path) -> bool:
    """The first answer is kept in `record`, so that a persona's voice is the same at every start."""
    if usable_cores() < KOKORO_CORES or usable_memory() < KOKORO_MEMORY:
        return False
    identity = [platform.machine(), usable_cores()]
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept = json.loads(record.read_bytes())
        if kept["machine"] == identity:
            return bool(kept["real_time_factor"] <= KOKORO_REAL_TIME_FACTOR)
    from tts.kokoro.trial import real_time_factor

    factor = real_time_factor(usable_cores() // 2)
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(record, json.dumps({"machine": identity, "real_time_factor": factor}).encode(), durable=False)
    return factor <= KOKORO_REAL_TIME_FACTOR


def _identity() -> list[object]:
    """Changes when the models are copied to another kind of computer, or another build of llama.cpp is installed."""
    package = find_spec("xllamacpp")
    files = Path(package.origin).parent.glob("xllamacpp*") if package and package.origin else ()
    build = sum(file.stat().st_size for file in files)
    return [platform.machine(), usable_cores(), round(usable_memory() / 2**30), build]
