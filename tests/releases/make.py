"""Writes this release's fixtures: python -m tests.releases.make [VERSION]. See docs/development.md."""

import asyncio
import gzip
import json
import shutil
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from unittest.mock import patch
from zoneinfo import ZoneInfo

from tests.dialogue.phone import Phone
from tests.fakes.llm_server import FakeLlm
from tests.persona.making import as_json, as_png, asset, card, data_uri, picture
from tests.process import command
from tests.releases.readings import DATABASE, RELEASES, read_all, rows_of, stopped_clock, unpack
from tests.speech import spoken
from tests.tts.packs import write_pack
from tests.wiring import open_app, open_http
from tts.audio import Audio
from voice_agent import __version__
from voice_agent.call import proactive
from voice_agent.desktop.place import Placement, save_place
from voice_agent.features.town.feature import town_of
from voice_agent.server.addresses import owner_token

BEGINNING = datetime(2026, 3, 4, 10, tzinfo=ZoneInfo("Asia/Shanghai"))
TRANSCRIPT = "The ferry leaves at nine, and it waits for nobody at all."
MIRA = card(
    "v3",
    nickname="Cap",
    personality="Gruff but fair. 说话很直。",
    alternate_greetings=["Ahoy!"],
    creator_notes="Not for the model.",
    character_book={"entries": [{"keys": ["fog"], "content": "Fog hides the bay.", "enabled": True}]},
    assets=[asset("emotion", "joy", data_uri(picture(9)))],
    extensions={"another_app": {"kept": [1, "二"]}},
)
LOREBOOK = {"entries": {"0": {"uid": 0, "key": ["reef"], "content": "The reef sinks ships.", "depth": 2}}}
SAID = [
    "My dog is called Biscuit.",
    "我喜欢喝绿茶。",
    "I have a job interview tomorrow.",
    "What colour is the ferry?",
    "Remind me every Friday at 9 am to water the ferns.",
    "Remind me on the first Monday of every month at 8 pm to pay the rent.",
    "Add milk and eggs to my shopping list.",
    "I'm allergic to peanuts.",
]


async def use(app, http, clock, server_url, pack):
    """The first days, through the routes wherever there is one."""

    async def send(method, route, body=None, content=None):
        answer = await http.request(method, f"/api{route}", json=body, content=content)
        assert answer.is_success, (route, answer.text)
        clock.now += timedelta(seconds=30)
        return answer.json()

    await app.load_recognizer(app.settings)
    await app.memory.start()
    await town_of(app).catch_up()
    await send("POST", "/personas/import", content=as_png(MIRA))
    clip = await send("POST", "/voices/clips?language=en", content=Audio(spoken(TRANSCRIPT, 16000, 0.85), 16000).wav())
    await send(
        "POST",
        "/voices",
        {"engine": "gpt-sovits", "name": "Captain", "url": server_url, "clip": clip["clip"], "transcript": TRANSCRIPT},
    )
    hosted = {"engine": "openai", "name": "Hosted", "url": server_url, "model": "tts-1", "voice": "alloy"}
    await send("POST", "/voices", hosted | {"api_key": "not-a-real-key"})
    await send("POST", "/voices", {"engine": "kokoro", "name": "Blend", "blend": {"af_heart": 0.7, "bf_emma": 0.3}})
    await send("POST", f"/voices/packs?url={server_url}", content=pack)
    chosen = {"persona": "mira", "voice": "Captain", "user_name": "小林", "timezone": "Asia/Shanghai"}
    await send("PATCH", "/settings", chosen | {"blocked_terms": ["moist"], "initiative": "often"})
    await send("PATCH", "/settings", {"llm_url": server_url, "llm_model": "fake", "llm_api_key": "not-a-real-key"})
    for id in ("barnaby", "tuanzi"):  # between them, they use most of a persona's file
        await send("PUT", f"/personas/{id}", {"temperament": "Cheerful."})
    await send("POST", "/personas/import/lorebook?into=barnaby", content=as_json(LOREBOOK))
    for shade in (40, 80):
        await send("PUT", "/personas/barnaby/face", content=picture(shade))
    await send("PATCH", "/preferences", {"volume": 3, "speech_rate": 1.2})
    await send("POST", "/lists/packing", {"items": ["tent", "雨伞"]})
    await send("POST", "/members", {"name": "Sam"})
    await send("POST", "/chat", {"message": "I play the cello.", "user": "Sam"})
    for text in SAID:
        await send("POST", "/chat", {"message": text})
    await send("POST", "/personas/tuanzi/actions", {"action": "pet"})
    await send("PUT", "/personas/tuanzi", {"story": True, "narrator_voice": "Blend"})
    await send("PUT", "/personas/barnaby/scene", {"state": "event"})
    await send("POST", "/personas/barnaby/scene/events", {"state": "event", "time": "2026-04-01T10:00:00+08:00"})
    await send("POST", "/purse/check-in", {})
    await send("POST", "/personas/barnaby/shop/purchases", {"good": "bread"})
    ware = (await send("GET", "/market"))["goods"][0]["good"]
    await send("POST", "/bounties", {"good": ware, "reward": 3})
    known = (await send("GET", "/memory/items?kind=world"))["items"]
    await send("DELETE", next(f"/memory/items/{item['id']}" for item in known if "pier" in item["text"]))

    clock.now += timedelta(days=2)
    await town_of(app).catch_up()
    for persona in ("mira", "wren"):
        clock.now += timedelta(hours=4)
        phone = Phone(await app.conversation(None, persona), app.calls)
        with patch.object(proactive, "IDLE", timedelta(0)):
            remarking = asyncio.create_task(app.initiative.consider(phone.call))
            while not remarking.done():
                await phone.run(0.1)
        await phone.call.close()
    while (await http.get("/api/memory/status")).json()["waiting"]:  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    return (await http.get("/api/memory/export")).content


