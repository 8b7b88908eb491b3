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

FLAGS: dict[str, tuple[type, str]] = {
    "host": (str, "Address to listen on; 127.0.0.1 by default."),
    "port": (int, "Port to listen on; 8000 by default."),
    "data_dir": (Path, "Folder of the settings, history and voices."),
    "models_dir": (Path, "Folder of the downloaded models."),
    "persona": (str, "Who to talk to."),
    "voice": (str, "A voice to use in place of the persona's."),
    "language": (str, "en, zh or auto; the persona's by default."),
    "timezone": (str, "An IANA name; this machine's by default."),
    "user_name": (str, "What to call you."),
    "listening": (str, "How calls listen at first: open, push-to-talk or wake; open by default."),
    "patience": (float, "How long to wait out a pause, from 0.5 to 4 times the usual; 1 by default."),
    "asr_model": (str, "A Whisper size, hub name or folder, or the model at asr_url; whisper-base by default."),
    "asr_url": (str, "An OpenAI-compatible URL that recognizes speech; it is done here by default."),
    "asr_api_key": (str, "Its key. Prefer VOICE_AGENT_ASR_API_KEY."),
    "asr_names": (str, "Names that Whisper should expect, with commas between."),
    "llm_url": (str, "An OpenAI-compatible URL; the embedded model by default."),
    "llm_model": (str, "The model at that URL, or a .gguf file for the embedded server."),
    "llm_api_key": (str, "Its key. Other users can see flags, so prefer VOICE_AGENT_LLM_API_KEY."),
    "embeddings": (str, "The model that searches memory by meaning, or off; an English one by default."),
    "embeddings_url": (str, "An OpenAI-compatible URL that serves that model; it runs here by default."),
    "embeddings_api_key": (str, "Its key. Prefer VOICE_AGENT_EMBEDDINGS_API_KEY."),
    "summary_model": (str, "The model that writes summaries and facts; the chat model by default."),
    "summary_url": (str, "Its URL; llm_url by default."),
    "summary_api_key": (str, "The key for summary_url. Prefer VOICE_AGENT_SUMMARY_API_KEY."),
    "backup_model": (str, "The model to ask when the summary model fails; none by default."),
    "backup_url": (str, "Its URL; llm_url by default."),
    "backup_api_key": (str, "The key for backup_url. Prefer VOICE_AGENT_BACKUP_API_KEY."),
    "blocked_terms": (str, "Words that are never said, with commas between."),
    "initiative": (str, "How often it may make small talk: never, rarely, sometimes or often; sometimes by default."),
    "quiet_hours": (str, "When it makes no small talk, or off; 22:00-08:00 by default."),
    "guard": (str, "Your own guard, as module:name or file.py:name."),
    "town": (str, "on or off; on by default."),
    "town_clock": (str, "real, or fast for a day in 25 minutes."),
    "town_model": (str, "Which models the town may ask: local (the default), any, which may cost money, or off."),
    "town_calls_per_hour": (int, "The most questions that the town puts to a model in an hour; 12 by default."),
    "town_sharing": (str, "on lets a companion pass your news to other residents; off by default."),
    "skills": (str, "off leaves plain chat; on by default."),
    "disabled_skills": (str, "Skills to switch off, with commas between."),
    "llm_tools": (str, "Whether the model may call skills as tools; on with an llm_url, else off."),
    "web_search": (str, "ddgs, or the URL of a SearXNG server; off by default."),
    "mcp_servers": (str, "MCP servers, as JSON. They are easier to write in config.toml."),
    "allowed_tools": (str, "MCP tools that run without asking, as SERVER__TOOL with commas between."),
    "turn_log": (str, "Where a record of each turn goes: file (the default), stderr or off."),
    "turn_log_text": (str, "on adds prompts and transcripts to those records; off by default."),
    "token": (str, "Require this token of every client."),
    "tls_cert": (Path, "Your own certificate chain, as PEM; off loopback one is made by default."),
    "tls_key": (Path, "Its private key, if that is in another file."),
    "public_url": (str, "The address to put in links, such as a proxy's; this machine's by default."),
    "max_calls": (int, "How many calls may be open at once; 32 by default."),
    "ice_servers": (str, "STUN and TURN URLs, with commas between."),
    "ice_hosts": (str, "Local addresses that calls may use, with commas between."),
}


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
                default=typer.Option(None, flag_of(name), help=FLAGS[name][1], show_default=False),
                annotation=FLAGS[name][0] | None,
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
