import pytest

from benchmarks.feelings import measure
from tests.dialogue.phone import Phone
from tests.fakes.llm_server import FakeLlm
from tests.wiring import open_app
from voice_agent.dialogue.events import StatusChanged


@pytest.mark.parametrize(
    ("embeddings", "language", "share"), [("default", "en", 0.8), ("off", "en", 0.6), ("off", "zh", 0.8)]
)
async def test_most_sentences_beyond_the_examples_get_the_right_face(embeddings, language, share):
    counts = await measure(embeddings, language)
    assert counts["moving_right"] >= share * counts["moving"] and counts["plain_right"] >= 0.8 * counts["plain"]


async def test_a_persona_without_vitals_is_moved_in_face_and_voice_and_stays_so(tmp_path):
    async with FakeLlm() as llm, open_app(tmp_path, llm_url=llm.url) as app:
        phone = Phone(await app.conversation())
        for text in ("My dad's got cancer.", "He lives in a small town."):
            await phone.say(text)
            await phone.run_until("speaking")
            await phone.run_until("idle")
        await phone.call.close()
    assert [(clause.emotion, clause.pace < 1) for clause in phone.speaker.clauses] == [("sad", True)] * 2
    assert {event.status.emotion for event in phone.seen(StatusChanged)} == {"sad"}
