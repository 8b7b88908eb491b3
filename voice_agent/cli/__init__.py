"""The `voice-agent` command. Modules here import the engines only when they run, so that `--help` is quick."""

import atexit
import gc
import io
import logging
import os
import sys

import typer

from tts.errors import VoiceError
from voice_agent import feature
from voice_agent.cli import (
    database,
    desktop,
    doctor,
    engines,
    members,
    memory,
    models,
    personas,
    removed,
    serve,
    service,
    terminal,
    voices,
)
from voice_agent.cli.common import tell
from voice_agent.errors import VoiceAgentError

_OBJECTS_PER_COLLECTION = 100_000

cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
cli.callback(invoke_without_command=True)(serve.root)
cli.command()(serve.serve)
cli.command()(service.service)
cli.command()(desktop.desktop)
cli.command()(terminal.chat)
cli.command()(doctor.doctor)
cli.command()(engines.transcribe)
cli.command()(engines.say)
cli.add_typer(database.cli, name="database")
cli.add_typer(members.cli, name="members")
cli.add_typer(memory.cli, name="memory")
cli.add_typer(models.cli, name="models")
cli.add_typer(personas.cli, name="personas")
cli.add_typer(removed.cli, name="removed")
cli.add_typer(voices.cli, name="voices")


def main() -> None:
    # Imports make objects that all stay, and searching them for garbage took a third of a command's time.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    # NumPy's BLAS threads spin after each small product, on the cores that Whisper is about to need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Whisper's own threads would spin while they wait for each other, which is ruinous on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8")  # a pipe on Windows defaults to a code page with no Chinese
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    # Here and not on import, since a feature's commands import this package.
    for name, commands in feature.modules("commands").items():
        cli.add_typer(commands.cli, name=name)
    try:
        sys.exit(cli(prog_name="voice-agent", standalone_mode=False))
    except (VoiceAgentError, VoiceError) as error:
        tell(str(error))
        sys.exit(1)
    except typer.TyperException as error:
        tell(f"{error.format_message()}\nSee --help.")
        sys.exit(2)
