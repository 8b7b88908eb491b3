"""The public client, against each kind of server."""

import asyncio
import os
import subprocess
import sys

import numpy as np
import pytest

from tests.fakes.gpt_sovits import STOCK_WEIGHTS, FakeGptSovits, pitch_of
from tests.fakes.speech_server import FakeSpeechServer, now
from tests.tts.listening import LONG, SENTENCE, pitch
from tests.tts.virtual_time import on_virtual_time
from tts import GptSovitsClient, Reference, VoiceError, Weights
from tts.address import parse_address

MIA = Reference("/refs/mia.wav", "This is my voice.", "en")
FILES = {MIA.path: 5, "/refs/long.wav": 12}
APIS = ["current", "tagged", "legacy"]
A, B = Weights("a.ckpt", "a.pth"), Weights("b.ckpt", "b.pth")


async def failure(client, text=SENTENCE, reference=MIA, **options):
    with pytest.raises(VoiceError) as caught:
        await client.synthesize(text, reference, **options)
    return caught.value


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, tts; print({'numpy', 'httpx', 'av', 'onnxruntime', 'piper', 'voice_agent'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(("model", "rate"), [("v2", 32_000), ("v3", 24_000), ("v4", 48_000)])
@on_virtual_time
async def test_speaks_to_every_server_at_its_own_rate(api, model, rate):
    async with (
        FakeGptSovits(api, model=model, files=FILES, read_size=4001) as fake,
        GptSovitsClient(fake.url) as client,
    ):
        audio = await client.synthesize(SENTENCE, MIA)
    assert (audio.rate, pitch(audio.samples, rate)) == (rate, pitch_of(MIA.path))
    assert np.count_nonzero(audio.samples) / rate == pytest.approx(1.8, rel=0.1)
    assert abs(audio.samples).max() == pytest.approx(0.3, abs=0.01)
    assert {request.path for request in fake.requests} <= {"/openapi.json", "/tts", "/"}
    assert [each.body.get("streaming_mode") for each in fake.syntheses] == [{"current": 2, "tagged": True}.get(api)]


@pytest.mark.parametrize("media", ["int32", "ogg", "aac"])
@on_virtual_time
async def test_reads_whatever_format_the_legacy_server_was_started_with(media):
    async with FakeGptSovits("legacy", media=media, files=FILES) as fake, GptSovitsClient(fake.url) as client:
        audio = await client.synthesize(LONG, MIA)
    assert pitch(audio.samples, audio.rate) == pitch_of(MIA.path)
    assert 6.3 < audio.seconds < 7.5


@on_virtual_time
async def test_corrects_the_rate_that_an_old_tag_misstates():
    async with (
        FakeGptSovits("tagged", model="v3", oldest=True, files=FILES) as fake,
        GptSovitsClient(fake.url) as client,
    ):
        audio = await client.synthesize(SENTENCE, MIA)
    assert pitch(audio.samples, audio.rate) == pitch_of(MIA.path)


@pytest.mark.parametrize("options", [{}, {"api": "tagged"}, {"api": "legacy", "media": "ogg"}, {"model": "v4"}])
@on_virtual_time
async def test_audio_comes_while_the_rest_is_being_made(options):
    async with FakeGptSovits(factor=0.5, files=FILES, **options) as fake, GptSovitsClient(fake.url) as client:
        await client.synthesize(SENTENCE, MIA)
        times = [now() async for _ in client.stream(LONG, MIA)]
    assert times[0] == fake.syntheses[-1].first_audio < times[-1] - 1


@pytest.mark.parametrize("api", ["tagged", "legacy"])
@on_virtual_time
async def test_finds_the_kind_of_server_without_its_schema(api):
    async with FakeGptSovits(api, schema=False, files=FILES) as fake, GptSovitsClient(f"{fake.url}/tts/") as client:
        assert (await client.synthesize(SENTENCE, MIA)).seconds > 1
    assert len(fake.syntheses) == 1


@pytest.mark.parametrize("api", ["tagged", "legacy"])
@on_virtual_time
async def test_follows_when_another_kind_of_server_takes_the_port(api):
    async with FakeGptSovits(files=FILES) as fake, GptSovitsClient(fake.url) as client:
        await client.synthesize(SENTENCE, MIA)
        fake.api = api
        assert (await client.synthesize(SENTENCE, MIA)).seconds > 1


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    ("fault", "codes"),
    [
        ("inference", ("silent_audio", "server_aborted")),
        ("inference_midway", ("server_aborted",) * 2),
        ("unspeakable", ("empty_audio",) * 2),
        ("silence", ("silent_audio",) * 2),
        ("abort", ("server_aborted",) * 2),
        ("abort_midway", ("server_aborted",) * 2),
        ("stall", ("server_stalled",) * 2),
        ("stall_midway", ("server_stalled",) * 2),
        ("error", ("server_refused",) * 2),
        ("garbage", ("bad_audio",) * 2),
    ],
)
@on_virtual_time
async def test_every_fault_is_a_failure_and_the_next_request_works(api, fault, codes):
    async with FakeGptSovits(api, fault=fault, files=FILES) as fake, GptSovitsClient(fake.url) as client:
        assert (await failure(client, LONG)).code == codes[api == "legacy"]
        fake.fault = None
        assert (await client.synthesize(SENTENCE, MIA)).seconds > 1
    assert fake.overlaps == 0


@pytest.mark.parametrize("options", [{}, {"api": "tagged", "oldest": True}])
@on_virtual_time
async def test_stays_connected_for_the_reload_after_a_failed_inference(options):
    fake = FakeGptSovits(faults=["inference"], load_seconds=5, files=FILES, **options)
    async with fake, GptSovitsClient(fake.url) as client:
        assert (await failure(client)).code == "silent_audio"
        # Only the 16 kHz header gives the failure away before the reload ends.
        assert (now() < 1) == (not fake.oldest)
        await client.synthesize(SENTENCE, MIA)
    assert (fake.reloads, fake.overlaps) == (1, 0)


@pytest.mark.parametrize(
    ("options", "reference", "code", "words"),
    [
        ({}, Reference("/nowhere.wav", "Hi.", "en"), "reference_missing", "/nowhere.wav"),
        ({}, Reference("", "", "en"), "reference_missing", "needs a reference"),
        ({}, Reference("/refs/long.wav", "Hi.", "en"), "reference_length", "3 to 10"),
        ({"locale": "zh"}, Reference("/refs/long.wav", "Hi.", "en"), "reference_length", "3 to 10"),
        ({"model": "v4"}, Reference(MIA.path, "\n", "en"), "transcript_missing", "transcript"),
        ({"model": "v1"}, Reference(MIA.path, "안녕", "ko"), "language_unsupported", "v1"),
        ({"api": "legacy"}, Reference("/nowhere.wav", "Hi.", "en"), "server_aborted", "/nowhere.wav"),
        ({"api": "legacy"}, Reference("", "", "en"), "reference_missing", "needs a reference"),
        (
            {"api": "legacy", "default_reference": MIA.path},
            Reference("/x.wav", "", "en"),
            "transcript_missing",
            "legacy",
        ),
    ],
)
@on_virtual_time
async def test_names_the_real_cause(options, reference, code, words):
    async with FakeGptSovits(files=FILES, **options) as fake, GptSovitsClient(fake.url) as client:
        error = await failure(client, reference=reference)
    assert error.code == code
    assert words in str(error)


@on_virtual_time
async def test_uses_the_audio_of_a_repeat_that_succeeds():
    async with FakeGptSovits(faults=["abort"], files=FILES) as fake, GptSovitsClient(fake.url) as client:
        assert (await client.synthesize(SENTENCE, MIA)).seconds > 1
    assert [request.body["streaming_mode"] for request in fake.syntheses] == [2, False]


@on_virtual_time
async def test_says_when_nothing_or_something_else_is_listening():
    async with FakeSpeechServer() as other, GptSovitsClient(other.url) as client:
        assert (await failure(client)).code == "wrong_server"
        await other.stop()
        assert (await failure(client)).code == "server_unreachable"


@pytest.mark.parametrize(
    "options",
    [
        {"text": "..."},
        {"text": "🙂"},
        {"text": "a" * 2001},
        {"language": "fr"},
        {"speed": 0},
        {"speed": float("nan")},
        {"sampling": {"batch_size": 0}},
        {"sampling": {"top_k": 1.5}},
    ],
)
@on_virtual_time
async def test_sends_nothing_that_would_trouble_the_server(options):
    async with FakeGptSovits(files=FILES) as fake, GptSovitsClient(fake.url) as client:
        assert (await failure(client, **options)).code in ("bad_request", "text_too_long")
    assert fake.requests == []


@pytest.mark.parametrize(
    "url", ["", "ftp://localhost", "localhost:99999", "localhost/control", "localhost/?command=exit", "me:pw@localhost"]
)
def test_refuses_a_bad_address(url):
    with pytest.raises(VoiceError, match="address must") as caught:
        GptSovitsClient(url)
    assert "pw" not in str(caught.value)


@on_virtual_time
async def test_goes_around_the_system_proxy_for_a_local_server(monkeypatch):
    async with FakeSpeechServer() as proxy, FakeGptSovits(files=FILES) as fake:
        for name in ("http_proxy", "all_proxy", "no_proxy"):
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, "" if name == "no_proxy" else proxy.url)
        async with GptSovitsClient(fake.url) as client:
            await client.synthesize(SENTENCE, MIA)
    assert proxy.requests == []


