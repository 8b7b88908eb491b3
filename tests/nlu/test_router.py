"""Routing and splitting, by wording alone and with the real embedders."""

import threading

import numpy as np
import pytest

from tests.support import MODELS_DIR, unavailable
from voice_agent.errors import VoiceAgentError
from voice_agent.memory import MemoryConfig
from voice_agent.memory.embedders import open_embedder
from voice_agent.model_store import ModelStore
from voice_agent.nlu.router import Router
from voice_agent.nlu.splitting import split

SPLITS = {
    "Set a timer for 4 minutes and remind me at 6 to ring Al": [
        "Set a timer for 4 minutes",
        "remind me at 6 to ring Al",
        "",
    ],
    "What time is it? And speak up.": ["What time is it", "speak up", ""],
    "Dad is ill and I'm worried, remind me to visit at 4": ["remind me to visit at 4", "Dad is ill and I'm worried"],
    "Set a timer for five minutes and tell me a joke": ["Set a timer for five minutes", "tell me a joke"],
    "Tomorrow at five, remind me to buy eggs, milk and tea": [
        "Tomorrow at five, remind me to buy eggs, milk and tea",
        "",
    ],
    "Remind me at five to ring Al and cancel lunch": ["Remind me at five to ring Al and cancel lunch", ""],
    "Remind me at 5 to tell Al I'm late and I'm sorry": ["Remind me at 5 to tell Al I'm late and I'm sorry", ""],
    "Set a timer. Ten minutes.": ["Set a timer. Ten minutes", ""],
    "Set a timer for 2 minutes, no wait, wake me at 5": ["Set a timer for 2 minutes, no wait, wake me at 5", ""],
    "Set a timer for two minutes. Oh no, wait.": ["Set a timer for two minutes. Oh no, wait", ""],
    "我爸病了，我很担心，四点提醒我去医院": ["四点提醒我去医院", "我爸病了，我很担心"],
    "定个十分钟的计时器，然后五点提醒我开会": ["定个十分钟的计时器", "五点提醒我开会", ""],
    "明天早上，提醒我带伞": ["明天早上，提醒我带伞", ""],
}
TALK = [
    "She looked up and said, set a timer for ten minutes",
    'The note read "Go home. Wake me at six."',
    "Set a timer for five minutes, oh, never mind",
    "You remind me of my aunt",
    "他说，五点叫我起床",
    "...",
]


class Counting:
    """An embedder that knows only which letters a text holds."""

    name, reads_chinese = "letters", False

    def __init__(self):
        self.texts, self.down, self.open = [], False, threading.Event()
        self.open.set()

    def embed(self, texts, seconds):
        self.open.wait()
        if self.down:
            raise VoiceAgentError("The server is away.", "embeddings")
        self.texts += texts
        return np.array([[text.lower().count(chr(97 + n)) + 0.1 for n in range(26)] for text in texts], np.float32)


@pytest.fixture
async def routers():
    made = []
    yield lambda *arguments: made.append(Router(*arguments)) or made[-1]
    for router in made:
        await router.close()


async def best(router, text):
    (routing,) = await router.route([text])
    return routing.routes[0].skill if routing.routes else "chat"


async def test_a_message_is_split_into_requests_and_talk(routers):
    router = routers()
    found = {text: await split(text, ["Wren"], router) for text in [*SPLITS, *TALK]}
    assert {text: [*(part.words for part in found[text].requests), found[text].talk] for text in SPLITS} == SPLITS
    assert [text for text in TALK if found[text].requests] == []


@pytest.mark.parametrize(
    ("model", "language", "wanted"),
    [
        ("all-minilm-l6-v2", "en", {"your speech is too rapid": "speech_rate", "my alarm clock is ugly": "chat"}),
        ("multilingual-minilm-l12", "zh", {"嗓门收一收，太响了": "volume", "我的闹钟是蓝色的": "chat"}),
    ],
)
async def test_the_real_embedders_route_by_meaning(routers, model, language, wanted):
    store = ModelStore(MODELS_DIR)
    if language == "zh" and not store.installed(model):
        unavailable(f"It is a 480 MB download: voice-agent models pull {model}")
    embedder = open_embedder(MemoryConfig(model), store)
    router = routers(lambda: embedder, MODELS_DIR / ".examples")
    await router.warm(language)
    assert {text: await best(router, text) for text in wanted} == wanted


async def test_examples_are_embedded_once_and_no_turn_waits_for_that(routers, tmp_path):
    embedder = Counting()
    embedder.open.clear()
    router = routers(lambda: embedder, tmp_path)
    assert await best(router, "set a timer") == await best(router, "定个闹钟") == "reminders"
    embedder.open.set()
    await router.warm("en")
    examples = len(embedder.texts)

    embedder.texts.clear()
    await routers(lambda: embedder, tmp_path).warm("en")
    assert embedder.texts == []
    (cached,) = tmp_path.iterdir()
    cached.write_bytes(cached.read_bytes()[:100])
    await routers(lambda: embedder, tmp_path).warm("en")
    assert len(embedder.texts) == examples > 100


async def test_a_server_that_fails_leaves_wording_and_is_not_asked_at_every_turn(routers):
    embedder = Counting()
    router = routers(lambda: embedder)
    await router.warm("en")
    embedder.down = True
    assert await best(router, "set a timer") == "reminders"
    embedder.down, embedder.texts = False, []
    assert (await best(router, "set a timer"), embedder.texts) == ("reminders", [])
