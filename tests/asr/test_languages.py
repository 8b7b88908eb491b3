import pytest

from tests.kokoro import spoken
from tests.speech import model
from voice_agent.asr import RATE
from voice_agent.asr.whisper import Whisper, likeliest


@pytest.mark.parametrize(
    ("beliefs", "before", "brief", "language"),
    [
        ({"en": 0.02, "zh": 0.01, "de": 0.9}, "", False, "de"),
        ({"en": 0.02, "zh": 0.01, "de": 0.9}, "", True, "en"),
        ({"en": 0.1, "zh": 0.2, "ko": 0.6}, "", False, "zh"),
        ({"en": 0.5, "zh": 0.1, "es": 0.2}, "¿Quieres que lo borre?", True, "es"),
        ({"en": 0.9, "zh": 0.0, "es": 0.01}, "¿Quieres que lo borre?", False, "en"),
        ({"en": 0.5, "zh": 0.2}, "你食咗飯未？", True, "zh"),
    ],
)
def test_a_third_language_needs_more_evidence_unless_it_was_just_spoken(beliefs, before, brief, language):
    assert likeliest(beliefs, before, brief) == language


def test_auto_writes_spanish_as_spanish():
    heard = Whisper(model("whisper-base")).transcribe(
        spoken("Mi hermana tiene una casa grande y dos perros.", RATE, "ef_dora"), "auto"
    )
    assert heard.language == "es" and "casa grande" in heard.text