def test_knows_a_local_address_by_its_spelling():
    assert all(parse_address(host).local for host in ["localhost", "[::1]", "192.168.1.4", "gpu-box", "pc.local"])
    assert not parse_address("https://voices.example.com").local


@pytest.mark.parametrize("api", APIS)
@on_virtual_time
async def test_concurrent_voices_take_turns_and_keep_their_own_weights(api):
    async with FakeGptSovits(api, factor=0.5, load_seconds=2, files=FILES) as fake, GptSovitsClient(fake.url) as client:
        order = [A, A, B, A]
        results = await asyncio.gather(*(client.synthesize(SENTENCE, MIA, weights=each) for each in order))
    assert [pitch(audio.samples, audio.rate) for audio in results] == [
        pitch_of(MIA.path, (each.gpt, each.sovits)) for each in order
    ]
    assert (fake.overlaps, len(fake.switches)) == (0, 3 if api == "legacy" else 6)


@on_virtual_time
async def test_a_voice_without_weights_is_not_given_another_voices():
    async with FakeGptSovits(files=FILES) as fake, GptSovitsClient(fake.url) as client:
        assert (await failure(client, weights=Weights("a.ckpt", "missing.pth"))).code == "weights_failed"
        await fake.stop()
        assert (await failure(client, weights=A)).code == "server_unreachable"
        await fake.start()
        await client.synthesize(SENTENCE, MIA)
        await client.synthesize(SENTENCE, MIA, weights=A)
        assert (await failure(client)).code == "weights_needed"
    assert [request.weights for request in fake.syntheses] == [STOCK_WEIGHTS, (A.gpt, A.sovits)]


