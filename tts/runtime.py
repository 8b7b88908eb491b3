"""Running the embedded engines' models with ONNX Runtime. Everything here blocks."""

import os
from pathlib import Path
from typing import Any

import onnxruntime

from tts.errors import VoiceError, brief

# The rest of the cores are for recognition and the language model.
MAX_THREADS = 4


def open_session(model: Path | bytes, threads: int = MAX_THREADS) -> onnxruntime.InferenceSession:
    affinity = getattr(os, "sched_getaffinity", None)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(threads, len(affinity(0)) if affinity else os.cpu_count() or 1)
    options.inter_op_num_threads = 1
    # Threads spin between the many small steps of a run, but leave the cores to others once it is over.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # No two sentences have the same shape, so a remembered layout is only wasted memory.
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    source = str(model) if isinstance(model, Path) else model
    return onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])


class Inference:
    """The runs of one synthesis, which another thread can abandon."""

    def __init__(self, engine: str) -> None:
        self._engine = engine
        self._options = onnxruntime.RunOptions()
        # Without this the arena stays as large as the longest sentence made it.
        self._options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        # An abandoned run would be logged as an error.
        self._options.log_severity_level = 4

    def infer(self, session: onnxruntime.InferenceSession, inputs: dict[str, Any]) -> list[Any]:
        try:
            return list(session.run(None, inputs, self._options))
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise VoiceError(f"{self._engine} failed: {brief(error)}", f"{self._engine.lower()}_failed") from error

    def abandon(self) -> None:
        self._options.terminate = True
