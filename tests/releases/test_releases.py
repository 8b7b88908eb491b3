"""What any release wrote still opens, whole."""

import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.fakes.llm_server import FakeLlm
from tests.releases.readings import DATABASE, RELEASES, read_all, rows_of, stopped_clock, unpack
from tests.talk import chat
from tests.wiring import open_app
from voice_agent import __version__

RELEASED = sorted({__version__, *(path.parent.name for path in RELEASES.glob("*/expected.json"))})


def as_before(now, before):
    """`now`, without the fields that were added since."""
    if isinstance(now, dict) and isinstance(before, dict):
        return {name: as_before(value, before[name]) for name, value in now.items() if name in before}
    if isinstance(now, list) and isinstance(before, list) and len(now) == len(before):
        return list(map(as_before, now, before))
    return now


@pytest.mark.parametrize("version", RELEASED)
async def test_its_data_opens_whole_and_can_be_added_to(version, tmp_path):
    release = RELEASES / version
    expected = json.loads((release / "expected.json").read_bytes())
    data_dir = unpack(release, tmp_path / "data")
    rows = rows_of(data_dir / DATABASE)
    assert all(rows.values())
    with stopped_clock(datetime.fromisoformat(expected["time"]).astimezone(ZoneInfo("Asia/Shanghai"))):
        async with FakeLlm() as llm, open_app(data_dir, persona=None, embeddings="off", llm_url=llm.url) as app:
            await app.database.open()
            assert as_before(rows_of(data_dir / DATABASE), rows) == rows
            assert as_before(await read_all(app), expected["readings"]) == expected["readings"]
            assert any("Biscuit" in hit.item.text for hit in await app.memory.search("local", "mira", "dog"))

            await app.memory.import_lines("newcomer", "mira", (release / "memory.jsonl").read_bytes())
            again = list(map(json.loads, (await app.memory.export_lines("newcomer", "mira")).splitlines()))
            before = list(map(json.loads, (release / "memory.jsonl").read_bytes().splitlines()))
            assert as_before(again, before) == before

            await chat(await app.conversation(), "Is there fog today?")
            prompt = json.dumps(llm.requests[-1], ensure_ascii=False)
            assert all(text in prompt for text in ("我喜欢喝绿茶。", "Fog hides the bay.", "Gruff but fair."))
