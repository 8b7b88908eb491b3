"""The child process of a `Job`. It reports in lines of JSON on standard output."""

import json
from pathlib import Path

from voice_agent.model_store import manifest, tether
from voice_agent.model_store.catalog import Source
from voice_agent.model_store.errors import ModelError, disk_error
from voice_agent.model_store.job import Stage


def _say(**message: object) -> None:
    print(json.dumps(message), flush=True)


def _report(stage: Stage, done: int, total: int | None) -> None:
    _say(stage=stage, done=done, total=total)


def _build(source: Source, scratch: Path, built: Path) -> None:
    try:
        from voice_agent.model_store.hub import Hub
        from voice_agent.model_store.recipes import RECIPES

        hub = Hub(source.name, scratch, _report)
        manifest.seal(built, RECIPES[source.recipe](source, hub, built, lambda: _report("convert", 0, None)))
    except ModelError:
        raise
    except OSError as error:
        raise disk_error(error, source.name, scratch.parent.parent) from error
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        raise ModelError(
            f"The files of {source.name} are damaged or of a kind that cannot be used ({cause}).", "model_broken"
        ) from error


def main() -> None:
    orders = tether.attach()
    try:
        _build(Source(**orders["source"]), Path(orders["scratch"]), Path(orders["built"]))
    except ModelError as error:
        _say(error=str(error), code=error.code)
    else:
        _say(built=True)


if __name__ == "__main__":
    main()
