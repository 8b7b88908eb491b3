"""One run of the embedded server, seen from the parent. Threads, since not every event loop has subprocesses."""

import asyncio
import os
import re
import secrets
import subprocess
import threading
from collections import deque
from contextlib import suppress

from voice_agent.llm.errors import LlmError
from voice_agent.model_store import ChatModel, tether
from voice_agent.model_store.machine import model_threads

READY = "voice-agent llama server ready at "
LOAD_SECONDS = 300
DYING_SECONDS = 1
LOG_LINES = 20


class LlamaProcess:
    def __init__(self, model: ChatModel) -> None:
        self.key = secrets.token_urlsafe(24)
        self.exited = asyncio.Event()
        self._model = model.path
        self._url: str | None = None
        self._settled = asyncio.Event()  # listening, or gone
        self._log: deque[str] = deque(maxlen=LOG_LINES)
        self._child = tether.spawn(
            "voice_agent.llm.llama_server",
            {"model": str(model.path), "key": self.key, "threads": model_threads(), "cache": model.prompt_cache_mib},
            stderr=subprocess.STDOUT,
            # OpenMP's threads otherwise spin while they wait, on cores that the voice needs. Even a short spin makes
            # the model itself several times slower while other programs run.
            env={"OMP_WAIT_POLICY": "PASSIVE", **os.environ},
        )
        threading.Thread(target=self._read, args=(asyncio.get_running_loop(),), name="llama-log", daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    async def listening(self) -> str:
        """The server's URL, once the model is loaded."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._settled.wait(), LOAD_SECONDS)
        if self._url:
            return self._url
        if any("libgomp" in line for line in self._log):  # the wheel takes it from the system
            raise LlmError(
                "The embedded language model needs OpenMP; install the libgomp1 package (libgomp on Fedora)."
            )
        raise LlmError(
            f"The embedded language model could not load {self._model.name} ({self._last_words()}); "
            "choose another model (llm_model) or a server (llm_url).",
            "llm_model",
        )

    async def dying(self) -> bool:
        """Whether a request failed because of a crash. A process's sockets close a moment before it is gone."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.exited.wait(), DYING_SECONDS)
        return self.exited.is_set()

    async def stop(self) -> None:
        tether.kill(self._child)
        await self.exited.wait()

    def _last_words(self) -> str:
        causes = [line for line in self._log if "error" in line.lower()]
        line = causes[0] if causes else self._log[-1] if self._log else "it gave no reason; memory may be short"
        line = re.sub(r"^[\d.]+ [A-Z] (\w+: )?", "", line)  # the time, level and function
        return line.replace(self.key, "[key]")[-200:]

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        def signal(event: asyncio.Event) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(event.set)

        assert self._child.stdout is not None
        with self._child.stdout as output:
            for raw in output:
                line = raw.decode(errors="replace").strip()
                if line.startswith(READY):
                    self._url = line.removeprefix(READY)
                    signal(self._settled)
                elif line:
                    self._log.append(line)
        tether.kill(self._child)
        self._child.wait()
        signal(self._settled)
        signal(self.exited)
