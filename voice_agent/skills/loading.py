"""Users' own skills: Python files in a folder, and packages' entry points. It blocks."""

import sys
import traceback
from collections.abc import Callable
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from voice_agent.files import read_text
from voice_agent.skills.api import Skill

GROUP = "voice_agent.skills"


def load_skills(folder: Path) -> tuple[list[tuple[str, Skill]], list[str]]:
    """The skills, each with where it came from, and a sentence for each source that is broken."""
    files = sorted(path for path in folder.glob("*") if path.suffix.lower() == ".py" and path.name[0] not in "_.")
    sources: dict[str, Callable[[], object]] = {str(path): partial(_run, path) for path in files}
    sources |= {f"the entry point {each.value}": each.load for each in entry_points(group=GROUP)}
    skills, problems = [], []
    for source, load in sources.items():
        try:
            skills += [(source, skill) for skill in _skills_in(load())]
        except (Exception, SystemExit) as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == source]
            cause = f"{type(error).__name__}: {error}".splitlines()[0].rstrip(".")
            problems.append(
                f"The skill in {source} cannot be loaded. {cause}{f' (line {lines[-1]})' if lines else ''}."
            )
    return skills, problems


def _run(path: Path) -> ModuleType:
    module = ModuleType(f"voice_agent_skill_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up there
    exec(compile(read_text(path), str(path), "exec"), vars(module))
    return module


def _skills_in(found: object) -> list[Skill]:
    """A skill, its class, or a module that defines some."""
    candidates = [found]
    if isinstance(found, ModuleType):
        classes = (each for each in vars(found).values() if isinstance(each, type) and issubclass(each, Skill))
        candidates = [each for each in dict.fromkeys(classes) if each.__module__ == found.__name__ and each.name]
    skills = [each() if isinstance(each, type) else each for each in candidates]
    if not skills or not all(isinstance(each, Skill) for each in skills):
        raise TypeError("it holds no subclass of Skill that has a name")
    return [each for each in skills if isinstance(each, Skill)]