@on_virtual_time
async def test_a_failed_switch_is_undone_before_it_can_ruin_a_reload():
    async with FakeGptSovits(files=FILES) as fake, GptSovitsClient(fake.url) as client:
        await client.synthesize(SENTENCE, MIA, weights=A)
        assert "missing.ckpt" in str(await failure(client, weights=Weights("missing.ckpt", "b.pth")))
    assert fake.weights == fake.remembered == [A.gpt, A.sovits]


@on_virtual_time
async def test_sets_the_weights_again_when_the_server_has_lost_them():
    async with FakeGptSovits(files=FILES) as fake, GptSovitsClient(fake.url) as client:
        await client.synthesize(SENTENCE, MIA, weights=A)
        fake.has_models = False
        assert (await failure(client, weights=A)).code == "models_lost"
        await client.synthesize(SENTENCE, MIA, weights=A)
        await fake.stop()
        await failure(client, weights=A)
        fake.weights = list(STOCK_WEIGHTS)
        await fake.start()
        await client.synthesize(SENTENCE, MIA, weights=A)
    assert fake.syntheses[-1].weights == (A.gpt, A.sovits)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("delay", [0, 0.5, 1.5, 2.2, 2.8, 4.0])
@on_virtual_time
async def test_cancelling_at_any_moment_leaves_the_server_in_order(api, delay):
    async with FakeGptSovits(api, factor=0.5, load_seconds=1, files=FILES) as fake, GptSovitsClient(fake.url) as client:
        await client.synthesize(LONG, MIA, weights=A)
        doomed = asyncio.create_task(client.synthesize(LONG, MIA, weights=B))
        await asyncio.sleep(delay)
        doomed.cancel()
        audio = await client.synthesize(SENTENCE, MIA, weights=A)
    assert doomed.cancelled()
    assert (pitch(audio.samples, audio.rate), fake.overlaps) == (pitch_of(MIA.path, (A.gpt, A.sovits)), 0)


@pytest.mark.skipif("GPTSOVITS_TEST_URL" not in os.environ, reason="set GPTSOVITS_TEST_URL to try a real server")
async def test_a_real_server():
    path, transcript = os.environ["GPTSOVITS_REFER_WAV_PATH"], os.environ["GPTSOVITS_PROMPT_TEXT"]
    reference = Reference(path, transcript, os.environ.get("GPTSOVITS_PROMPT_LANG", "en"))
    async with GptSovitsClient(os.environ["GPTSOVITS_TEST_URL"]) as client:
        interrupted = client.stream(LONG, reference)
        await anext(interrupted)
        await interrupted.aclose()
        for text in (SENTENCE, "雨终于停了，我们去 coffee shop 吧。"):
            audio = await client.synthesize(text, reference)
            assert audio.rate in (24_000, 32_000, 48_000)
            assert 0.8 < audio.seconds < 10
            assert abs(audio.samples).max() > 0.02
        error = await failure(client, reference=Reference("no-such-clip.wav", transcript, reference.language))
        assert "no-such-clip.wav" in str(error)
