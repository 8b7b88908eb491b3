"""What the commands share: flags, output, and an app that is closed whatever happens."""

import asyncio
import functools
import inspect
import json
import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from rich.console import Console

from voice_agent.errors import VoiceAgentError

if TYPE_CHECKING:
    from voice_agent.app import App

T = TypeVar("T")
Command = Callable[..., None]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]

stderr = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)

# Each setting's type and help, generated from `Settings`. Importing that would double the time that --help takes.
FLAGS: dict[str, dict[str, str]] = json.loads(Path(__file__).with_name("flags.json").read_bytes())
_TYPES: dict[str, type] = {"str": str, "int": int, "float": float, "Path": Path}


def tell(text: str) -> None:
    stderr.print(text)


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


def write_new(path: Path, data: bytes, force: bool) -> None:
    from voice_agent.files import write_atomically

    try:
        if path.exists() and not force:
            raise VoiceAgentError(f"{path} already exists. Name another file, or add --force.", "conflict")
        write_atomically(path, data)
    except OSError as error:
        raise VoiceAgentError(f"Cannot write {path}: {error.strerror}.", "storage") from error


def flag_of(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def with_flags(*names: str) -> Callable[[Command], Command]:
    """Give a command these settings as flags, and the two folders. They gather in `context.obj` for `run`."""
    names = tuple(dict.fromkeys([*names, "data_dir", "models_dir"]))

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(context: typer.Context, **arguments: Any) -> None:
            flags = {name: arguments.pop(name) for name in names}
            context.ensure_object(dict).update({name: value for name, value in flags.items() if value is not None})
            command(context, **arguments)

        signature = inspect.signature(command)
        options = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=typer.Option(None, flag_of(name), help=FLAGS[name]["help"], show_default=False),
                annotation=_TYPES[FLAGS[name]["type"]] | None,
            )
            for name in names
        ]
        wrapper.__signature__ = signature.replace(  # type: ignore[attr-defined]
            parameters=[*signature.parameters.values(), *options]
        )
        wrapper.__annotations__ = command.__annotations__ | {option.name: option.annotation for option in options}
        return wrapper

    return decorate


def run(context: typer.Context, work: Callable[["App"], Awaitable[T]]) -> T:
    from voice_agent.app import App
    from voice_agent.cli.progress import ProgressBars
    from voice_agent.configuration import Configuration

    configuration = Configuration(context.obj, os.environ)

    async def main() -> T:
        bars = ProgressBars(stderr)
        app = App(configuration, bars.update)
        try:
            return await work(app)
        finally:
            await app.close()
            bars.stop()

    return asyncio.run(main())
