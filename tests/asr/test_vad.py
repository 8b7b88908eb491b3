"""The `silero-vad` extra, with the real file. SILERO_VAD_DIR is where `pip install --no-deps --target` has put it."""

import os
import sys
from importlib.util import find_spec

import numpy as np

from tests.speech import spoken
from tests.support import unavailable
from voice_agent.asr import RATE
from voice_agent.asr.vad import Silero, VoiceDetector


def test_the_official_file_is_used_when_installed_and_hears_the_same(monkeypatch):
    with monkeypatch.context() as without:
        without.setitem(sys.modules, "silero_vad", None)
        bundled = Silero()
    if folder := os.environ.get("SILERO_VAD_DIR"):
        monkeypatch.syspath_prepend(folder)
    if not find_spec("silero_vad"):
        unavailable("silero-vad is not installed, and SILERO_VAD_DIR does not hold it")
    official = Silero()
    assert (bundled.path.name, official.path.name) == ("silero_vad_v6.onnx", "silero_vad.onnx")
    assert not {"silero_vad", "torch"} & sys.modules.keys()

    silence = np.zeros(RATE, np.float32)
    sound = np.concatenate([silence, spoken("The weather is lovely this morning.", RATE), silence])
    ours, theirs = (np.array(VoiceDetector(model).feed(sound)) for model in (bundled, official))
    assert max(*theirs[:30], *theirs[-15:]) < 0.1
    assert np.median(theirs[35:-35]) > 0.9
    assert np.mean((ours >= 0.5) == (theirs >= 0.5)) > 0.95
