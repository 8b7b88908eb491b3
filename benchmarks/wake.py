"""How often a call by name wakes a dozing persona, and how often other talk does, through Silero and Whisper.

    uv run python -m benchmarks.wake [--set tuning] [--cache FOLDER] [--recordings FOLDER] [--verbose]

Each name is tried alone, with no aliases, against the whole of the talk.
"""

import argparse
import tempfile
import tomllib
from collections import defaultdict
from functools import cache
from pathlib import Path

from benchmarks.wake_speech import VOICES, clip, key_of
from tests.speech import whisper
from tts.decode import decode_audio
from voice_agent.asr import RATE
from voice_agent.asr.recognizer import speech_pieces
from voice_agent.asr.vad import Silero, VoiceDetector
from voice_agent.call.wake_gate import WakeGate
from voice_agent.dialogue.profile import Profile
from voice_agent.language import join_text
from voice_agent.persona.model import Persona

DATA = Path(__file__).parent / "data" / "wake.toml"
silero = cache(Silero)


def as_in_a_call(*arguments):
    heard = whisper().transcribe(*arguments, hasty=True)
    return (whisper().transcribe(*arguments) if heard.provisional else heard).text


class Bench:
    def __init__(self, cache_dir, hinted, verbose):
        self.cache_dir, self._hinted, self._verbose = cache_dir, hinted, verbose
        self.results = defaultdict(list)  # by (kind, language, name): (whether it woke, seconds)

    def hear(self, kind, language, name, said, samples):
        profile = Profile(Persona(id="bench", name=name, language=language), language)
        wake_gate = WakeGate(lambda: profile, "wake")
        text = self._transcript(samples, language, wake_gate.hints if self._hinted else ())
        woke = bool(wake_gate.admit(text))
        self.results[kind, language, name].append((woke, len(samples) / RATE))
        if self._verbose and woke != (kind == "calls"):
            print(f"{'woke' if woke else 'missed'} {name}: {said!r} was heard as {text!r}", flush=True)

    def _transcript(self, samples, language, hints):
        file = self.cache_dir / f"{key_of(samples.tobytes(), language, hints)}.txt"
        if not file.exists():
            pieces = speech_pieces(samples, VoiceDetector(silero()))
            texts = [as_in_a_call(piece, language, hints, voice) for piece, voice in pieces]
            file.write_text(join_text(texts), encoding="utf-8")
        return file.read_text(encoding="utf-8")


def speak(bench, language, script, kinds):
    """Every voice makes every call. The talk is shared out among them."""
    voices = VOICES[language]
    for kind in kinds:
        for index, line in enumerate(script[kind]):
            for voice in voices if kind == "calls" else [voices[index % len(voices)]]:
                for name in script["names"]:
                    said = line.replace("NAME", name)
                    bench.hear(kind, language, name, said, clip(said, voice, bench.cache_dir))


def report(results):
    for (kind, language, name), trials in sorted(results.items()):
        woke, minutes = sum(woke for woke, _ in trials), sum(seconds for _, seconds in trials) / 60
        share = f"{woke / len(trials):.0%}" if kind == "calls" else f"{minutes:.1f} min"
        print(f"{kind:10} {language} {woke:3} of {len(trials):3} woke it  {share:>8}  {name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--set", choices=["held-out", "tuning"], default="held-out")
    parser.add_argument("--language", choices=["en", "zh"], help="both by default")
    parser.add_argument("--name", action="append", help="a name to try in place of the set's; it may be repeated")
    parser.add_argument("--only", choices=["calls", "talk", "recordings"])
    parser.add_argument("--recordings", type=Path, help="a folder of other talk and noise, which should wake nobody")
    parser.add_argument("--cache", type=Path, help="keeps speech and transcripts; empty it after changing Whisper")
    parser.add_argument("--no-hints", action="store_true", help="leave the name out of Whisper's prompt")
    parser.add_argument("--verbose", action="store_true", help="print each mistake")
    options = parser.parse_args()
    scripts = tomllib.loads(DATA.read_text(encoding="utf-8"))[options.set]
    files = sorted(options.recordings.rglob("*")) if options.recordings else []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.cache or Path(scratch), not options.no_hints, options.verbose)
        bench.cache_dir.mkdir(parents=True, exist_ok=True)
        for language in [options.language] if options.language else scripts:
            kinds = [kind for kind in ("calls", "talk") if options.only in (kind, None)]
            script = scripts[language] | ({"names": options.name} if options.name else {})
            speak(bench, language, script, kinds)
            for file in files:
                if file.suffix in (".wav", ".flac", ".ogg"):
                    samples = decode_audio(file, RATE, 3600)
                    for name in script["names"]:
                        bench.hear("recordings", language, name, file.name, samples)
    report(bench.results)


if __name__ == "__main__":
    main()
