"""A call in a GPT-SoVITS voice: pacing, turn-taking, failures and the way back."""

import asyncio
import math

import pytest

from tests.fakes.gpt_sovits import FakeGptSovits, pitch_of
from tests.fakes.piper import PITCHES
from tests.fakes.speech_server import now
from tests.tts.listening import AMY, BOB, LONG, SENTENCE, Call, add_voice, clip, loudness, open_library, pitch
from tests.tts.virtual_time import on_virtual_time
from tts import VoiceError
from tts.audio import RATE

FACTORS = [0.05, 0.5, 1.5]
APIS = ["current", "tagged", "legacy"]


def last_pitch(fake):
    request = fake.syntheses[-1]
    return pitch_of(request.body.get("ref_audio_path") or request.body["refer_wav_path"], request.weights)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("factor", FACTORS)
@on_virtual_time
async def test_no_gap_falls_inside_a_clause(tmp_path, piper, api, factor):
    async with FakeGptSovits(api, factor=factor) as fake, open_library(tmp_path, piper) as library:
        call = Call(library, add_voice(library, "Mia", fake.url).id, AMY)
        await call.speaker.warm()
        for text in (SENTENCE, LONG.replace(",", ""), SENTENCE):
            assert pitch(await call.say(text)) == last_pitch(fake)
            assert call.starved() == 0
    assert (call.codes, fake.overlaps) == ([], 0)


@pytest.mark.parametrize("factor", FACTORS)
@on_virtual_time
async def test_a_clause_is_held_back_no_longer_than_its_server_needs(tmp_path, piper, factor):
    async with FakeGptSovits(factor=factor) as fake, open_library(tmp_path, piper) as library:
        call = Call(library, add_voice(library, "Mia", fake.url).id)
        await call.speaker.warm()
        await call.say(LONG)
    request, began = fake.syntheses[-1], call.arrivals[0][0]
    assert call.starved() == 0
    if factor < 1:
        assert began == request.first_audio
    else:
        assert request.first_audio < began < request.ended - 1


@on_virtual_time
async def test_clauses_and_speculation_follow_the_speed(tmp_path, piper):
    pacings = []
    async with open_library(tmp_path, piper) as library:
        for factor in FACTORS:
            async with FakeGptSovits(factor=factor) as fake:
                call = Call(library, add_voice(library, f"Mia {factor}", fake.url).id)
                assert not call.speaker.pacing.speculate
                await call.speaker.warm()
                pacings.append(call.speaker.pacing)
    assert [pacing.speculate for pacing in pacings] == [True, False, False]
    assert pacings[0].max_seconds > pacings[1].max_seconds > pacings[2].max_seconds
    assert pacings[2].first_seconds < pacings[0].first_seconds == math.inf
    assert all(pacing.min_seconds > 0.6 for pacing in pacings)


@on_virtual_time
async def test_a_second_call_does_not_warm_a_warm_server(tmp_path, piper):
    async with FakeGptSovits(factor=0.05) as fake, open_library(tmp_path, piper) as library:
        add_voice(library, "Mia", fake.url)
        await Call(library, "mia").speaker.warm()
        await Call(library, "MIA").speaker.warm()
    assert len(fake.syntheses) == 1
    assert piper.loads == [AMY]


@pytest.mark.parametrize("factor", FACTORS)
@on_virtual_time
async def test_an_interruption_closes_the_stream_and_the_next_reply_waits_out_the_chunk(tmp_path, piper, factor):
    async with FakeGptSovits(factor=factor) as fake, open_library(tmp_path, piper) as library:
        call = Call(library, add_voice(library, "Mia", fake.url).id)
        await call.speaker.warm()
        stream = call.stream(LONG)
        await anext(stream)
        interrupted = now()
        await stream.aclose()
        assert now() == interrupted
        await call.say(first=True)
    dropped, following = fake.syntheses[-2:]
    assert dropped.hung_up
    assert dropped.ended <= following.started <= interrupted + factor


