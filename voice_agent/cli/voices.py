"""`voice-agent voices`."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from voice_agent.cli.common import AsJson, print_json, run, tell, with_flags
from voice_agent.errors import VoiceAgentError

if TYPE_CHECKING:
    from tts.clips import Clip
    from voice_agent.app import App
    from voice_agent.voices.drafts import VoiceDraft

cli = typer.Typer(help="Add, list and remove voices.", no_args_is_help=True, rich_markup_mode=None)


@cli.command()
@with_flags("asr_model", "asr_url", "asr_api_key")
def add(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="Its name, or just the path of a GPT-SoVITS pack.")],
    url: Annotated[list[str] | None, typer.Option(help="The server. Repeat it for several GPT-SoVITS servers.")] = None,
    reference: Annotated[Path | None, typer.Option(help="A recording of the voice, for GPT-SoVITS.")] = None,
    pack: Annotated[Path | None, typer.Option(help="Instead, a GPT-SoVITS voice's folder or archive.")] = None,
    transcript: Annotated[str | None, typer.Option(help="What is said in it; else its name, or Whisper.")] = None,
    spoken: Annotated[str | None, typer.Option("--language", help="Its language; else it is detected.")] = None,
    server_path: Annotated[str | None, typer.Option(help="The recording's path on the server's own disk.")] = None,
    path_map: Annotated[list[str] | None, typer.Option(help="HERE=THERE: a folder as the server sees it.")] = None,
    gpt_weights: Annotated[str | None, typer.Option(help="A .ckpt path on the server.")] = None,
    sovits_weights: Annotated[str | None, typer.Option(help="A .pth path on the server.")] = None,
    speed: Annotated[float | None, typer.Option(help="1 is the voice's own pace.")] = None,
    piper: Annotated[str | None, typer.Option(help="Instead, a Piper .onnx file, or a name on the hub.")] = None,
    kokoro: Annotated[
        list[str] | None, typer.Option(help="Instead, a Kokoro voice or .bin file. Repeat NAME=WEIGHT to blend.")
    ] = None,
    openai_voice: Annotated[str | None, typer.Option(help="Instead, a voice of an OpenAI-compatible --url.")] = None,
    openai_model: Annotated[str, typer.Option(help="That server's model.")] = "tts-1",
    api_key_env: Annotated[str | None, typer.Option(help="The variable that holds that server's key.")] = None,
) -> None:
    """Save a voice. For GPT-SoVITS it prints the transcript, which should match the recording word for word."""
    from tts.clause import sample_sentence
    from tts.gpt_sovits.wire import DEFAULT_URL
    from voice_agent.voices import drafts

    if not (pack or reference or server_path or piper or kokoro or openai_voice) and _is_path(name):
        pack = Path(name)
        name = (pack.resolve().name if pack.is_dir() else re.sub(r"(\.tar)?\.\w+$", "", pack.name))[:80]
    servers = url if url and len(url) > 1 else (url or [DEFAULT_URL])[0]
    options: dict[str, Any] = {"gpt_weights": gpt_weights, "sovits_weights": sovits_weights, "speed": speed}
    options |= {"language": spoken, "path_map": _mapping(path_map or [])}

    async def work(app: "App") -> None:
        app.voices.require_free(name)
        said = None
        if piper:
            draft = drafts.piper_draft(name, await _piper_model(app, piper), speed=speed)
        elif kokoro:
            draft = drafts.kokoro_draft(name, _blend(kokoro), spoken, speed=speed)
        elif url and openai_voice:
            languages = (spoken or "en").split(",")
            draft = drafts.openai_draft(
                name, url[0], openai_model, openai_voice, languages=languages, api_key_env=api_key_env, speed=speed
            )
        elif pack:
            draft, said = await _read_pack(app, pack, stack.enter_context(app.voices.scratch()), name, servers, options)
        elif reference or (server_path and transcript):
            clip, said = await _listen(app, reference, transcript, spoken) if reference else (None, transcript or "")
            draft = drafts.gpt_sovits_draft(name, servers, clip, said, server_path=server_path, **options)
        else:
            raise VoiceAgentError("Give --reference or --pack for GPT-SoVITS, or see --help for the other engines.")
        voice = await asyncio.to_thread(app.voices.add, draft)
        if said:
            print(said)
        hello = sample_sentence(voice.language)
        tell(
            f'Saved {voice.name} ({voice.language}). Hear it: voice-agent say "{hello}" --voice {voice.id} -o hello.wav'
        )

    with ExitStack() as stack:
        run(context, work)


@cli.command("list")
@with_flags()
def list_voices(context: typer.Context, as_json: AsJson = False) -> None:
    """List every voice."""
    from voice_agent import studio

    async def work(app: "App") -> None:
        voices = studio.voice_listing(app)
        if as_json:
            print_json(voices)
            return
        for voice in voices:
            remark = voice["problem"] or ("" if voice["installed"] else "fetched on first use")
            name = voice["name"] if voice["name"] != voice["id"] else ""
            print(f"{voice['id']:24} {voice['engine']:11} {voice['language']:4} {name} {remark}".rstrip())

    run(context, work)


@cli.command()
@with_flags()
def remove(context: typer.Context, name: str) -> None:
    """Delete a voice's folder."""
    from voice_agent import studio

    tell(f"Removed {run(context, lambda app: studio.remove_voice(app, name)).name}.")


