"""`voice-agent models`."""

import asyncio
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from voice_agent.cli.common import AsJson, print_json, run, tell, with_flags
from voice_agent.errors import VoiceAgentError

if TYPE_CHECKING:
    from pathlib import Path

    from voice_agent.app import App

cli = typer.Typer(help="List, fetch and locate models.", no_args_is_help=True, rich_markup_mode=None)


@cli.command("list")
@with_flags()
def list_models(context: typer.Context, as_json: AsJson = False) -> None:
    """List the catalogue, and what is installed."""

    async def work(app: "App") -> None:
        models = [asdict(model) | {"installed": app.store.installed(model.name)} for model in app.store.catalog()]
        if as_json:
            print_json(models)
            return
        for model in models:
            size, state = f"{model['size'] / 1e6:.0f} MB", "installed" if model["installed"] else ""
            print(f"{model['name']:24} {model['kind']:8} {size:>8}  {state:10} {model['licence']}")

    run(context, work)


@cli.command()
@with_flags()
def pull(context: typer.Context, names: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Fetch the named models, or all that the current settings need."""
    from voice_agent.memory.learning import ChainConfig

    async def work(app: "App") -> None:
        settings, store = app.settings, app.store
        whisper = [] if settings.asr_url else [settings.asr_model]
        for name in names or whisper:
            print(await _locate(app, name))
        if names:
            return
        await _pull_voices(app)
        chain = ChainConfig.of(settings)
        for config in dict.fromkeys(filter(None, (chain.chat, chain.summary, chain.backup))):
            if not config.url:
                model = await asyncio.to_thread(store.chat_model, config.model)
                print(model.path)
                if model.notice:
                    tell(model.notice)
        if app.embedder_name:
            print(await _locate(app, store.embedder(app.embedder_name).name))

    run(context, work)


@cli.command()
@with_flags()
def path(context: typer.Context, name: str) -> None:
    """Print a model's folder or file, and fetch it if need be."""
    print(run(context, lambda app: _locate(app, name)))


async def _pull_voices(app: "App") -> None:
    """The first for each language, or another if the hub refuses that one."""
    languages = {model.name: model.languages[0] for model in app.store.catalog() if model.kind == "voice"}
    wanted = {languages[name]: name for name in reversed(app.profile().voices) if name in languages}
    for language, name in wanted.items():
        try:
            print(await _locate(app, name))
        except VoiceAgentError as error:
            others = [each.voice.id for each in app.voices.standby(language, [name]) if each.voice.id != name]
            if error.code != "model_refused" or not others:
                raise
            tell(f"{error} {others[0]} will speak instead.")
            print(await _locate(app, others[0]))


async def _locate(app: "App", name: str) -> "Path":
    """A name outside the catalogue can only be a Whisper checkpoint."""
    whisper = "/" in name or name == app.settings.asr_model
    return await asyncio.to_thread(app.store.whisper if whisper else app.store.fetch, name)