async def make(scratch, release):
    data_dir = scratch / "data"
    (data_dir / "desktop").mkdir(parents=True)
    (data_dir / "world.toml").write_text('knowledge = ["The ferry is blue.", "The pier is shut."]\n')
    command(data_dir, "town", "file").check_returncode()
    save_place(data_dir / "desktop" / "window.json", Placement(x=1500, y=-40, size=300))
    pack = Path(shutil.make_archive(scratch / "pack", "zip", write_pack(scratch / "pack"))).read_bytes()  # noqa: ASYNC240
    with stopped_clock(BEGINNING) as clock:
        # Tokens of zeros, so that nothing here could be taken for a secret.
        with patch("secrets.token_hex", lambda size: "00" * size):
            async with FakeLlm(replies=["Aye, noted.", "好，记住了。"]) as llm, open_app(data_dir, persona=None) as app:
                owner_token(app.settings.model_copy(update={"host": "0.0.0.0", "public_url": "https://home.example"}))
                async with open_http(app) as http:
                    export = await use(app, http, clock, llm.url, pack)
        if empty := [name for name, rows in rows_of(data_dir / DATABASE).items() if not rows]:
            sys.exit(f"Nothing was written to {', '.join(empty)}. Add a step to `use`.")
        shutil.copytree(
            data_dir, release / "data", ignore=shutil.ignore_patterns("*.lock", f"{DATABASE}*", "logs", ".*")
        )
        (release / "data" / f"{DATABASE}.gz").write_bytes(gzip.compress((data_dir / DATABASE).read_bytes(), mtime=0))
        (release / "memory.jsonl").write_bytes(export)
        async with open_app(unpack(release, scratch / "copy"), persona=None, embeddings="off") as app:
            expected = {"time": clock.now.isoformat(), "readings": await read_all(app)}
    (release / "expected.json").write_text(json.dumps(expected, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    target = RELEASES / (sys.argv[1] if sys.argv[1:] else __version__)
    if target.exists():
        sys.exit(f"{target} exists. A published release's fixtures are never made again.")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(make(Path(folder), Path(folder) / "release"))
        shutil.copytree(Path(folder) / "release", target)