def _is_path(name: str) -> bool:
    return os.path.exists(name) or name.lower().endswith((".zip", ".tar", ".gz", ".7z", ".rar"))  # noqa: PTH110


async def _read_pack(
    app: "App", source: Path, scratch: Path, name: str, servers: str | list[str], options: dict[str, Any]
) -> tuple["VoiceDraft", str]:
    from voice_agent.voices.packs import read_pack

    pack = await read_pack(source, scratch, _transcriber(app), name, servers, **options)
    for note in pack.notes:
        tell(note)
    return pack.draft, "\n".join(f"{emotion}: {text}" for emotion, text in pack.transcripts.items())


async def _piper_model(app: "App", name: str) -> str | Path:
    if name.lower().endswith(".onnx"):
        return Path(name)
    listed = any(model.name.casefold() == name.casefold() for model in app.store.catalog())
    fetched = None if listed else await asyncio.to_thread(app.store.piper_voice, name)
    return fetched or name


def _blend(pairs: list[str]) -> dict[str | Path, float]:
    blend: dict[str | Path, float] = {}
    for pair in pairs:
        name, _, weight = pair.rpartition("=") if "=" in pair else (pair, "", "1")
        try:
            blend[Path(name) if name.lower().endswith(".bin") else name] = float(weight)
        except ValueError:
            raise VoiceAgentError("--kokoro takes a name, or NAME=WEIGHT, such as af_heart=0.7.") from None
    return blend


def _mapping(pairs: list[str]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise VoiceAgentError("--path-map takes HERE=THERE, such as /home/me/voices=/workspace/voices.")
    return {
        str(Path(here).expanduser().absolute()): there for here, _, there in (each.partition("=") for each in pairs)
    }


async def _listen(app: "App", reference: Path, transcript: str | None, language: str | None) -> tuple["Clip", str]:
    from tts.clips import prepare_clip
    from voice_agent.voices.clip_names import read_name

    named = read_name(reference).transcript
    clip = await asyncio.to_thread(prepare_clip, reference, keep_whole=bool(named))
    transcript = transcript or named
    for note in clip.notes:
        tell(note)
    if transcript and not clip.cut:
        return clip, transcript
    if transcript:
        # GPT-SoVITS speaks the words of a transcript that its clip lacks.
        tell("The recording was cut, so Whisper's transcript of the part that is kept is saved in place of yours.")
    return clip, await _transcriber(app)(clip, language)


def _transcriber(app: "App") -> Callable[["Clip", str | None], Awaitable[str]]:
    """It loads Whisper when it is first used, which may be never."""
    from voice_agent import studio

    loaded = False

    async def transcribe(clip: "Clip", language: str | None) -> str:
        nonlocal loaded
        if not loaded:
            await app.load_recognizer(app.settings)
            loaded = True
        return (await studio.transcribe_clip(app, clip, language)).text

    return transcribe
