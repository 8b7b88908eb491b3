"""One installation, run in a child process and watched from here.

A process can be stopped in the middle of a name lookup or a conversion, gives all its memory back, and keeps the hub
client's imports and warnings to itself.
"""

import json
import os
import subprocess
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from voice_agent.model_store import tether
from voice_agent.model_store.catalog import Source
from voice_agent.model_store.errors import ModelError

Stage = Literal["download", "convert"]


@dataclass(frozen=True)
class Progress:
    """A download counts bytes over all of a model's files; a conversion has no total.

    Every stage that has begun ends with one `finished` report, even if it fails.
    """

    name: str
    stage: Stage
    done: int
    total: int | None
    finished: bool


class InstallJob:
    """Builds the model in `built`, keeping unfinished downloads in `scratch`."""

    def __init__(self, source: Source, scratch: Path, built: Path) -> None:
        self._name = source.name
        orders = {"source": asdict(source), "scratch": str(scratch), "built": str(built)}
        # Telemetry costs a request before the first file. Files come over plain HTTP, so Xet's metadata is of no use.
        # A mirror that is filling its own cache can be silent for a while, hence the long timeout.
        env = {
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DOWNLOAD_TIMEOUT": "60",
            **os.environ,
            "HF_HUB_DISABLE_XET": "1",
        }
        self._child = tether.spawn("voice_agent.model_store.recipes", orders, stderr=subprocess.DEVNULL, env=env)

    def kill(self) -> None:
        tether.kill(self._child)

    def wait(self, report: Callable[[Progress], None]) -> None:
        assert self._child.stdout is not None
        last: Progress | None = None

        def finish_stage() -> None:
            if last:
                report(Progress(last.name, last.stage, last.done, last.total, finished=True))

        try:
            for line in self._child.stdout:
                try:
                    message = json.loads(line)
                except ValueError:
                    continue
                match message:
                    case {"stage": stage, "done": done, "total": total}:
                        if last and last.stage != stage:
                            finish_stage()
                        last = Progress(self._name, stage, done, total, finished=False)
                        report(last)
                    case {"error": text, "code": code}:
                        raise ModelError(text, code)
                    case {"built": True}:
                        return
            raise ModelError(
                f"Preparing {self._name} stopped unexpectedly, perhaps for lack of memory. "
                "Try again, or choose a smaller model.",
                "model_broken",
            )
        finally:
            self.kill()
            self._child.wait()
            self._child.stdout.close()
            finish_stage()
