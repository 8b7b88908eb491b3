"""Downloads and conversions, shown on standard error."""

import threading

from rich import progress as rich
from rich.console import Console

from voice_agent.model_store import Progress

_VERBS = {"download": "Downloading", "convert": "Converting"}


class ProgressBars:
    """Bars on a terminal, and one line for each stage elsewhere. `update` may be called from any thread."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._lock = threading.Lock()
        self._tasks: dict[str, tuple[str, rich.TaskID]] = {}
        columns = rich.TextColumn("{task.description}", markup=False), rich.BarColumn(), rich.TaskProgressColumn()
        self._bars = rich.Progress(
            *columns,
            rich.TimeRemainingColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not console.is_terminal,
        )

    def update(self, progress: Progress) -> None:
        with self._lock:
            stage, task = self._tasks.get(progress.name, ("", None))
            if task is not None and (progress.finished or stage != progress.stage):
                self._bars.remove_task(self._tasks.pop(progress.name)[1])
                task = None
            if progress.finished:
                if not self._tasks:
                    self.stop()
                return
            title = f"{_VERBS[progress.stage]} {progress.name}"
            if task is None:
                if self._bars.disable:
                    self._console.print(title)
                self._bars.start()
                task = self._bars.add_task(title)
                self._tasks[progress.name] = (progress.stage, task)
            # The total grows as a download learns of its files.
            if progress.stage == "download" and (progress.total or 0) > 1e6:
                title += f" ({(progress.total or 0) / 1e6:.0f} MB)"
            self._bars.update(task, description=title, completed=progress.done, total=progress.total)

    def stop(self) -> None:
        if not self._bars.disable:
            self._bars.stop()
