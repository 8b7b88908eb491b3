"""`voice-agent transcribe` and `voice-agent say`: one engine, alone."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tts.errors import VoiceError
from voice_agent.cli.common import run, tell, with_flags
from voice_agent.errors import VoiceAgentError

if TYPE_CHECKING:
    from voice_agent.app import App

MAX_RECORDING_S = 2 * 3600
MAX_SAY_CHARACTERS = 20_000


@with_flags("language", "asr_model", "asr_url", "asr_api_key", "asr_names")
def transcribe(context: typer.Context, file: Path) -> None:
    """Print what is said in an audio file. The language is detected unless it is set."""
    from tts.decode import decode_audio
    from voice_agent.asr import RATE

    async def work(app: "App") -> str:
        samples = decode_audio(file, RATE, MAX_RECORDING_S)
        await app.load_recognizer(app.settings)
        language, names = app.settings.language or "auto", app.settings.asr_names
        return (await app.recognizer.transcribe_recording(samples, language, names)).text

    if text := run(context, work):
        print(text)
    else:
        tell(f"No speech was heard in {file}.")


@with_flags("voice", "persona")
def say(
    context: typer.Context,
    text: str,
    output: Annotated[Path, typer.Option("--output", "-o", help="The 16-bit WAV file to write.")],
) -> None:
    """Speak text into a file, as a call would. A named voice is used or it fails: there is no fallback."""
    from tts.clause import Clause, language_of
    from tts.speaker import Speaker
    from voice_agent.dialogue.speech.render import recite

    if len(text) > MAX_SAY_CHARACTERS:
        raise VoiceAgentError(f"The text is limited to {MAX_SAY_CHARACTERS:,} characters.")

    async def work(app: "App") -> bytes:
        profile = app.profile()
        named = bool(context.obj.get("voice") or app.settings.voice or app.voices.environment_voice)
        setbacks: list[VoiceError] = []
        speaker = Speaker(app.voices, lambda: profile.voices, setbacks.append, strict=named)
        # The persona's voice knows one language. A call would not wait for another's download, but this can.
        await speaker.warm(language_of(Clause(text, profile.usual_language)))
        sound = await recite(speaker, text, profile.usual_language)
        for setback in setbacks:
            tell(str(setback))
        return sound.wav()

    wav = run(context, work)
    try:
        output.write_bytes(wav)
    except OSError as error:
        raise VoiceAgentError(f"Cannot write {output}: {error.strerror}.") from error