@on_virtual_time
async def test_a_first_clause_goes_ahead_of_the_queue(tmp_path, piper):
    async with FakeGptSovits(factor=0.5) as fake, open_library(tmp_path, piper) as library:
        add_voice(library, "Mia", fake.url)
        add_voice(library, "Zoe", fake.url.replace("127.0.0.1", "localhost"))
        await Call(library, "Mia").speaker.warm()
        tasks = []
        for voice, text in [("Mia", "One is playing now."), ("Mia", "Two can wait."), ("Zoe", "Three is first.")]:
            tasks.append(asyncio.create_task(Call(library, voice).say(text, first="first" in text)))
            await asyncio.sleep(0.1)
        await asyncio.gather(*tasks)
    assert [text.split()[0] for text in fake.texts[-3:]] == ["One", "Three", "Two"]
    assert fake.overlaps == 0


@on_virtual_time
async def test_two_processes_take_turns_and_notice_each_others_weights(tmp_path, piper):
    async with (
        FakeGptSovits(factor=0.1) as fake,
        open_library(tmp_path, piper) as server,
        open_library(tmp_path, piper) as command,
    ):
        for name in "ab":
            add_voice(command, name, fake.url, gpt_weights=f"{name}.ckpt", sovits_weights=f"{name}.pth")
        await Call(server, "a").say("a a a")
        await asyncio.gather(Call(command, "b").say("b b b"), Call(server, "a").say("a a a"))
        await Call(server, "a").say("a a a")
    assert sorted((each.body["text"][0], each.weights[0]) for each in fake.syntheses) == [
        *[("a", "a.ckpt")] * 3,
        ("b", "b.ckpt"),
    ]
    assert fake.overlaps == 0


@on_virtual_time
async def test_servers_share_the_load_and_cover_for_each_other(tmp_path, piper):
    async with FakeGptSovits(factor=0.5) as one, FakeGptSovits("tagged", factor=0.5) as two:
        async with open_library(tmp_path, piper) as library:
            add_voice(library, "Mia", [one.url, two.url])
            call = Call(library, "Mia", AMY)
            await asyncio.gather(call.say(), Call(library, "Mia").say())
            assert (len(one.syntheses), len(two.syntheses)) == (1, 1)
            assert two.syntheses[0].started < one.syntheses[0].ended
            assert call.speaker.pacing.speculate
            await one.stop()
            for _ in range(3):
                assert pitch(await call.say()) == last_pitch(two)
        assert call.codes == []


@on_virtual_time
async def test_a_much_slower_server_is_kept_in_reserve(tmp_path, piper):
    async with FakeGptSovits(factor=1.5) as slow, FakeGptSovits(factor=0.05) as fast:
        async with open_library(tmp_path, piper) as library:
            call = Call(library, add_voice(library, "Mia", [slow.url, fast.url]).id)
            await call.speaker.warm()
            for _ in range(3):
                await call.say()
        assert (slow.texts.count(SENTENCE), fast.texts.count(SENTENCE)) == (0, 3)


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("off", "server_unreachable"),
        ("inference", "silent_audio"),
        ("silence", "silent_audio"),
        ("unspeakable", "empty_audio"),
        ("abort", "server_aborted"),
        ("stall", "server_stalled"),
        ("error", "server_refused"),
    ],
)
@on_virtual_time
async def test_a_failure_is_told_once_and_the_voice_returns_with_its_server(tmp_path, piper, fault, code):
    async with FakeGptSovits(factor=0.2, load_seconds=3) as fake, open_library(tmp_path, piper) as library:
        call = Call(library, add_voice(library, "Mia", fake.url).id, AMY)
        await call.speaker.warm()
        fake.fault = fault
        if fault == "off":
            await fake.stop()
        began = now()
        assert pitch(await call.say()) == PITCHES[AMY]
        assert now() - began < 5
        began = now()
        for _ in range(2):
            assert pitch(await call.say()) == PITCHES[AMY]
        assert now() == began
        await asyncio.sleep(5)
        fake.fault = None
        if fault == "off":
            await fake.start()
        await asyncio.sleep(20)
        assert pitch(await call.say()) == last_pitch(fake)
    assert (call.codes, fake.overlaps) == ([code], 0)


