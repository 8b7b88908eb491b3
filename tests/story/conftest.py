import pytest

from tests.fakes.llm_server import FakeLlm
from tests.persona.making import as_json, card
from tests.wiring import open_app
from voice_agent.persona.cards import import_card

OPENING = "*Rain drums on the roof as {{char}} wipes down the bar and looks you over.*\n\nWhat will it be, {{user}}?"
LORE = [{"keys": ["pass"], "content": "{{char}}: *She lowers her voice.* Bandits hold the pass."}]


@pytest.fixture
async def llm(no_leaked_tasks):
    async with FakeLlm(["*She nods.* As you wish."]) as server:
        yield server


@pytest.fixture
async def app(tmp_path, llm):
    flags = {"llm_url": llm.url, "llm_model": "fake", "embeddings": "off", "user_name": "Al", "persona": "mira"}
    async with open_app(tmp_path, **flags) as app:
        import_card(app.personas, as_json(card(first_mes=OPENING, character_book={"entries": LORE})))
        yield app
