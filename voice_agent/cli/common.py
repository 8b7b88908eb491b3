"""What the commands share: flags, output, and an app that is closed whatever happens."""

import asyncio
import functools
import inspect
import json
import os
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from rich.console import Console
from rich.text import Text

from voice_agent.errors import VoiceAgentError
from voice_agent.files import write_atomically

if TYPE_CHECKING:
    from voice_agent.app import App

T = TypeVar("T")
Command = Callable[..., None]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Go ahead without being asked.")]

stderr = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)

_QR_HALVES = " ▄▀█"
_QR_BORDER = 2
# A code for more than this would be wider than a terminal.
_MAX_QR_BYTES = 400

# Each setting's type and help, generated from `Settings`. Importing that would make --help much slower.
FLAGS: dict[str, dict[str, str]] = json.loads(Path(__file__).with_name("flags.json").read_bytes())
_TYPES: dict[str, type] = {"str": str, "int": int, "float": float, "Path": Path}


def tell(text: str) -> None:
    stderr.print(text)


def agreed(question: str) -> bool:
    """False where there is no terminal to ask at."""
    try:
        return sys.stdin.isatty() and typer.confirm(question, err=True)
    except typer.Abort:
        return False


def show_qr(text: str) -> None:
    """On standard error, two rows to a line. Nothing, where the blocks cannot be written."""
    import segno

    if len(text.encode()) > _MAX_QR_BYTES or _QR_HALVES.encode(stderr.encoding, "replace").count(b"?"):
        return
    # The blocks are the light modules, which is right on a dark background even without colour.
    rows = [[not dark for dark in row] for row in segno.make_qr(text, error="l").matrix_iter(border=_QR_BORDER)]
    for upper, lower in zip(rows[::2], [*rows[1::2], [True] * len(rows)], strict=False):
        line = "".join(_QR_HALVES[2 * above + below] for above, below in zip(upper, lower, strict=True))
        stderr.print(Text(line, "#ffffff on #000000"))


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2, default=lambda model: model.model_dump(mode="json")))


def write_new(
    name: Path | str, data: bytes, force: bool = False, remedy: str = "Name another file, or add --force."
) -> Path:
    try:
        path = Path(name).expanduser().absolute()
        if path.exists() and not force:
            raise VoiceAgentError(f"{path} already exists. {remedy}", "conflict")
        write_atomically(path, data)
    except (OSError, ValueError, RuntimeError) as error:  # also a null character, and an unknown ~user
        reason = getattr(error, "strerror", error)
        raise VoiceAgentError(f"Cannot write {str(name)[:200]}: {reason}.", "storage") from error
    return path


def flag_of(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def with_flags(*names: str) -> Callable[[Command], Command]:
    """Give a command these settings as flags, and those for its data. They gather in `context.obj` for `run`."""
    names = tuple(dict.fromkeys([*names, "data_dir", "models_dir", "database_url"]))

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