@on_virtual_time
async def test_a_clause_does_not_wait_for_a_stuck_warm_up(tmp_path, piper):
    async with FakeGptSovits(fault="stall") as fake, open_library(tmp_path, piper) as library:
        call = Call(library, add_voice(library, "Mia", fake.url).id, AMY)
        warming = asyncio.create_task(call.speaker.warm())
        await asyncio.sleep(1)
        assert pitch(await call.say()) == PITCHES[AMY]
        assert now() < 15
        await warming
    assert call.codes == ["server_stalled"]


@on_virtual_time
async def test_a_server_that_slows_down_is_measured_afresh(tmp_path, piper):
    async with FakeGptSovits("tagged", factor=0.05) as fake, open_library(tmp_path, piper) as library:
        call = Call(library, add_voice(library, "Mia", fake.url).id, AMY)
        await call.speaker.warm()
        fake.factor = 2.5
        assert pitch(await call.say()) == PITCHES[AMY]
        await asyncio.sleep(20)
        assert pitch(await call.say()) == last_pitch(fake)
    assert fake.overlaps == 0


@on_virtual_time
async def test_the_fallback_takes_up_a_broken_clause_at_the_phrase_that_was_cut(tmp_path, piper):
    async with FakeGptSovits("tagged", fault="abort_midway") as fake, open_library(tmp_path, piper) as library:
        call = Call(library, add_voice(library, "Mia", fake.url).id, AMY)
        samples = await call.say(LONG)
    assert (pitch(samples[:RATE]), pitch(samples[-RATE:])) == (last_pitch(fake), PITCHES[AMY])
    assert piper.spoken == [(AMY, LONG.split(", ")[1])]
    assert call.codes == ["server_aborted"]


@on_virtual_time
async def test_bad_weights_are_not_retried_at_every_clause(tmp_path, piper):
    async with FakeGptSovits() as fake, open_library(tmp_path, piper) as library:
        add_voice(library, "Mia", fake.url, gpt_weights="a.ckpt", sovits_weights="missing.pth")
        call = Call(library, "Mia")
        for _ in range(3):
            assert pitch(await call.say()) == PITCHES[AMY]
    assert (call.codes, len(fake.switches)) == (["weights_failed"], 1)


@on_virtual_time
async def test_strict_speaks_in_that_voice_or_fails(tmp_path, piper):
    async with FakeGptSovits(mounts={}) as fake, open_library(tmp_path, piper) as library:
        call = Call(library, add_voice(library, "Mia", fake.url).id, AMY, strict=True)
        for attempt in (call.speaker.warm, call.say):
            with pytest.raises(VoiceError, match="cannot see the reference clip"):
                await attempt()
    assert (piper.spoken, call.codes) == ([], [])


@on_virtual_time
async def test_a_very_short_reply_gets_a_second_try(tmp_path, piper):
    async with FakeGptSovits(faults=["silence"]) as fake, open_library(tmp_path, piper) as library:
        call = Call(library, add_voice(library, "Mia", fake.url).id)
        assert pitch(await call.say("好。")) == last_pitch(fake)
    assert call.codes == []


