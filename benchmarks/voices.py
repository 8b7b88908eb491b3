"""What each embedded voice costs, and how much of what it says Whisper reads back.

    uv run python -m benchmarks.voices speed [VOICE ...]
    uv run python -m benchmarks.voices read-back [--whisper whisper-small] [--verbose] [VOICE ...]

Both speak replies clause by clause, as a call does. Errors are counted in words, or in characters for Mandarin and
Japanese. Japanese needs the `japanese` extra.
"""

import argparse
import asyncio
import tempfile
import time
import tomllib
import unicodedata
from pathlib import Path
from statistics import median

import jiwer
import psutil
import soxr

from tests.kokoro import models_folder
from tests.speech import model
from tts.audio import RATE
from tts.speaker import Speaker
from voice_agent import asr
from voice_agent.asr.whisper import Whisper
from voice_agent.dialogue.speech.render import recite
from voice_agent.model_store import ModelStore
from voice_agent.voices import open_voices

REPLIES = tomllib.loads((Path(__file__).parent / "data" / "read_back.toml").read_text(encoding="utf-8"))
PIPER = "en_US-kristin-medium"
DEFAULTS = {
    "speed": [PIPER, "af_heart", "zf_xiaoxiao"],
    "read-back": [PIPER, "af_heart", "zf_xiaoxiao", "ef_dora", "jf_alpha"],
}


class TimedSpeaker(Speaker):
    """Notes the time and the processor time up to the first sound of each reply."""

    def __init__(self, library, voice):
        super().__init__(library, lambda: [voice], print, strict=True)
        self.waits = []

    async def speak(self, clause):
        began, waiting = (time.perf_counter(), time.process_time()), clause.first
        async for samples in super().speak(clause):
            if waiting:
                self.waits.append((time.perf_counter() - began[0], time.process_time() - began[1]))
            waiting = False
            yield samples


def resident():
    return psutil.Process().memory_info().rss / 1e6


async def speed(library, voice, language):
    speaker, before, began = TimedSpeaker(library, voice), resident(), time.perf_counter()
    await speaker.warm()
    loading, processor, began = time.perf_counter() - began, time.process_time(), time.perf_counter()
    seconds = sum([(await recite(speaker, reply, language)).seconds for reply in REPLIES[language]])
    wall, processor = time.perf_counter() - began, time.process_time() - processor
    waits, work = zip(*speaker.waits, strict=True)
    print(
        f"{voice:22} first sound {median(waits) * 1000:.0f} ms (most {max(waits) * 1000:.0f}; "
        f"{median(work):.2f} core-s); "
        f"a second of speech takes {wall / seconds:.2f} s and {processor / seconds:.2f} core-s; "
        f"ready in {loading:.1f} s; {resident() - before:+.0f} MB"
    )


def units(text, language):
    text = "".join(" " if unicodedata.category(char)[0] == "P" else char for char in text.casefold().replace("'", ""))
    return " ".join("".join(text.split()) if language in ("zh", "ja") else text.split())


async def read_back(library, voice, language, whisper, verbose):
    speaker, heard = TimedSpeaker(library, voice), []
    for reply in REPLIES[language]:
        sound = await recite(speaker, reply, language)
        text = whisper.transcribe(soxr.resample(sound.samples, RATE, asr.RATE), language).text
        heard.append(units(text, language))
        if verbose and heard[-1] != units(reply, language):
            print(f"    {reply} was heard as {text}")
    said = [units(reply, language) for reply in REPLIES[language]]
    print(f"{voice:22} {language} {jiwer.wer(said, heard):.1%} of {len(' '.join(said).split())}", flush=True)


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=DEFAULTS)
    parser.add_argument("voices", nargs="*")
    parser.add_argument("--whisper", default="whisper-base")
    parser.add_argument("--verbose", action="store_true", help="print each mistake")
    options = parser.parse_intermixed_args()
    voices = options.voices or DEFAULTS[options.measure]
    whisper = Whisper(model(options.whisper)) if options.measure == "read-back" else None
    with tempfile.TemporaryDirectory() as scratch:
        pipers = [voice for voice in voices if "-" in voice]
        models = models_folder(Path(scratch, "models"), {*voices} - {*pipers}, pipers)
        library = open_voices(Path(scratch, "voices"), ModelStore(models), {})
        for voice in voices:
            language = library.info(voice).language
            if whisper:
                await read_back(library, voice, language, whisper, options.verbose)
            else:
                await speed(library, voice, language)
        await library.close()


if __name__ == "__main__":
    asyncio.run(main())
