"""Loading the guard that the owner names."""

import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import cast

from voice_agent.errors import VoiceAgentError
from voice_agent.files import read_text
from voice_agent.guard.interface import Guard
from voice_agent.guard.rules import RuleGuard

_FILE_MODULE = "voice_agent_custom_guard"


def load_guard(spec: str | None) -> Guard:
    """`module:name` or `path/to/file.py:name`, where the name is a guard, or makes one when called."""
    if not spec:
        return RuleGuard()
    source, _, name = spec.rpartition(":")
    if not source or not name.isidentifier():
        raise VoiceAgentError(f"The guard {spec!r} should be module:name or path/to/file.py:name.", "invalid")
    try:
        module = (
            _run_file(Path(source).expanduser()) if source.lower().endswith(".py") else importlib.import_module(source)
        )
        found = getattr(module, name)
        guard = found() if isinstance(found, type) or (callable(found) and not _is_guard(found)) else found
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0].rstrip(".")
        raise VoiceAgentError(f"The guard {spec} cannot be loaded. {cause}.", "invalid") from error
    if not _is_guard(guard):
        raise VoiceAgentError(f"The guard {spec} needs two methods, before and after.", "invalid")
    return cast(Guard, guard)


def _is_guard(candidate: object) -> bool:
    return all(callable(getattr(candidate, method, None)) for method in ("before", "after"))


def _run_file(path: Path) -> ModuleType:
    module = sys.modules[_FILE_MODULE] = ModuleType(_FILE_MODULE)  # dataclasses look their module up there
    module.__file__ = str(path)
    exec(compile(read_text(path), str(path), "exec"), vars(module))
    return module