@pytest.mark.parametrize(
    ("text", "guess", "hint", "sent"),
    [
        ("Good morning to you.", "en", "zh", ("Good morning to you.", "en")),
        ("我们去 coffee shop 吧。", "zh", "en", ("我们去 coffee shop 吧。", "zh")),
        ("They say 你好 there.", "en", None, ("They say 你好 there.", "zh")),
        ("They say привет there.", "en", None, ("They say there.", "en")),
        ("OK!", "zh", None, ("OK!", "en")),
        ("おはよう、元気？", "ja", None, ("おはよう、元気？", "ja")),
        ("안녕하세요.", "ko", None, ("안녕하세요.", "ko")),
        ("大丈夫。", "zh", "ja", ("大丈夫。", "ja")),
        ("你们好吗？", "zh", "ja", ("你们好吗？", "zh")),
        ("食咗飯未？", "zh", "yue", ("食咗飯未？", "yue")),
        ("2024。", "en", "zh", ("两千零二十四。", "zh")),
        ("... Dr. Li has\n1,000 of $3.50.", "en", None, ("Dr. Li has 1000 of 3 dollars and 50 cents.", "en")),
    ],
)
@on_virtual_time
async def test_each_clause_goes_with_its_own_language(tmp_path, piper, text, guess, hint, sent):
    async with FakeGptSovits() as fake, open_library(tmp_path, piper) as library:
        library.edit(add_voice(library, "Mia", fake.url).id, {"text_language": hint})
        call = Call(library, "Mia")
        assert len(await call.say("…！", guess)) == 0
        await call.say(text, guess)
    assert [(each.body["text"], each.body["text_lang"]) for each in fake.syntheses] == [sent]


@on_virtual_time
async def test_emotion_pace_and_sampling_reach_the_server(tmp_path, piper):
    async with FakeGptSovits() as fake, open_library(tmp_path, piper) as library:
        add_voice(library, "Mia", fake.url, speed=1.2, sampling={"top_k": 5})
        assert library.set_emotion("Mia", "Happy", clip(440), "What a day!").emotions == ("happy",)
        call = Call(library, "Mia")
        await call.say(emotion="happy", pace=1.25)
        await call.say(emotion="sleepy")
    happy, plain = (request.body for request in fake.syntheses)
    assert happy["ref_audio_path"].endswith(clip(440).filename)
    assert (happy["prompt_text"], happy["speed_factor"], happy["top_k"]) == ("What a day!", 1.5, 5)
    assert plain["ref_audio_path"].endswith(clip().filename)


@on_virtual_time
async def test_a_new_voice_is_heard_at_the_next_clause_and_is_as_loud(tmp_path, piper):
    async with FakeGptSovits(level=0.02) as quiet, FakeGptSovits("legacy", model="v4", level=0.95) as loud:
        async with open_library(tmp_path, piper) as library:
            call, heard = Call(library), []
            for name, fake in [("Quiet", quiet), ("Loud", loud)]:
                call.voices = [add_voice(library, name, fake.url).id]
                heard.append(await call.say())
                assert pitch(heard[-1]) == last_pitch(fake)
            await Call(library, BOB).speaker.warm()
            call.voices = [BOB]
            heard.append(await call.say())
        assert [loudness(samples) for samples in heard] == pytest.approx([-20] * 3, abs=1)
        # The speech is 1.8 s long, and a full stop's pause 0.3 s, whatever padding came with it.
        assert [len(samples) / RATE for samples in heard] == pytest.approx([2.14] * 3, abs=0.05)


@pytest.mark.parametrize("api", APIS)
@on_virtual_time
async def test_the_usual_variables_alone_define_a_voice(tmp_path, piper, api):
    async with FakeGptSovits(api, files={"C:\\refs\\派蒙.wav": 5}) as fake:
        environ = {
            "GPTSOVITS_API_URL": f"{fake.url}/",
            "GPTSOVITS_REFER_WAV_PATH": "C:\\refs\\派蒙.wav",
            "GPTSOVITS_PROMPT_TEXT": "前面的区域，以后再来探索吧。",
            "GPTSOVITS_PROMPT_LANG": "中文",
            "GPTSOVITS_TEXT_LANG": "ZH",
        }
        async with open_library(tmp_path, piper, environ) as library:
            call = Call(library, library.environment_voice, strict=True)
            assert pitch(await call.say("今天天气真好。")) == pitch_of("C:\\refs\\派蒙.wav")
