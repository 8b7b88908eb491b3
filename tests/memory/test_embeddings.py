import asyncio

import pytest

from tests.fakes.hub import FakeHub
from tests.memory.rig import US, open_rig, record
from tests.support import MODELS_DIR, unavailable, until
from voice_agent.errors import VoiceAgentError
from voice_agent.memory import MemoryConfig
from voice_agent.model_store import ModelStore


async def tell(rig):
    for days, text in enumerate(("We took the railway.", "I have a kitten.", "The broth was salty.", "unreadable")):
        await rig.say(text, 9 - days)


async def test_the_real_english_model_finds_a_paraphrase_and_leaves_chinese_alone(tmp_path):
    async with open_rig(tmp_path, "default") as rig:
        await rig.memory.load_embedder()
        if rig.memory.notice:
            unavailable(rig.memory.notice)
        texts = (
            "I work as a nurse at the hospital.",
            "My beagle chewed the sofa.",
            "我喜欢吃饺子。",
            "It rained a lot.",
        )
        await rig.load(*(record(text, f"2026-01-0{day}T09:00:00Z") for day, text in enumerate(texts, 1)))
        assert await rig.recall("What is my job?") == "2026-01-01 Thu, the user: I work as a nurse at the hospital."
        assert await rig.search("Tell me about my dog") == [texts[1]]
        for text in ("Who wrote Hamlet?", "tell me a joke", "我的车在哪儿？"):
            assert await rig.recall(text) == ""


async def test_the_real_multilingual_model_crosses_languages(tmp_path):
    if not ModelStore(MODELS_DIR).installed("multilingual-minilm-l12"):
        unavailable("It is a 480 MB download: voice-agent models pull multilingual-minilm-l12")
    async with open_rig(tmp_path, "multilingual-minilm-l12") as rig:
        await rig.memory.load_embedder()
        texts = ("最近老是失眠。", "我学过八年二胡。", "房东要涨租金。")
        await rig.load(*(record(text, f"2026-01-0{day}T09:00:00Z") for day, text in enumerate(texts, 1)))
        assert await rig.search("我为什么睡不着？") == await rig.search("trouble sleeping") == [texts[0]]


async def test_the_default_model_is_the_multilingual_one_once_chinese_is_spoken(tmp_path):
    if not ModelStore(MODELS_DIR).installed("multilingual-minilm-l12"):
        unavailable("It is a 480 MB download: voice-agent models pull multilingual-minilm-l12")
    async with open_rig(tmp_path, "default") as rig:
        await rig.say("最近老是失眠。")
        await rig.memory.start()
        assert (await rig.reaches("ready")).model == "all-minilm-l6-v2"
        await rig.say("房东要涨租金。")
        await until(lambda: rig.memory.embedder.reads_chinese)
        await rig.reaches("ready")
        assert await rig.search("trouble sleeping") == ["最近老是失眠。"]
    async with open_rig(tmp_path, "default") as rig:
        await rig.memory.load_embedder()
        assert rig.memory.embedder.reads_chinese


async def test_a_change_of_model_reindexes_and_a_bad_one_changes_nothing(tmp_path, server):
    async with open_rig(tmp_path, "first", server.url, "secret") as rig:
        await tell(rig)
        await rig.memory.start()
        await rig.reaches("ready")
        assert await rig.search("猫") == ["I have a kitten."]
        assert server.keys == {"Bearer secret"}
        with pytest.raises(VoiceAgentError, match="no embedder named"):
            await rig.memory.reconfigure(MemoryConfig("nonesuch"))
        assert await rig.search("train") == ["We took the railway."]
        await rig.memory.reconfigure(MemoryConfig("reversed", server.url))
        assert (await rig.reaches("ready")).model.startswith("reversed@")
        assert await rig.search("soup") == ["The broth was salty."]
        await rig.memory.reconfigure(MemoryConfig("off"))
        assert await rig.recall("my soup") == ""


async def test_indexing_waits_for_a_live_turn(tmp_path, server):
    async with open_rig(tmp_path, "any", server.url) as rig:
        await tell(rig)
        with rig.memory.live_turn():
            await rig.memory.start()
            await rig.reaches("indexing")
            for number in range(10):
                await rig.search(f"Ten searches take longer than four embeddings would: {number}")
            assert (await rig.memory.status(*US)).waiting == 4
        await rig.reaches("ready")


async def test_an_import_ends_although_somebody_elses_turn_never_does(tmp_path, server):
    async with open_rig(tmp_path, "any", server.url) as rig:
        await rig.memory.load_embedder()
        with rig.memory.live_turn():
            await rig.load(record("I made broth."))
            assert "broth" in await rig.recall("my soup")


async def test_a_repeated_query_is_embedded_once_and_a_failed_server_leaves_keywords(tmp_path, server):
    async with open_rig(tmp_path, "any", server.url) as rig:
        await rig.memory.load_embedder()
        await rig.load(record("I made broth."))
        for _ in range(2):
            assert "broth" in await rig.recall("my soup")
            await rig.say("Nice weather.")
        assert server.texts.count("my soup") == 1
        server.status = 500
        assert "broth" in await rig.recall("my broth")
        assert "weather" in await rig.recall("the weather")
        assert "the weather" not in server.texts


async def test_a_refused_key_is_named(tmp_path, server):
    server.status = 401
    async with open_rig(tmp_path, "any", server.url, "secret") as rig:
        await rig.memory.start()
        assert "embeddings_api_key" in (await rig.reaches("failed")).notice


async def test_a_refused_download_leaves_keywords_and_a_notice(tmp_path, monkeypatch):
    with FakeHub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        async with open_rig(tmp_path, "default", models=tmp_path / "models") as rig:
            await asyncio.gather(rig.memory.start(), tell(rig))
            assert "keywords only" in (await rig.reaches("failed")).notice
            assert "kitten" in await rig.recall("my kitten")
