"""Stands in for Piper's models and their download, so that a test can tell by pitch which voice spoke."""

import json
import threading

from tests.fakes.gpt_sovits import speech_seconds
from tests.fakes.speech_server import tone
from tts.audio import Audio
from tts.catalog import CatalogVoice, VoiceCatalog
from tts.errors import VoiceError

LANGUAGES = {"en_US-amy-medium": "en", "en_US-bob-medium": "en", "zh_CN-lan-medium": "zh"}
PITCHES = {"en_US-amy-medium": 150.0, "en_US-bob-medium": 200.0, "zh_CN-lan-medium": 250.0, "model": 300.0}


def write_model(path, language="en_US"):
    path.write_bytes(b"not really a model")
    path.with_name(path.name + ".json").write_text(json.dumps({"language": {"code": language}}))
    return path


class FakePiper:
    """Only the first voice is installed. Downloads wait for `network`, and fail while `refuse` is set."""

    def __init__(self, directory, monkeypatch):
        directory.mkdir(exist_ok=True)
        self._directory = directory
        self.spoken, self.loads, self.downloads = [], [], []
        self.refuse = False
        self.network = threading.Event()
        self.network.set()
        voices = {name: CatalogVoice("piper", language) for name, language in LANGUAGES.items()}
        self.catalog = VoiceCatalog(voices, lambda name: self._path(name).exists(), self._fetch)
        write_model(self._path("en_US-amy-medium"))
        monkeypatch.setattr("tts.piper_model.PiperModel", lambda path: _Model(self, path.stem))

    def _path(self, name):
        return self._directory / f"{name}.onnx"

    def _fetch(self, name):
        if not self._path(name).exists():
            self.downloads.append(name)
            self.network.wait()
            if self.refuse:
                raise VoiceError(f"The hub refused {name}.")
            write_model(self._path(name))
        return self._path(name)


class _Model:
    def __init__(self, piper, name):
        self._piper, self._name = piper, name
        piper.loads.append(name)

    def sentences(self, text):
        self._piper.spoken.append((self._name, text))
        return [text]

    def open(self, *_):
        return None

    def synthesize(self, text, speed, speaker, run, after):
        samples = tone(max(0.3, speech_seconds(text)) / speed, 22_050, PITCHES[self._name], 0.6)
        yield Audio(samples.astype("float32") / 32768, 22_050)
